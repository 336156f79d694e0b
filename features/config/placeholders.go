package config

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// placeholder is the inside of a "${...}" that is ours and not the shell's.
type placeholder struct {
	// kind is "param", "env", or a built-in name such as "projectDir".
	kind, name  string
	fallback    string
	hasFallback bool
}

// cutPlaceholder reads a placeholder from the start of s.
func cutPlaceholder(s string) (p placeholder, rest string, ok bool) {
	inner, ok := strings.CutPrefix(s, "${")
	if !ok {
		return p, s, false
	}
	end := strings.IndexByte(inner[:min(len(inner), maxPlaceholderBytes)], '}')
	if end < 0 {
		return p, s, false
	}
	var head string
	head, p.fallback, p.hasFallback = strings.Cut(inner[:end], ":-")
	p.kind, p.name, _ = strings.Cut(head, ":")
	switch p.kind {
	case "param", "env":
		return p, inner[end+1:], p.name != ""
	case "projectDir", "projectName", "home", "configDir", "platform", "arch", "tmpdir":
		return p, inner[end+1:], p.name == ""
	}
	return p, s, false
}

const maxPlaceholderBytes = 1024

func hasPlaceholder(s string) bool {
	for i := range s {
		if _, _, ok := cutPlaceholder(s[i:]); ok {
			return true
		}
	}
	return false
}

// expand fills in a field's placeholders. In a shell line, each value is quoted so that it stays
// one word. A placeholder with no value stays as text, with a warning: as an empty string it could
// make a check pass without doing anything.
func (b *builder) expand(e entry, field, s string, shell bool) string {
	if e.from.dialect == zEngine || !strings.Contains(s, "${") {
		return s
	}
	var out strings.Builder
	var quote shellQuote
	for s != "" {
		if rest, ok := strings.CutPrefix(s, "$${"); ok {
			out.WriteString("${")
			s = rest
			continue
		}
		p, rest, ok := cutPlaceholder(s)
		if !ok {
			quote.see(s[0])
			out.WriteByte(s[0])
			s = s[1:]
			continue
		}
		value, found := b.lookUp(p, e.from)
		if value == "" && p.hasFallback {
			value = p.fallback
		} else if !found {
			value = s[:len(s)-len(rest)]
			warning := e.errorf(field, "%s has no value; %s", printable(value), printable(p.howToSet())).Error()
			if !slices.Contains(b.Warnings, warning) && len(b.Warnings) < maxWarnings {
				b.Warnings = append(b.Warnings, warning)
			}
		}
		if found && p.isSecret() && len(value) >= minSecretBytes {
			put(&b.Secrets, "${"+p.kind+":"+p.name+"}", value)
			if quoted := quote.protect(value); shell && !strings.Contains(quoted, value) {
				put(&b.Secrets, "${"+p.kind+":"+p.name+" quoted}", quoted)
			}
		}
		if shell {
			value = quote.protect(value)
		}
		out.WriteString(value)
		s = rest
	}
	return out.String()
}

func (b *builder) lookUp(p placeholder, from source) (string, bool) {
	switch p.kind {
	case "param":
		return Param(b.Params, p.name)
	case "env":
		return p.fromEnvironment()
	case "projectDir":
		return b.ws.Root, true
	case "projectName":
		return filepath.Base(b.ws.Root), true
	case "configDir":
		return filepath.Dir(from.path), true
	case "tmpdir":
		return os.TempDir(), true
	case "platform":
		// Existing files expect Node's names for systems and processors.
		return strings.Replace(runtime.GOOS, "windows", "win32", 1), true
	case "arch":
		return strings.NewReplacer("amd64", "x64", "386", "ia32").Replace(runtime.GOARCH), true
	}
	home, err := os.UserHomeDir()
	return home, err == nil
}

// minSecretBytes keeps a value such as "1" from being hidden wherever it occurs.
const minSecretBytes = 4

// isSecret reports whether a placeholder's name suggests a password or a token.
func (p placeholder) isSecret() bool {
	return slices.ContainsFunc([]string{"pass", "token", "secret", "key", "auth", "credential", "dsn", "url"},
		func(word string) bool {
			return strings.Contains(strings.ToLower(p.name), word)
		})
}

// Param returns a parameter's value: the environment's, or else that of the settings.
func Param(params map[string]string, name string) (string, bool) {
	if value, ok := (placeholder{kind: "param", name: name}).fromEnvironment(); ok {
		return value, true
	}
	value, ok := params[name]
	return value, ok
}

// ParamVariable names the environment variable that sets a parameter.
func ParamVariable(name string) string {
	return placeholder{kind: "param", name: name}.variable("PROOFMARK")
}

func (p placeholder) fromEnvironment() (string, bool) {
	for _, program := range []string{"PROOFMARK", "IRONBEE"} {
		if value, ok := os.LookupEnv(p.variable(program)); ok {
			return value, true
		}
	}
	return "", false
}

// variable names the environment variable that gives a placeholder's value.
func (p placeholder) variable(program string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, program+"_"+p.kind+"_"+p.name)
}

func (p placeholder) howToSet() string {
	switch p.kind {
	case "param":
		return "set " + p.variable("PROOFMARK") + " or the key params." + p.name
	case "env":
		return "set " + p.variable("PROOFMARK")
	}
	return "set HOME"
}

// shellQuote follows the quotes of a shell line, a byte at a time.
type shellQuote struct {
	open    byte
	escaped bool
}

func (q *shellQuote) see(c byte) {
	posix := runtime.GOOS != "windows"
	switch {
	case q.escaped:
		q.escaped = false
	case c == '\\' && posix && q.open != '\'':
		q.escaped = true
	case c == q.open:
		q.open = 0
	case q.open == 0 && (c == '"' || c == '\'' && posix):
		q.open = c
	}
}

// protect spells a value so that the shell reads it as text at this point.
func (q shellQuote) protect(value string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@+,", r)
	}
	switch {
	case !strings.ContainsFunc(value, special):
		return value
	case runtime.GOOS == "windows" && q.open == 0:
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	case runtime.GOOS == "windows":
		return strings.ReplaceAll(value, `"`, `""`)
	case q.open == '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value)
	case q.open == '\'':
		return strings.ReplaceAll(value, "'", `'\''`)
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

// shellLine spells a program and its arguments as a shell would take them.
func shellLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		if words[i] = (shellQuote{}).protect(arg); arg == "" {
			words[i] = `""`
		}
	}
	return strings.Join(words, " ")
}
