package toolset

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxSecrets bounds the memory of a session that is handed a new token with every reply.
	maxSecrets = 500
	// minGuessed keeps values such as "1" and "true" from being blanked wherever they occur.
	minGuessed = 5
	// minOpaque is the same for a cookie or a key, whose name says little.
	minOpaque = 8
	// maxScanned is how far into a text, in bytes, secrets are looked for.
	maxScanned = 1 << 20
)

// Secrets remembers the secrets that a driver has met, each under a name that
// stays the same, since a later reply may repeat one. The zero value is empty.
type Secrets struct {
	names  map[string]string // by value
	values []string          // oldest first
	uses   map[string]int    // by name, before numbering
}

// Add records a value that is known to be secret.
func (s *Secrets) Add(name, value string) {
	if value == "" || s.names[value] != "" {
		return
	}
	if s.names == nil {
		s.names, s.uses = map[string]string{}, map[string]int{}
	}
	if len(s.values) == maxSecrets {
		delete(s.names, s.values[0])
		s.values = s.values[1:]
	}
	name = strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "_")
	if s.uses[name]++; s.uses[name] > 1 {
		name = fmt.Sprintf("%s_%d", name, s.uses[name])
	}
	s.names[value] = name
	s.values = append(s.values, value)
}

// Guess records the value if its name is that of a secret.
func (s *Secrets) Guess(name, value string) {
	if !Sensitive(name) && (!mayBeSensitive(name) || len(value) < minOpaque) {
		return
	}
	if scheme, rest, ok := strings.Cut(value, " "); ok &&
		slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = rest
	}
	if len(value) >= minGuessed || strings.HasSuffix(strings.ToLower(name), "password") && value != "true" &&
		value != "false" && value != "null" {
		s.Add(name, value)
	}
}

// Walk records the secrets in a decoded JSON value that has the given name,
// in an order that gives them the same names every time.
func (s *Secrets) Walk(name string, value any) {
	switch value := value.(type) {
	case string:
		s.Guess(name, value)
		s.Scan(value)
	case []any:
		for _, item := range value {
			s.Walk(name, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			s.Walk(key, value[key])
		}
	}
}

var (
	sensitiveName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)(pass(word|wd|phrase|code)|(^|[^a-z])(pass|pin|otp|jwt|auth|sid)|_pwd|secret|token|(api|access` +
				`|private|secret)[-_ ]?key|authorization|credentials?|session[-_]?id)([-_]?(confirm|confirmation|hash` +
				`|\d))?$`)
	})
	urlPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^\s:/@"']*:([^\s/"']+)@`)
	})
	// assignment matches the name in "name": "value", name=value and --name value.
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`--([\w-]+) +|(\$?[\w-]+)\\?["']? *[:=] *`)
	})
	assignedValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^(?:"((?:[^"\\]|\\.)*)"|\\"([^"\\]*)\\"|'([^']*)'|((?i:bearer |basic ` +
				`)?[^\s"'\\&;,(){}\[\]$?][^\s"'\\&;,(){}]*))`)
	})
)

// Sensitive reports whether a header, field or variable of this name holds a secret.
func Sensitive(name string) bool { return sensitiveName().MatchString(name) }

// mayBeSensitive knows the variable STRIPE_KEY and the field pwd, but not sort_key or the shell's PWD.
func mayBeSensitive(name string) bool { return strings.HasSuffix(name, "_KEY") || name == "pwd" }

// idiom is a way to write a secret that is no assignment. Its pattern is tried
// only on a text that holds its clue, since texts may be long.
type idiom struct {
	clue    string
	pattern *regexp.Regexp
	note    func(s *Secrets, match []string)
}

var idioms = sync.OnceValue(func() []idiom {
	password := func(s *Secrets, match []string) { s.Add("password", match[1]) }
	cookies := func(s *Secrets, match []string) {
		for pair := range strings.SplitSeq(match[1], ";") {
			if name, value, _ := strings.Cut(strings.TrimSpace(pair), "="); len(value) >= minOpaque && value[0] != '$' {
				s.Add("cookie_"+name, value)
			}
		}
	}
	return []idiom{
		{"curl ", regexp.MustCompile(`\bcurl (?:[^;|&\n]* )?(?:-u|--user) *["']?[^\s:]*:([^\s"';$][^\s"';]*)`),
			password},
		{" -p", regexp.MustCompile(`\b(?:mysql|mariadb)[\w-]* (?:[^;|&\n]* )?-p["']?([^\s"';$][^\s"';]*)`), password},
		{"ookie:", regexp.MustCompile(`(?:^|[^-])[Cc]ookie: *([^"'\n]+)`), cookies},
		{"document.cookie", regexp.MustCompile(`document\.cookie *= *["'\x60]([^"'\x60;]+)`), cookies},
		{".setItem(", regexp.MustCompile(`\.setItem\( *["']([^"']+)["'] *, *["']([^"']+)["']`),
			func(s *Secrets, match []string) { s.Guess(match[1], match[2]) }},
		{"eyJ", regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`),
			func(s *Secrets, match []string) { s.Add("token", match[0]) }},
	}
})

// Scan records the secrets in a URL, a command line, JSON, a form or a log.
func (s *Secrets) Scan(text string) {
	text = text[:min(len(text), maxScanned)]
	for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
		s.Add("password", match[1])
		if plain, err := url.PathUnescape(match[1]); err == nil {
			s.Add("password", plain)
		}
	}
	for _, at := range assignment().FindAllStringSubmatchIndex(text, -1) {
		name := text[max(at[2], at[4]):max(at[3], at[5])]
		if name[0] == '$' || !Sensitive(name) && !mayBeSensitive(name) { // $name: declares a GraphQL variable
			continue
		}
		// After " = ", a word without quotes is a column or a variable.
		if match := assignedValue().FindStringSubmatch(text[at[1]:]); match != nil &&
			(match[4] == "" || !strings.HasSuffix(text[:at[1]], "= ")) {
			s.Guess(name, strings.Join(match[1:], ""))
		}
	}
	for _, idiom := range idioms() {
		if strings.Contains(text, idiom.clue) {
			for _, match := range idiom.pattern.FindAllStringSubmatch(text, -1) {
				idiom.note(s, match)
			}
		}
	}
}

// All returns the secrets in the form of Result.Secrets.
func (s *Secrets) All() map[string]string {
	if len(s.names) == 0 {
		return nil
	}
	all := make(map[string]string, len(s.names))
	for value, name := range s.names {
		all[name] = value
	}
	return all
}
