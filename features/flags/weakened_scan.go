package flags

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"proofmark/features/charset"
	"proofmark/features/language"
)

// declaredTest is a test as its source shows it.
type declaredTest struct {
	path, name string
	syntax     *language.Tests
	// suite names the classes, groups and tests around it.
	suite string
	// body is its code as tokens between single spaces, without comments.
	body string
	// values are the numbers and words that it works with, and assertions counts its own and its subtests'.
	values     []string
	assertions int
	// skips counts the skip marks that bear on it. A count, because a test that
	// skips on one system can come to skip on all.
	skips   int
	focused bool
	// parent is the test that a subtest is in, and twin is the same test on the
	// other side of the change.
	parent, twin *declaredTest
}

// testBlock is a declaration: a test, a group of tests, or a helper.
type testBlock struct {
	name string
	// start includes the attributes, and body is where the code after the name begins.
	start, body, end int
	test             *declaredTest
	outer            *testBlock
	skips            int
	focused          bool
}

// testSyntaxOf returns nil for a file in which no runner would look for tests.
func testSyntaxOf(languages language.Set, file string, content []byte) *language.Tests {
	if syntax := languages.TestsOf(file); syntax != nil && syntax.In(file, languages.IsTest(file), string(content)) {
		return syntax
	}
	return nil
}

// declaredTests finds a file's tests. It reads patterns and brackets, not a
// grammar, so that a file that does not compile can be read too.
func declaredTests(languages language.Set, path string, content []byte) []*declaredTest {
	if len(content) == 0 {
		return nil
	}
	content = charset.Decode(content)
	syntax := testSyntaxOf(languages, path, content)
	if syntax == nil {
		return nil
	}
	text, code := languages.SyntaxOf(path).Literals.Mask(string(content))
	file := &testBlock{end: len(code) + 1}
	blocks := blocksOf(syntax, path, text, code, file)
	innermost := func(at int) *testBlock {
		i, _ := slices.BinarySearchFunc(blocks, at+1, func(b *testBlock, at int) int { return b.start - at })
		if i == 0 {
			return file
		}
		block := blocks[i-1]
		for at >= block.end {
			block = block.outer
		}
		return block
	}
	for _, at := range syntax.Skip.FindAllStringIndex(code, -1) {
		innermost(at[1]-1).skips++
	}
	if syntax.Focus != nil {
		for _, at := range syntax.Focus.FindAllStringIndex(code, -1) {
			innermost(at[1] - 1).focused = true
		}
	}
	if syntax.FileSkip != nil && syntax.FileSkip.Match(content) {
		file.skips++
	}

	skippingHelpers := map[string]int{}
	for _, block := range blocks {
		if block.test == nil && block.skips > 0 {
			skippingHelpers[block.name] = block.skips
		}
	}
	var tests []*declaredTest
	for _, block := range blocks {
		if test := block.test; test != nil {
			tokens := codeTokens(text[block.body:block.end])
			test.body = strings.Join(tokens, " ")
			test.values = values(text[block.body:block.end], code[block.body:block.end])
			test.assertions = assertions(syntax, code[block.body:block.end])
			for i := 1; i < len(tokens); i++ {
				if tokens[i] == "(" {
					test.skips += skippingHelpers[tokens[i-1]]
				}
			}
			block.inherit()
			tests = append(tests, test)
		}
	}
	return tests
}

// inherit gives a block's test the marks and names of all that encloses it.
func (b *testBlock) inherit() {
	test := b.test
	for around := b; around != nil; around = around.outer {
		test.skips += around.skips
		test.focused = test.focused || around.focused
		if around != b {
			test.suite += around.name + "\n"
			test.parent = cmp.Or(test.parent, around.test)
		}
	}
}

// maxTestDepth bounds the nesting that a file with unclosed brackets appears to have.
const maxTestDepth = 16

// blocksOf returns the declarations in order, each linked to the one around it.
func blocksOf(syntax *language.Tests, path, text, code string, file *testBlock) []*testBlock {
	closers := bracketClosers(code)
	var blocks []*testBlock
	for _, form := range syntax.Forms {
		for _, at := range form.Pattern.FindAllStringSubmatchIndex(code, -1) {
			group := 2 * form.Pattern.SubexpIndex("name")
			block := &testBlock{name: text[at[group]:at[group+1]], start: at[0], body: at[group+1]}
			block.name = strings.Join(strings.Fields(block.name), " ")
			block.end = min(max(endOf(form.End, code, closers, at[group]), at[1]), len(code))
			if form.IsTest != nil && form.IsTest.MatchString(code[at[0]:at[1]]) {
				block.test = &declaredTest{path: path, name: block.name, syntax: syntax}
			} else if strings.HasPrefix(strings.ToLower(block.name), "setup") {
				continue // its skips bear on the whole class
			}
			blocks = append(blocks, block)
		}
	}
	slices.SortStableFunc(blocks, func(a, b *testBlock) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	open := []*testBlock{file}
	return slices.DeleteFunc(blocks, func(block *testBlock) bool {
		for open[len(open)-1].end <= block.start {
			open = open[:len(open)-1]
		}
		if len(open) > maxTestDepth {
			return true
		}
		block.outer = open[len(open)-1]
		open = append(open, block)
		return false
	})
}

// codeTokens splits code into words and single marks, so that layout and the
// style of quotes make no difference.
func codeTokens(code string) []string {
	var tokens []string
	word := -1
	for i, r := range code + " " {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			if word < 0 {
				word = i
			}
			continue
		}
		if word >= 0 {
			tokens, word = append(tokens, code[word:i]), -1
		}
		if !unicode.IsSpace(r) && !strings.ContainsRune("\"'`,;", r) {
			tokens = append(tokens, string(r))
		}
	}
	return tokens
}
