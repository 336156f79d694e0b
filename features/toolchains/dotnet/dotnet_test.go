package dotnet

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
		{
			"dotnet test", tests{{Name: "Shop.Cart.Adds(a: 1)"}, {Name: "Shop.Cart.Adds(a: 2)"}, {Name: "Pays (3)"}},
			"dotnet test --filter 'FullyQualifiedName~Shop.Cart.Adds|FullyQualifiedName~Pays'",
		},
		{"dotnet test", tests{{Name: "a title of its own"}}, ""},
		{"dotnet test", tests{{Path: "app/CartTests.cs"}}, ""},
		{"dotnet test --filter Unit", tests{{Name: "Pays"}}, ""},
		{"dotnet build", tests{{Name: "Pays"}}, ""},
	} {
		got, ok := only(nil, protocol.Check{Command: c.command, Cwd: "app"}, c.tests)
		if ok != (c.want != "") || ok && got.Command != c.want {
			t.Errorf("%s with %v: got %s (%v), want %s", c.command, c.tests, got.Command, ok, c.want)
		}
	}
}
