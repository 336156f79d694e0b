package flags_test

import (
	"fmt"
	"strings"
	"testing"

	"proofmark/features/flags"
)

func TestAClaimBeyondTheLimitsIsNotRead(t *testing.T) {
	const claim, line = "All tests pass.", "Edited a file. "
	for _, c := range []struct {
		name, message string
		want          bool
	}{
		{"the 400th line from the end", claim + strings.Repeat("\n"+line, 399), true},
		{"the 401st", claim + strings.Repeat("\n"+line, 400), false},
		{"within a line's first 4 KiB", strings.Repeat(line, 270) + claim, true},
		{"after them", strings.Repeat(line, 275) + claim, false},
	} {
		if _, got := flags.ClaimsSuccess(c.message); got != c.want {
			t.Errorf("%s: found is %v", c.name, got)
		}
	}
}

func TestTooManyEditedRenamesCountAsDeleted(t *testing.T) {
	file := func(tests int, name, last string) []byte {
		var text strings.Builder
		for i := range tests {
			fmt.Fprintf(&text, `def test_%s_%d():
    cart%[2]d = load(items%[2]d, tax%[2]d, rate%[2]d)
    assert total(cart%[2]d, money%[2]d) == price%[2]d + %s
`, name, i, last)
		}
		return []byte(text.String())
	}
	for tests, flagged := range map[int]bool{200: false, 201: true} {
		if got := weakened([]flags.TestEdit{
			{Path: "test_a.py", Old: file(tests, "old", "999"), New: file(tests, "new", "b")},
		}); (got != nil) != flagged {
			t.Errorf("%d tests: %q", tests, got)
		}
	}
}
