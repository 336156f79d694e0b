package secrets

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// minLine is the shortest line of a secret with several, such as a key file, that is hidden by itself.
	minLine = 16
	// minFragment is the shortest start of a secret that is hidden where text was cut.
	minFragment = 4
	ellipsis    = "…"
)

// spelling is one way in which a secret may appear, and what stands in for it.
type spelling struct {
	value, name string
	// part marks one line of a secret, and wholeWord a value that is too short to hide inside a word.
	part, wholeWord bool
}

// spellings lists those of secrets that are given by placeholder.
func spellings(secrets map[string]string) []spelling {
	var all []spelling
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		value, open := secrets[name], strings.TrimSuffix(name, "}")
		spelt := map[string]bool{"": true}
		for _, encoding := range []string{"", "|url", "|json", "|form"} {
			if text, _ := encode(value, encoding); !spelt[text] {
				spelt[text], all = true, append(all, spelling{value: text, name: open + encoding + "}"})
			}
		}
		for i, line := range strings.Split(value, "\n") {
			if line = strings.TrimSpace(line); line != value && len(line) >= minLine {
				all = append(all, spelling{value: line, name: fmt.Sprintf("%s line %d}", open, i+1), part: true})
			}
		}
	}
	return longestFirst(all)
}

// longestFirst sorts spellings, since one secret may be the start of another.
func longestFirst(all []spelling) []spelling {
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(len(b.value), len(a.value)) })
	return all
}

// encode spells a value as it would stand in a URL, a form or a JSON string.
func encode(value, encoding string) (string, bool) {
	switch encoding {
	case "|url":
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), true
	case "|form":
		return url.QueryEscape(value), true
	case "|json":
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // A string has no way to fail.
		return quoted.String()[1 : quoted.Len()-len("\"\n")], true
	}
	return value, encoding == ""
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// index returns where a spelling first occurs at or after from, or the text's length.
func (s spelling) index(text string, from int) int {
	for ; ; from++ {
		at := strings.Index(text[from:], s.value)
		if at < 0 {
			return len(text)
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(s.value):])
		if !s.wholeWord || !isWord(before) && !isWord(after) {
			return from
		}
	}
}

// replace puts each spelling's name in its place. If more text may follow, it holds back the end
// that may be the start of a secret.
func replace(text string, all []spelling, more bool) (replaced, held string) {
	if len(all) == 0 {
		return text, ""
	}
	var out strings.Builder
	// next holds where each spelling is found next, so that the text is searched once for each.
	at, next := 0, slices.Repeat([]int{-1}, len(all))
	for {
		first, undecided := 0, len(text)
		for i, s := range all {
			if next[i] < at {
				next[i] = s.index(text, at)
			}
			if next[i] < next[first] {
				first = i
			}
			if more {
				undecided = min(undecided, len(text)-overlap(text[at:], s.value))
			}
		}
		if next[first] >= undecided {
			return out.String() + text[at:undecided], text[undecided:]
		}
		out.WriteString(text[at:next[first]] + all[first].name)
		at = next[first] + len(all[first].value)
	}
}

func conceal(text string, all []spelling) string {
	text, _ = replace(text, all, false)
	return concealCut(text, all)
}

// concealCut hides the start of a secret that stands before an ellipsis.
func concealCut(text string, all []spelling) string {
	pieces := strings.Split(text, ellipsis)
	for i, piece := range pieces[:len(pieces)-1] {
		longest := minFragment - 1
		for _, s := range all {
			if n := overlap(piece, s.value); n > longest {
				longest, pieces[i] = n, piece[:len(piece)-n]+s.name
			}
		}
	}
	return strings.Join(pieces, ellipsis)
}

// overlap is the length of the longest end of text with which value starts, short of all of value.
func overlap(text, value string) int {
	n := min(len(text), len(value)-1)
	for n > 0 && !strings.HasSuffix(text, value[:n]) {
		n--
	}
	return n
}
