package elixir

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

func TestSummaries(t *testing.T) {
	for line, want := range map[string]protocol.TestCounts{
		"2 doctests, 1 property, 3 tests, 1 failure": {Passed: 5, Failed: 1},
		"5 tests, 0 failures, 2 excluded, 1 skipped": {Passed: 2, Skipped: 3},
		"0 tests, 0 failures (4 excluded)":           {Skipped: 4},
		"3 tests, 0 failures, 3 invalid":             {Failed: 3},
		"Result: 4 passed (1 doctest, 3 tests)":      {Passed: 4},
		"Result: 4/6 passed (4/6 tests), 1 skipped":  {Passed: 4, Failed: 2, Skipped: 1},
		"Result: 1 passed, 2 invalid, 3 excluded":    {Passed: 1, Failed: 2, Skipped: 3},
		"Result: 0 tests, 2 excluded":                {Skipped: 2},
	} {
		if got, ok := summary(line); !ok || got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

func TestExcludedTestsCountAlikeInsideAndOutsideTheTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(0, 9999)
		passed, failed, excluded := count.Draw(t, "passed"), count.Draw(t, "failed"), count.Draw(t, "excluded")
		want := protocol.TestCounts{Passed: passed, Failed: failed, Skipped: excluded}
		for _, line := range []string{
			fmt.Sprintf("%d tests, %d failures, %d excluded", passed+failed+excluded, failed, excluded),
			fmt.Sprintf("%d tests, %d failures (%d excluded)", passed+failed, failed, excluded),
		} {
			if got, _ := summary(line); got != want {
				t.Fatalf("%s: got %+v", line, got)
			}
		}
	})
}
