package cycles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"proofmark/protocol"
)

const (
	// minParam keeps a parameter such as "1" or "true" from being blanked wherever it occurs.
	minParam = 5
	// A secret shorter than minInside is hidden only where it stands as a whole word.
	minInside = 6

	paramOpen = "${param:"
)

// Secrets remembers the values that must not be stored, and writes each as its
// parameter: ${param:password}. The zero value is empty and safe for concurrent use.
type Secrets struct {
	mu    sync.Mutex
	names map[string]string // by value
	taken map[string]bool
	// forms holds every spelling of every value, the longest first.
	forms []form
}

type form struct{ text, placeholder string }

// Add records secrets by name. Two values never share a name.
func (s *Secrets) Add(secrets map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names, s.taken = map[string]string{}, map[string]bool{}
	}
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
		s.names[value], s.taken[name] = name, true
		// Readers go on using the old list.
		s.forms = slices.Clone(s.forms)
		spelt := map[string]bool{}
		for _, encoding := range []string{"", "|url", "|json", "|form"} {
			if text, _ := encode(value, encoding); !spelt[text] {
				spelt[text], s.forms = true, append(s.forms, form{text, paramOpen + name + encoding + "}"})
			}
		}
		slices.SortStableFunc(s.forms, func(a, b form) int { return len(b.text) - len(a.text) })
	}
}

// Value returns the secret that has a name.
func (s *Secrets) Value(name string) (string, bool) {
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
func (s *Secrets) AddParams(params map[string]string) {
	params = maps.Clone(params)
	maps.DeleteFunc(params, func(_, value string) bool { return len(value) < minParam })
	s.Add(params)
}

// AddSettings records the parameters and the secrets of the settings.
func (s *Secrets) AddSettings(settings protocol.Settings) {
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

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// encode spells a value as it would stand in a URL, a form or a JSON string.
func encode(value, encoding string) (string, bool) {
	switch encoding {
	case "|url":
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), true
	case "|form":
		return url.QueryEscape(value), true
	case "|json":
		quoted := compact(value)
		return string(quoted[1 : len(quoted)-1]), true
	}
	return value, encoding == ""
}

// Redact replaces each secret in a text with its parameter.
func (s *Secrets) Redact(text string) string {
	s.mu.Lock()
	forms := s.forms
	s.mu.Unlock()
	return redact(text, forms)
}

// redact hides the first form that occurs, then the others in the pieces
// between, so that no placeholder is searched.
func redact(text string, forms []form) string {
	for i, f := range forms {
		var b strings.Builder
		done := 0
		for from := 0; ; {
			at := strings.Index(text[from:], f.text)
			if at < 0 {
				break
			}
			start, end := from+at, from+at+len(f.text)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[end:])
			if len(f.text) < minInside && (isWord(before) || isWord(after)) {
				from = start + 1
				continue
			}
			b.WriteString(redact(text[done:start], forms[i+1:]) + f.placeholder)
			done, from = end, end
		}
		if done > 0 {
			return b.String() + redact(text[done:], forms[i+1:])
		}
	}
	return text
}

// Parameterise returns arguments in the form that a scenario saves. Fill undoes it.
func (s *Secrets) Parameterise(args json.RawMessage) json.RawMessage {
	return mapStrings(args, func(text string) string {
		pieces := strings.Split(text, paramOpen)
		for i, piece := range pieces {
			pieces[i] = s.Redact(piece)
		}
		return strings.Join(pieces, paramOpen+"}")
	})
}

// Fill puts in the values of the parameters, and lists those that have none.
// A parameter with no name stands for the text "${param:" itself.
func Fill(args json.RawMessage, value func(name string) (string, bool)) (filled json.RawMessage, missing []string) {
	filled = mapStrings(args, func(text string) string {
		var b strings.Builder
		for {
			head, rest, opened := strings.Cut(text, paramOpen)
			inside, tail, closed := strings.Cut(rest, "}")
			if !opened || !closed {
				return b.String() + text
			}
			name, encoding := inside, ""
			if bar := strings.IndexByte(inside, '|'); bar >= 0 {
				name, encoding = inside[:bar], inside[bar:]
			}
			plain, set := paramOpen, true
			if name != "" {
				plain, set = value(name)
			}
			spelt, known := encode(plain, encoding)
			if !known {
				name = inside
			}
			if (!set || !known) && !slices.Contains(missing, name) {
				missing = append(missing, name)
			}
			b.WriteString(head + spelt)
			text = tail
		}
	})
	return filled, missing
}

// mapStrings rewrites the string values of a JSON text, and keeps its order and numbers.
func mapStrings(args json.RawMessage, rewrite func(string) string) json.RawMessage {
	var source, out bytes.Buffer
	if json.Compact(&source, args) != nil {
		return nil
	}
	for rest := source.Bytes(); len(rest) > 0; {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			out.Write(rest)
			break
		}
		end := start + 1
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		end++
		var text string
		if isKey := end < len(rest) && rest[end] == ':'; isKey || json.Unmarshal(rest[start:end], &text) != nil {
			out.Write(rest[:end])
		} else {
			out.Write(rest[:start])
			out.Write(compact(rewrite(text)))
		}
		rest = rest[end:]
	}
	return out.Bytes()
}

// compact encodes strings, lists of them and valid JSON, with < and & as they are.
func compact(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // These types have no way to fail.
	return bytes.TrimSpace(b.Bytes())
}

// RedactAll returns the texts, each with the secrets taken out.
func (s *Secrets) RedactAll(texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, s.Redact(text))
	}
	return hidden
}
