// Package language describes a programming language as plain data: the names of its files, how it
// writes comments, functions and tests, and which settings loosen its runners. Each toolchain
// describes its own, and the packages that read source code are given the whole [Set].
package language

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/source"
	"proofmark/protocol"
)

// Language is all that Proofmark reads from the names and text of one language's files. Only Files is required.
type Language struct {
	Files judge.Language
	// Syntax says how its source files are written. The first entry with a file's ending applies. A
	// file with none gets the comments of C, and is Unlined.
	Syntax []Syntax
	// Tests says how it writes tests. It is a function, so that its patterns are compiled only when needed.
	Tests func() *Tests
	// Settings says how the settings of its runners leave tests out or let more through. It is a function likewise.
	Settings func() *Settings
	// Suppressions are the marks by which a comment or an attribute silences its compilers and linters.
	Suppressions []string
	// Interpreters lists, as words between spaces, the programs that take a script as an argument. A change
	// to a script that a check starts through one of them is flagged as a change to the check.
	Interpreters string
}

// Syntax is what must be known of a source file to find its code and its functions, without a grammar.
type Syntax struct {
	// Endings lists those of its files, in lower case, between spaces.
	Endings string
	// Literals finds its comments and strings.
	Literals source.Syntax
	// Functions says how its functions are found. If no style fits exactly, use Opaque: under
	// `lineProof: require`, a change in which no function is found needs no line to have run.
	Functions Style
	// Define lists the words that open a function, for the style Indented.
	Define []string
	// Parse returns a file's outermost functions, and the function literals in them, for the style Parsed.
	Parse func(text []byte) (functions, literals []protocol.Function)
	// Lambda is the text that marks a function within one line, if it has such a word.
	Lambda string
	// IndentMatters says that a line which only moved sideways has changed its meaning, and
	// Docstrings that a string which opens a function is its documentation.
	IndentMatters, Docstrings bool
	// Introduces reports whether a line, without its comments and strings, runs without running the code that it
	// brings in or introduces, as an import does. It may be nil.
	Introduces func(line string) bool
}

// Style is a way to write functions.
type Style int

// The styles of function.
const (
	// Unlined is for a file whose lines no coverage tool counts. `lineProof` passes over it.
	Unlined Style = iota
	// Opaque is for source whose functions cannot be found. A file's changed lines then count as one function.
	Opaque
	// Braced functions are a name, round brackets, and a body in braces.
	Braced
	// Keyworded functions are Braced, round brackets included, and begin with function, func, fun or fn.
	Keyworded
	// Indented functions begin with one of Define, and their body is the deeper lines after it.
	Indented
	// Arrowed functions are braced or arrows, and stand among declarations of types that leave no code behind.
	Arrowed
	// Parsed functions are braced, and found by Parse.
	Parsed
)

// Set is every language that one build of Proofmark knows.
type Set struct {
	*judge.Languages
	all []Language
}

// NewSet returns a set of these languages, and of those that no toolchain describes.
func NewSet(own ...Language) Set {
	all := slices.Concat(own, others())
	files := make([]judge.Language, len(all))
	for i, language := range all {
		files[i] = language.Files
	}
	return Set{Languages: judge.NewLanguages(files...), all: all}
}

// SyntaxOf returns the syntax of a file. One that no language describes gets the comments and strings of most.
func (s Set) SyntaxOf(file string) Syntax {
	ending := strings.ToLower(path.Ext(file))
	for _, language := range s.all {
		for _, syntax := range language.Syntax {
			if hasWord(syntax.Endings, ending) {
				return syntax
			}
		}
	}
	return Syntax{Literals: usualLiterals()}
}

// TestsOf returns how the language of a file writes tests, or nil.
func (s Set) TestsOf(file string) *Tests {
	name := s.Of(file)
	for _, language := range s.all {
		if language.Files.Name == name && language.Tests != nil {
			return language.Tests()
		}
	}
	return nil
}

// Settings lists the rules of every language for its runners' settings.
func (s Set) Settings() (all []*Settings) {
	for _, language := range s.all {
		if language.Settings != nil {
			all = append(all, language.Settings())
		}
	}
	return all
}

// Generated lists those of every language's Settings, since one project may hold several languages.
func (s Set) Generated() (all []string) {
	for _, settings := range s.Settings() {
		all = append(all, settings.Generated...)
	}
	return all
}

// Suppressions lists those of every language, since a page or a template may hold another's code.
func (s Set) Suppressions() (all []string) {
	for _, language := range s.all {
		all = append(all, language.Suppressions...)
	}
	return all
}

// IsInterpreter reports whether a program is among the Interpreters of any language.
func (s Set) IsInterpreter(program string) bool {
	return slices.ContainsFunc(s.all, func(language Language) bool { return hasWord(language.Interpreters, program) })
}

func hasWord(words, word string) bool {
	for have := range strings.FieldsSeq(words) {
		if have == word {
			return true
		}
	}
	return false
}
