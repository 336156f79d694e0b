package dart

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
		{"dart test", tests{{Name: "adds (1+1)"}, {Name: "pays"}}, `dart test '--name=^(?:adds \(1\+1\)|pays)$'`},
		{"flutter test", tests{{Path: "app/test/a_test.dart"}}, "flutter test ./test/a_test.dart"},
		{"dart test test/unit", tests{{Path: "app/test/a_test.dart"}}, ""},
		{"dart test", tests{{Name: "cart (setUpAll)"}}, ""},
		{"dart analyze", tests{{Name: "pays"}}, ""},
	} {
		got, ok := only(nil, protocol.Check{Command: c.command, Cwd: "app"}, c.tests)
		if ok != (c.want != "") || ok && got.Command != c.want {
			t.Errorf("%s with %v: got %s (%v), want %s", c.command, c.tests, got.Command, ok, c.want)
		}
	}
}
