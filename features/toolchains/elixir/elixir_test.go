package elixir

import (
	"testing"

	"proofmark/protocol"
)

func TestOnly(t *testing.T) {
	type tests = []protocol.TestResult
	for _, c := range []struct {
		command string
		tests   tests
		want    string // empty if the check cannot pick them
	}{
		{"mix test", tests{{Name: "test adds (1) (Shop.CartTest)"}}, "mix test --only 'test:test adds (1)'"},
		{"mix test", tests{{Path: "app/test/a_test.exs"}}, "mix test ./test/a_test.exs"},
		{"mix test --include=slow", tests{{Name: "test adds (CartTest)"}}, ""},
		{"mix test test/unit", tests{{Name: "test adds (CartTest)"}}, ""},
		{"mix test", tests{{Name: "test adds (CartTest)"}, {Name: "SetupTest"}}, ""},
		{"mix compile", tests{{Name: "test adds (CartTest)"}}, ""},
	} {
		got, ok := only(nil, protocol.Check{Command: c.command, Cwd: "app"}, c.tests)
		if ok != (c.want != "") || ok && got.Command != c.want {
			t.Errorf("%s with %v: got %s (%v), want %s", c.command, c.tests, got.Command, ok, c.want)
		}
	}
}
