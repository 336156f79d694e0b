package agents

import (
	"runtime"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"proofmark/protocol"
	"proofmark/server/agents/merge"
)

// Program is how a client starts Proofmark: OnPath, or an absolute path.
type Program string

// OnPath is the binary that PATH leads to.
const OnPath Program = "proofmark"

func (p Program) windows() bool {
	return len(p) > 2 && (p[1] == ':' || strings.HasPrefix(string(p), `\\`))
}

// String gives the path with forward slashes, which every shell leaves alone.
func (p Program) String() string {
	if p.windows() {
		return strings.ReplaceAll(string(p), `\`, "/")
	}
	return string(p)
}

// Word is the program as the first word of a line for sh, cmd or PowerShell.
// Only the folders that need it are quoted: PowerShell reads a line that starts
// with a quote as a string, and runs nothing.
func (p Program) Word() string {
	parts := strings.Split(p.String(), "/")
	for i, part := range parts {
		plain := !strings.ContainsFunc(part, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+:", r)
		})
		switch {
		case plain:
		case p.windows():
			parts[i] = windowsQuoted(part)
		default:
			parts[i] = "'" + strings.ReplaceAll(part, "'", `'\''`) + "'"
		}
	}
	return strings.Join(parts, "/")
}

// windowsQuoted quotes a name for Git Bash and PowerShell. Both read $ and ` between double quotes,
// and PowerShell ends a string at a typographic one, so those go between single quotes. A run of
// them shares one pair, since PowerShell reads two quotes in a row as one.
func windowsQuoted(name string) string {
	var quoted strings.Builder
	open := ""
	for _, r := range name {
		quote := `"`
		if strings.ContainsRune("$`“”„", r) {
			quote = "'"
		}
		if quote != open {
			quoted.WriteString(open + quote)
		}
		open = quote
		quoted.WriteRune(r)
	}
	return quoted.String() + open
}

// HookLine is the shell line of a client's hooks. It holds no version and no
// setting, so neither an upgrade nor a change of mode calls for a new review.
// Where Proofmark is missing it prints nothing and exits 0: some clients deny a
// tool whose hook fails, and some of those run other clients' hooks too.
func (p Plan) HookLine(client string) string {
	switch {
	case p.Scope == Shared:
		return anyShellLine(client)
	case p.Program.windows() || runtime.GOOS == "windows":
		return windowsLine(p.Program, client)
	}
	return posixLine(p.Program, client)
}

// PlainLine is the HookLine of release 0.1.0, for a client that switches a hook
// off when its line changes. Only the shared one is guarded, and only for sh.
func (p Plan) PlainLine(client string) string {
	if p.Scope == Shared {
		return sharedGuard + "proofmark hook " + client
	}
	return p.Program.Word() + " hook " + client
}

// PowerShellLine is the HookLine of a client that has a field for PowerShell.
func (p Plan) PowerShellLine(client string) string {
	word := Program(p.ServerProgram()).Word()
	return "if (Get-Command " + word + " -ErrorAction Ignore) { " + word + " hook " + client + " }"
}

const (
	// sharedGuard marks a committed line, and personalGuard one person's.
	sharedGuard   = "command -v proofmark >/dev/null 2>&1 || exit 0; "
	personalGuard = "type "
)

// posixLine ends in the call, since a client may append the event as a here-document.
func posixLine(program Program, client string) string {
	return personalGuard + program.Word() + " >/dev/null 2>&1 || exit 0; " + program.Word() + " hook " + client
}

// windowsLine is for Git Bash and PowerShell. It starts with the call, since a
// client may pipe the event into the line. Bash reads ${...} as /dev/null, and
// PowerShell as an unset variable; PowerShell's trap holds for the whole line.
func windowsLine(program Program, client string) string {
	return program.Word() + " hook " + client + " 2>${NUL-/dev/null}; exit 0; trap {exit}"
}

// anyShellLine is for a committed file, which teammates run in sh and in
// PowerShell. A backslash escapes a quote in sh alone, so each shell takes the
// other's half for a string. In PowerShell, `set e` catches an event that is
// piped into the line; in sh it does no harm.
func anyShellLine(client string) string {
	call := "proofmark hook " + client
	return `set e -Description \''; trap {exit}; if ($e) {$e | ` + call + `} else {` + call + `}; exit 0; '; ` +
		sharedGuard + call + ` \'`
}

// ServerProgram is the command of the MCP server.
func (p Plan) ServerProgram() string {
	if p.Scope == Shared {
		return OnPath.String()
	}
	return p.Program.String()
}

// ReadHook tells how an installed hook, or a group of them, starts Proofmark.
func ReadHook(hook gjson.Result) (program Program, shared bool) {
	if group := hook.Get("hooks.0"); group.Exists() {
		hook = group
	}
	line := hook.Get("command").Str
	if strings.Contains(line, sharedGuard) {
		return OnPath, true
	}
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(strings.TrimPrefix(line, personalGuard))) {
		if err != nil {
			break
		}
		return Program(unquote(word.Parts)), false
	}
	return "", false
}

// unquote undoes Word.
func unquote(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\'`, "'"))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(part.Parts))
		}
	}
	return text.String()
}

// OurHook reports whether a value under "hooks" is one of Proofmark's for the
// client, or a group that holds nothing else.
func (p Plan) OurHook(client string, path []string, value gjson.Result) bool {
	if path[0] != "hooks" || path[len(path)-1] != merge.Item {
		return false
	}
	hooks := []gjson.Result{value}
	if group := value.Get("hooks").Array(); len(group) > 0 {
		hooks = group
	}
	for _, hook := range hooks {
		program, _ := ReadHook(hook)
		name := program[strings.LastIndexByte(string(program), '/')+1:]
		known := strings.HasPrefix(string(name), string(OnPath)) || program.String() == p.Program.String()
		line := hook.Get("command").Str
		if !known || !strings.HasSuffix(line, " hook "+client) && line != anyShellLine(client) &&
			line != windowsLine(program, client) {
			return false
		}
	}
	return true
}

// Handler is a hook in the shape of Claude Code and Codex. It has no "args",
// which Cursor drops when it runs Claude Code's hooks.
type Handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// Windows is Codex's line for PowerShell, where Command would not do.
	Windows string `json:"commandWindows,omitempty"`
	// Timeout is in seconds.
	Timeout int `json:"timeout"`
}

// HookEntries adds the handler to each of the events.
func HookEntries(handler Handler, kinds map[string]protocol.EventKind, events ...string) []merge.Entry {
	var entries []merge.Entry
	for _, event := range events {
		handler.Type, handler.Timeout = "command", int(Timeout(kinds[event]).Seconds())
		entries = append(entries, merge.Entry{
			Path: []string{"hooks", event, merge.Item}, Value: map[string][]Handler{"hooks": {handler}},
		})
	}
	return entries
}
