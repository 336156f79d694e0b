package node

import "testing"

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
		if got := runsNoTest("a.test.js", text); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
