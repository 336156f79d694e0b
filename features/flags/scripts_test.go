package flags

import (
	"strings"
	"testing"
)

func TestAScriptOfAssertionsIsATest(t *testing.T) {
	const (
		start  = "const assert = require('assert');\nassert.equal(add(1, 2), 3);\n"
		script = start + "assert.equal(add(4, 5), 9);\n"
		helper = "const assert = require('assert');\nexports.same = (a, b) => {\n  assert.equal(a, b);\n};\n"
	)
	edit := func(path, old, now string) TestEdit { return TestEdit{path, []byte(old), []byte(now)} }
	for _, c := range []struct {
		want  string
		edits []TestEdit
	}{
		{"lib/a.test.js: deleted a.test.js", []TestEdit{edit("lib/a.test.js", "if (!add) throw 1;", "")}},
		{"test/add.js: deleted add.js", []TestEdit{edit("test/add.js", script, "")}},
		{"test_add.py: deleted test_add.py", []TestEdit{edit("test_add.py", "assert add(1, 2) == 3\n", "")}},
		{"test/add.js: removed assertions from add.js", []TestEdit{edit("test/add.js", script, start)}},
		{"", []TestEdit{edit("test/add.js", start, script)}},
		{"", []TestEdit{edit("test/add.js", script, ""), edit("test/sum.js", "", script)}},
		{"", []TestEdit{edit("test/add.js", script, "test('adds', () => { check(); });")}},
		{"", []TestEdit{edit("test/helper.js", helper, "")}},
		{"", []TestEdit{edit("lib/add.js", script, "")}},
	} {
		if got := strings.Join(weakened(c.edits), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.edits, got, c.want)
		}
	}
}

func TestRunsNoTest(t *testing.T) {
	const uvu = "import { suite, test } from 'uvu';\nconst sums = suite('sums');\n"
	for text, want := range map[string]bool{
		"test.skip('a', () => {});":                                   true,
		"describe.skip('all', () => { it('a', () => {}); });":         true,
		"xit('a', () => {});\nit('b', () => {});":                     false,
		"assert.ok(add(1, 2));":                                       false,
		uvu + "sums.skip('a', () => {});\nsums.run();":                true,
		uvu + "test.skip('a', () => {});\nsums('b', f);\nsums.run();": false,
		uvu + "sums('a', () => {});\n// sums.run();":                  true,
		uvu + "test('a', () => {});\ntest.run();":                     false,
	} {
		if got := RunsNoTest("a.test.js", []byte(text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
