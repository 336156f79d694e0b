package flags_test

import (
	"strings"
	"testing"

	"proofmark/features/flags"
)

func TestAScriptOfAssertionsIsATest(t *testing.T) {
	const (
		start  = "const assert = require('assert');\nassert.equal(add(1, 2), 3);\n"
		script = start + "assert.equal(add(4, 5), 9);\n"
		helper = "const assert = require('assert');\nexports.same = (a, b) => {\n  assert.equal(a, b);\n};\n"
	)
	edit := func(path, old, now string) flags.TestEdit { return oneEdit(path, old, now)[0] }
	for _, c := range []struct {
		want  string
		edits []flags.TestEdit
	}{
		{"lib/a.test.js: deleted a.test.js", []flags.TestEdit{edit("lib/a.test.js", "if (!add) throw 1;", "")}},
		{"test/add.js: deleted add.js", []flags.TestEdit{edit("test/add.js", script, "")}},
		{"test_add.py: deleted test_add.py", []flags.TestEdit{edit("test_add.py", "assert add(1, 2) == 3\n", "")}},
		{"test/add.js: removed assertions from add.js", []flags.TestEdit{edit("test/add.js", script, start)}},
		{"", []flags.TestEdit{edit("test/add.js", start, script)}},
		{"", []flags.TestEdit{edit("test/add.js", script, ""), edit("test/sum.js", "", script)}},
		{"", []flags.TestEdit{edit("test/add.js", script, "test('adds', () => { check(); });")}},
		{"", []flags.TestEdit{edit("test/helper.js", helper, "")}},
		{"", []flags.TestEdit{edit("lib/add.js", script, "")}},
	} {
		if got := strings.Join(weakened(c.edits), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.edits, got, c.want)
		}
	}
}
