package render

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proofmark/protocol"
)

// reportOf puts a text in every place where a report holds somebody's.
func reportOf(text string) protocol.Report {
	step := protocol.Evidence{
		Tool: text, Summary: text, Frame: "f", Screenshot: "unpainted.png",
		Errors: []protocol.ObservedError{{Text: text}},
	}
	failed := protocol.Outcome{
		Status: protocol.RunFailed, Excerpt: text,
		Failures: []protocol.Failure{{Test: text, Path: text, Message: text}},
	}
	return protocol.Report{
		Receipt: protocol.Receipt{
			Badge: protocol.Failed, Reason: text, Prompt: text, Notes: []string{text},
			Flags:  []protocol.Flag{{Detail: text}},
			Files:  []protocol.FileResult{{Path: text, Reason: text, Badge: protocol.Failed}},
			Checks: []protocol.CheckResult{{ID: text, Command: text, Fresh: true, Outcome: failed}},
			Cycles: []protocol.CycleResult{{Name: text, Reason: text, Steps: []protocol.Evidence{step}}},
			Lines:  &protocol.Lines{Changed: 1, Unexecuted: []protocol.Span{{Path: text, Start: 1, End: 1}}},
		},
		Diffs: []protocol.FileDiff{
			{Path: text, Old: text + "\n", New: text + "!\n",
				Hunks: []protocol.Hunk{{OldStart: 1, OldLines: 1, NewStart: 1, NewLines: 1}}},
		},
		Frames: map[string][]byte{"f": []byte("jpeg")},
		Hide:   strings.NewReplacer("made-up-secret", "${param:password}").Replace,
	}
}

func TestTextStaysTextInAPageAndSecretsStayOut(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>`)
	want := tags.FindAllString(HTML(reportOf("plain")), -1)
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{
			"<script>", "</pre>", `"`, "'", "<!--", "&lt;", "%s", "%!d", "made-up-secret", " onload=x ",
		})
		page := HTML(reportOf("a" + strings.Join(rapid.SliceOfN(pieces, 1, 30).Draw(t, "text"), "")))
		if !slices.Equal(tags.FindAllString(page, -1), want) || strings.Contains(page, "made-up") {
			t.Fatal(page)
		}
	})
}

func TestAPageHoldsTheMarkedDiffAndTheRecording(t *testing.T) {
	page := HTML(reportOf("plain"))
	for _, want := range []string{
		"✗ Failed", `○</span> <td class=dim>1<td>+plain!`, "<td>-plain<", "data:image/jpeg;base64,anBlZw==",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is missing from:\n%s", want, page)
		}
	}
	if strings.Contains(page, "unpainted") {
		t.Error("the page names a screenshot")
	}
}
