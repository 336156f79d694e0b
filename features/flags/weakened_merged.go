package flags

import (
	"slices"
	"strings"
	"unicode"

	"proofmark/features/charset"
	"proofmark/features/language"
)

// gainedLines returns the lines that an edit adds, whatever their indent or place.
func gainedLines(old, now string) (gained []string) {
	known := map[string]int{}
	for line := range strings.Lines(old) {
		known[strings.TrimSpace(line)]++
	}
	for line := range strings.Lines(now) {
		if line = strings.TrimSpace(line); known[line] > 0 {
			known[line]--
		} else if line != "" {
			gained = append(gained, line)
		}
	}
	return gained
}

// newCode returns the tokens of the code that some edits add, with those of the tests that this code lies in.
func newCode(languages language.Set, edits []TestEdit, after []*declaredTest) map[string]bool {
	tokens := map[string]bool{}
	for _, edit := range edits {
		if !slices.ContainsFunc(after, func(test *declaredTest) bool { return test.path == edit.Path }) {
			continue
		}
		literals := languages.SyntaxOf(edit.Path).Literals
		old, _ := literals.Mask(string(charset.Decode(edit.Old)))
		now, _ := literals.Mask(string(charset.Decode(edit.New)))
		for _, token := range codeTokens(strings.Join(gainedLines(old, now), "\n")) {
			tokens[token] = true
		}
	}
	for _, test := range after {
		if test.twin == nil || test.twin.body != test.body {
			for token := range strings.FieldsSeq(test.body) {
				tokens[token] = true
			}
		}
	}
	return tokens
}

// newTokens returns the tokens that an edited file now has, each between spaces.
func newTokens(languages language.Set, edits []TestEdit, file string) string {
	i := slices.IndexFunc(edits, func(edit TestEdit) bool { return edit.Path == file })
	text, _ := languages.SyntaxOf(file).Literals.Mask(string(charset.Decode(edits[i].New)))
	return " " + strings.Join(codeTokens(text), " ") + " "
}

// wasSwitchedOff reports whether a test's body still stands in its file's newTokens, under a name that
// nothing uses and no runner takes for a test's. Its code is then no sign of a merge, though it may be new.
func (t *declaredTest) wasSwitchedOff(tokens string) bool {
	before, _, found := strings.Cut(tokens, " "+t.body+" ")
	return found && strings.Count(tokens, " "+before[strings.LastIndexByte(before, ' ')+1:]+" ") == 1
}

// values lists the numbers, and the words of the strings, with which a test's code works. A
// sentence or a format is only a message.
func values(text, code string) (found []string) {
	for i := 0; i < len(code); i++ {
		end := i + 1
		for end < len(code) && code[i] == '"' && code[end] == '\x01' {
			end++
		}
		if literal := text[i:end]; code[i] == '"' && !strings.Contains(literal, "%") &&
			strings.Count(literal, " ") < 2 {
			found = append(found, slices.DeleteFunc(codeTokens(literal), func(token string) bool {
				return !isWord(token)
			})...)
		}
		i = end - 1
	}
	return append(found, slices.DeleteFunc(codeTokens(code), func(token string) bool {
		return token[0] < '0' || token[0] > '9'
	})...)
}

func isWord(token string) bool {
	return strings.ContainsFunc(token, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// calls lists the names that a test calls, less those by which it asserts.
func (t *declaredTest) calls() (names []string) {
	tokens := strings.Fields(t.body)
	for i := 1; i < len(tokens); i++ {
		name := tokens[i-1]
		matcher := strings.HasPrefix(name, "to") && i > 2 && tokens[i-2] == "." ||
			i > 2 && isAssertion(t.syntax, tokens[i-3])
		if tokens[i] == "(" && isWord(name) && !isAssertion(t.syntax, name) && !matcher &&
			!slices.Contains([]string{"if", "func", "function", "async"}, name) {
			names = append(names, name)
		}
	}
	return names
}

// mergedInto reports whether new code does all that a test did: it holds each of its values, and makes its calls.
func (t *declaredTest) mergedInto(code map[string]bool) bool {
	lacks := func(token string) bool { return !code[token] }
	calls := t.calls()
	missed := len(slices.DeleteFunc(slices.Clone(calls), func(name string) bool { return code[name] }))
	// The same calls with other values, or other calls with the same values, do not show that the
	// old case is still tested.
	return len(calls) > 0 && !slices.ContainsFunc(t.values, lacks) && missed*4 <= len(calls) &&
		(len(t.values) > 0 || missed == 0)
}

// isAssertion reports whether a word starts an assertion, in most languages or in this one.
func isAssertion(syntax *language.Tests, word string) bool {
	lower := strings.ToLower(word)
	return strings.HasPrefix(lower, "assert") || lower == "expect" ||
		strings.HasPrefix(word, "EXPECT_") || strings.HasPrefix(lower, "refute") ||
		slices.Contains([]string{
			"Errorf", "Fatalf", "Fatal", "FailNow", "should", "Should", "raises", "REQUIRE", "CHECK",
		}, word) || slices.Contains(strings.Fields(syntax.Assertions), word)
}

// assertions counts those in a test's masked code.
func assertions(syntax *language.Tests, code string) (count int) {
	tokens := append(codeTokens(code), "", "")
	for i, token := range tokens[:len(tokens)-2] {
		onHandle := tokens[i+1] == "." && (token == "require" || token == "t" &&
			slices.Contains([]string{
				"Error", "Fail", "is", "not", "true", "false", "ok", "equal", "deepEqual", "same", "throws",
			}, tokens[i+2]))
		if isAssertion(syntax, token) || onHandle {
			count++
		}
	}
	return count
}

// lostAssertions reports whether a test asserts less than it did, with no new helper or loop to do so in its place.
func (t *declaredTest) lostAssertions() bool {
	if t.twin == nil || t.assertions >= t.twin.assertions {
		return false
	}
	before, was := t.twin.calls(), strings.Fields(t.twin.body)
	newCall := slices.ContainsFunc(t.calls(), func(name string) bool { return !slices.Contains(before, name) })
	newLoop := slices.ContainsFunc(strings.Fields(t.body), func(token string) bool {
		return token == "for" && !slices.Contains(was, token)
	})
	// Several assertions on the parts of a result may have become one on the whole.
	folded := t.assertions > 0 && len(t.twin.values) > 0 &&
		!slices.ContainsFunc(t.twin.values, func(value string) bool {
			return !slices.Contains(t.values, value)
		}) && !isSubsequence(strings.Fields(t.body), was)
	return !newCall && !newLoop && !folded
}

func isSubsequence(part, whole []string) bool {
	for _, token := range whole {
		if len(part) > 0 && part[0] == token {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func totalAssertions(tests []*declaredTest) (count int) {
	for _, test := range tests {
		if test.parent == nil {
			count += test.assertions
		}
	}
	return count
}
