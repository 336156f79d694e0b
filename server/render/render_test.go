package render

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

func hostileReceipt(t *rapid.T) protocol.Receipt {
	text := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.SampledFrom([]string{
			"\x1b[2J", "\n✓ Verified", "\r", "\u202e", "\u009b", "é", "x", "\xff",
		}).Draw(t, "piece")
		return strings.Repeat(piece, rapid.IntRange(1, 3000).Draw(t, "times"))
	})
	r := protocol.Receipt{
		Session: "s", Turn: 1, Prompt: text.Draw(t, "prompt"), Badge: protocol.Failed, Reason: text.Draw(t, "reason"),
		Files: []protocol.FileResult{{Path: text.Draw(t, "path"), Badge: protocol.Failed}},
		Flags: []protocol.Flag{{Kind: protocol.FlagFlaky, Detail: text.Draw(t, "flag")}},
		Notes: []string{text.Draw(t, "note")},
	}
	for range rapid.IntRange(1, 8).Draw(t, "checks") {
		r.Checks = append(r.Checks,
			protocol.CheckResult{ID: text.Draw(t, "id"), Command: text.Draw(t, "command"), Fresh: true,
				Outcome: protocol.Outcome{Status: protocol.RunFailed, Excerpt: text.Draw(t, "excerpt")}})
	}
	return r
}

func checkPlain(t *rapid.T, text string) {
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e' }
	if !utf8.ValidString(text) || strings.ContainsFunc(text, control) || strings.Contains(text, "\n✓ Verified") {
		t.Fatalf("not plain text: %.300q", text)
	}
}

func TestOthersTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := hostileReceipt(t)
		text := Terminal{}.Receipt(r)
		checkPlain(t, text)
		checkPlain(t, ForAgentUI(protocol.Reply{Receipts: []protocol.Receipt{r}, Detail: protocol.DetailDetailed}))
		if lines := strings.Split(strings.TrimSpace(text), "\n"); !strings.HasPrefix(lines[len(lines)-1], "✗ Failed") {
			t.Fatalf("the last line is %.80q", lines[len(lines)-1])
		}
	})
}

func TestASendBackFitsAndKeepsItsNextStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		back := protocol.SendBack{Receipt: hostileReceipt(t), Attempt: 1, Of: 3}
		for _, check := range back.Receipt.Checks {
			back.Gaps = append(back.Gaps, protocol.Gap{Kind: protocol.GapFailed, Check: check.ID, Detail: check.ID})
		}
		text := SendBack(back)
		checkPlain(t, text)
		if len(text) > MaxSendBack || !strings.HasPrefix(text, "Proofmark:") ||
			!strings.HasSuffix(text, "the user asked for.") {
			t.Fatalf("%d bytes: %s", len(text), text)
		}
	})
}

func TestTheAgentsInterfaceShowsTheChosenDetail(t *testing.T) {
	r := protocol.Receipt{
		Turn: 3, Badge: protocol.Verified, Changed: []string{"a.go"}, DurationMs: 4200,
		Usage: protocol.Usage{InputTokens: 10, OutputTokens: 5, CostUSD: 0.25},
		Checks: []protocol.CheckResult{
			{
				ID: "go:test", Fresh: true, Outcome: protocol.Outcome{
					Status: protocol.RunPassed, DurationMs: 812, Tests: &protocol.TestCounts{Passed: 41},
				},
			},
		},
	}
	idle := protocol.Receipt{Turn: 4, Badge: protocol.NotApplicable, Reason: "no code changed"}
	for detail, want := range map[protocol.Detail]string{
		protocol.DetailQuiet:   "Proofmark: ✓ Verified · turn 3 · 41 tests",
		protocol.DetailCompact: "Proofmark: ✓ Verified · turn 3 · 41 tests · 1 file · 4.2 s · $0.25\n  changed: a.go",
		protocol.DetailDetailed: "Proofmark: ✓ Verified · turn 3 · 41 tests · 1 file · 4.2 s · $0.25 · 10 tokens in, " +
			"5 out\n  changed: a.go\n" +
			"  ✓ go:test: 41 passed · 812 ms\nProofmark: – N/A · turn 4 · 0 files\n  no code changed",
	} {
		if got := ForAgentUI(protocol.Reply{Receipts: []protocol.Receipt{r, idle}, Detail: detail}); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", detail, got, want)
		}
	}
}

func TestAScenarioIsNotCountedAsATest(t *testing.T) {
	result := func(kind protocol.Kind, passed, failed int) protocol.CheckResult {
		return protocol.CheckResult{
			Kind: kind, Fresh: true,
			Outcome: protocol.Outcome{Tests: &protocol.TestCounts{Passed: passed, Failed: failed}},
		}
	}
	cycles := []protocol.CycleResult{{Name: "terminal", Status: protocol.CyclePassed}}
	for want, r := range map[string]protocol.Receipt{
		"✓ Verified · 1 test · terminal": {
			Badge: protocol.Verified, Cycles: cycles,
			Checks: []protocol.CheckResult{result(protocol.KindTest, 1, 0), result(protocol.KindScenario, 1, 0)},
		},
		"✓ Verified · terminal": {
			Badge: protocol.Verified, Cycles: cycles,
			Checks: []protocol.CheckResult{result(protocol.KindScenario, 3, 0)},
		},
		"✗ Failed · 2 failed tests · 1 failed scenario": {
			Badge: protocol.Failed, Checks: []protocol.CheckResult{
				result(protocol.KindTest, 1, 2), result(protocol.KindScenario, 3, 1),
			},
		},
	} {
		if got := Line(r, protocol.DetailQuiet); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestToolNamesLeaveAReasonWithTheirWholeBracket(t *testing.T) {
	for reason, want := range map[string]string{
		"a call (bedt_http) failed (exit 1)":                           "a call failed (exit 1)",
		"no call (bedt_http does not count: a (process 8) is old) ran": "no call ran",
		"no (b (c) d) e (f":                                            "no (b (c) d) e (f",
	} {
		if got := forPeople(reason); got != want {
			t.Errorf("%q became %q", reason, got)
		}
	}
}
