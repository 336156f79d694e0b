package toolchains

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func TestOnWindowsADiscoveredCheckRunsAsItsWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune(`aé '"\/%$&|*=`))), 0, 3).Draw(t, "args")
		words := append([]string{".venv/Scripts/python.exe"}, args...)
		check := discover.NewCheck(".", "test", protocol.KindTest, nil, words...)
		if got := argv(check, "windows"); got != nil {
			t.Fatalf("a configured line is for cmd.exe, but was split into %q", got)
		}
		check.Ecosystem = "python"
		if got := argv(check, "windows"); !slices.Equal(got, words) || argv(check, "linux") != nil {
			t.Fatalf("%s runs as %q", check.Command, got)
		}
	})
}
