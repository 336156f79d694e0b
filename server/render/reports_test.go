package render

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

func TestReportsKeepTextAsTextAndFollowTheBadge(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"a", "\n", "\r", "::error ", "%0A", ",line=", "]]>", "<x>", "&", `"`, "\x00", "\x1b[31m", "\xff", "\uffff",
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + strings.Join(pieces.Draw(t, "text"), "")
		badge := rapid.SampledFrom([]protocol.Badge{
			protocol.Verified, protocol.Unverified, protocol.Failed, protocol.NotApplicable, "",
		}).Draw(t, "badge")
		red := badge != protocol.Verified && badge != protocol.NotApplicable
		r := protocol.Receipt{
			Badge: badge, Reason: text, Notes: []string{text},
			Flags: []protocol.Flag{{Kind: protocol.FlagFlaky, Detail: text}},
			Files: []protocol.FileResult{{Path: text, Badge: protocol.Unverified, Reason: text}},
			Checks: []protocol.CheckResult{
				{ID: text, Outcome: protocol.Outcome{Status: protocol.RunFailed, Excerpt: text}},
			},
		}
		commands := 4
		if badge == protocol.Failed {
			r.Checks[0].Fresh, r.Checks[0].Failures =
				true, []protocol.Failure{{Test: text, Path: text, Line: 3, Message: text}}
			commands++
		}

		var report junitSuite
		if err := xml.Unmarshal([]byte(JUnit(r)), &report); err != nil || (report.Failures+report.Errors > 0) != red ||
			len(report.Suites[0].Cases) != report.Tests {
			t.Fatalf("%v\n%s", err, JUnit(r))
		}
		lines := strings.FieldsFunc(GitHub(r), func(r rune) bool { return r == '\n' || r == '\r' })
		if len(lines) != commands || strings.HasPrefix(lines[0], "::error ") != red {
			t.Fatal(GitHub(r))
		}
		for _, line := range lines {
			head, _, _ := strings.Cut(line[2:], "::")
			if strings.Count(head, ",line=") != strings.Count(head, ",line=3") || strings.Contains(line, "\x1b") {
				t.Fatal(line)
			}
		}
	})
}

func TestLongReportsStayWithinGitHubsLimits(t *testing.T) {
	r := protocol.Receipt{Badge: protocol.Unverified}
	for i := range 5000 {
		r.Changed = append(r.Changed, fmt.Sprintf("file%d.go", i))
		r.Files = append(r.Files, protocol.FileResult{
			Path: r.Changed[i], Badge: protocol.Unverified, Reason: "nothing ran",
		})
	}
	if got := GitHub(r); strings.Count(got, "::warning ") != maxAnnotations || !strings.Contains(got, "4990 more") {
		t.Error(got)
	}
	if got := Summary(r); len(got) > maxSummaryBytes || !strings.Contains(got, "Unverified") ||
		!strings.Contains(got, "5000 changed files") {
		t.Errorf("%.500s", got)
	}
}
