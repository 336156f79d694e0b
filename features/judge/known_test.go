package judge

import (
	"testing"

	"proofmark/protocol"
)

func TestMessagesAreComparedWithoutPathsAndTimes(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"open /tmp/Test123/001/a: denied", "open /tmp/Test987/001/a: denied", true},
		{"cart_test.go:12: took 1.5s at 2025-01-02T03:04:05Z",
			"cart_test.go:19: took 0.25s at 2025-01-03T09:00:01Z", true},
		{"<Cart at 0x7f00aa10> on 127.0.0.1:40001", "<Cart at 0x7f00bb20> on 127.0.0.1:40977", true},
		{"got 5, want 7", "got 6, want 7", false},
		{"got 1/2/3", "got 1/2/4", false},
		{"got 5s, want 7s", "got 6s, want 7s", false},
	} {
		if got := sameMessage(c.a, c.b); got != c.same {
			t.Errorf("%q and %q: %v", c.a, c.b, got)
		}
	}
}

func TestWhichRunsCountAsPassesByKnownFailures(t *testing.T) {
	banner := protocol.Failure{Test: "banner", Path: "a.js", Message: "no"}
	run := func(rest protocol.Rest, passed int, failures ...protocol.Failure) protocol.Run {
		counts := &protocol.TestCounts{Passed: passed, Failed: len(failures)}
		return protocol.Run{
			Check: "test", Rest: rest,
			Outcome: protocol.Outcome{Status: protocol.RunFailed, Tests: counts, Failures: failures},
		}
	}
	for name, c := range map[string]struct {
		runs   []protocol.Run
		passes bool
	}{
		"only the known one": {[]protocol.Run{run(protocol.RestPassed, 1, banner)}, true},
		"another as well": {
			[]protocol.Run{run(protocol.RestPassed, 1, banner, protocol.Failure{Test: "adds"})}, false,
		},
		"in another way": {
			[]protocol.Run{
				run(protocol.RestPassed, 1, protocol.Failure{Test: "banner", Path: "a.js", Message: "crash"}),
			}, false,
		},
		"nothing passes":        {[]protocol.Run{run(protocol.RestPassed, 0, banner)}, false},
		"stopped at it":         {[]protocol.Run{run(protocol.RestCut, 1, banner)}, false},
		"after one that did so": {[]protocol.Run{run("", 1, banner), run(protocol.RestCut, 1, banner)}, false},
	} {
		got := AcceptKnown([]protocol.KnownFailure{Known("test", banner)}, c.runs)[0]
		if (got.Status == protocol.RunPassed) != c.passes || c.runs[0].Status != protocol.RunFailed ||
			c.runs[0].Failures[0].Age != "" {
			t.Errorf("%s: %s, from %+v", name, got.Status, c.runs[0])
		}
	}
}
