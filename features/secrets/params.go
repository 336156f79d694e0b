package secrets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"proofmark/protocol"
)

const (
	// minParam keeps a parameter such as "1" or "true" from being blanked wherever it occurs.
	minParam = 5
	// A parameter shorter than minInside is hidden only where it stands as a whole word.
	minInside = 6

	// ParamOpen starts a parameter's placeholder.
	ParamOpen = "${param:"
)

// Params remembers the secrets that cycles meet, and writes each as a scenario's
// parameter: ${param:password}. The zero value is empty and safe for concurrent use.
type Params struct {
	mu    sync.Mutex
	names map[string]string // by value
	taken map[string]bool
	// all is replaced and never changed, so that readers need no lock.
	all []spelling
}

// Add records secrets by name. Two values never share a name.
func (s *Params) Add(secrets map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names, s.taken = map[string]string{}, map[string]bool{}
	}
	added := map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(secrets)) {
		value := secrets[given]
		if value == "" || s.names[value] != "" {
			continue
		}
		base := cmp.Or(strings.Map(paramRune, given), "secret")
		name := base
		for n := 2; s.taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		s.names[value], s.taken[name], added[ParamOpen+name+"}"] = name, true, value
	}
	if more := spellings(added); more != nil {
		for i := range more {
			more[i].wholeWord = len(more[i].value) < minInside
		}
		s.all = longestFirst(slices.Concat(s.all, more))
	}
}

// Value returns the secret that has a name.
func (s *Params) Value(name string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for value, known := range s.names {
		if known == name {
			return value, true
		}
	}
	return "", false
}

// AddParams records the project's parameters, any of which may be a secret.
func (s *Params) AddParams(params map[string]string) {
	params = maps.Clone(params)
	maps.DeleteFunc(params, func(_, value string) bool { return len(value) < minParam })
	s.Add(params)
}

// AddSettings records the parameters and the secrets of the settings.
func (s *Params) AddSettings(settings protocol.Settings) {
	s.AddParams(settings.Params)
	for placeholder, value := range settings.Secrets {
		s.Add(map[string]string{strings.TrimPrefix(strings.Trim(placeholder, "${}"), "param:"): value})
	}
}

func paramRune(r rune) rune {
	if isWord(r) || r == '_' || r == '-' || r == '.' {
		return r
	}
	return '_'
}

func (s *Params) spellings() []spelling {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all
}

// Redact replaces each secret in a text with its parameter.
func (s *Params) Redact(text string) string { return conceal(text, s.spellings()) }

// RedactAll returns the texts, each with the secrets taken out.
func (s *Params) RedactAll(texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, s.Redact(text))
	}
	return hidden
}

// Parameterise is Redact for a text that a scenario saves. Fill undoes it.
func (s *Params) Parameterise(text string) string {
	whole := slices.DeleteFunc(slices.Clone(s.spellings()), func(s spelling) bool { return s.part })
	pieces := strings.Split(text, ParamOpen)
	for i, piece := range pieces {
		pieces[i], _ = replace(piece, whole, false)
	}
	return strings.Join(pieces, ParamOpen+"}")
}

// Fill puts in the values of the parameters, and lists those that have none.
// A parameter with no name stands for the text "${param:" itself.
func Fill(text string, value func(name string) (string, bool)) (filled string, missing []string) {
	var b strings.Builder
	for {
		head, rest, opened := strings.Cut(text, ParamOpen)
		inside, tail, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return b.String() + text, missing
		}
		name, encoding := inside, ""
		if bar := strings.IndexByte(inside, '|'); bar >= 0 {
			name, encoding = inside[:bar], inside[bar:]
		}
		plain, set := ParamOpen, true
		if name != "" {
			plain, set = value(name)
		}
		spelt, known := encode(plain, encoding)
		if !known {
			name = inside
		}
		if !set || !known {
			missing = append(missing, name)
		}
		b.WriteString(head + spelt)
		text = tail
	}
}
