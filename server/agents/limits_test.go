package agents_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAnExitCodeFarBackInCodexsTranscriptIsUnknown(t *testing.T) {
	for since, want := range map[int]bool{3 << 20: true, 4 << 20: false} {
		transcript := file(t, filepath.Join(t.TempDir(), "rollout.jsonl"),
			string(sample(t, "codex/transcript.exit1", nil)), strings.Repeat("x", since))
		if _, known := read(t, "codex/PostToolUse.exit1",
			map[string]any{"transcript_path": transcript}).Tool.ExitCode(); known != want {
			t.Errorf("%d bytes back: known is %v", since, known)
		}
	}
}

func TestTokensAreSummedFromTheLast64MiB(t *testing.T) {
	answer := func(id string) string {
		return `{"type":"assistant","timestamp":"2020-01-01T00:00:00Z","message":{"id":"` + id +
			`","usage":{"output_tokens":5}}}`
	}
	transcript := file(t, filepath.Join(t.TempDir(), "claude.jsonl"), answer("far"), strings.Repeat("x", 64<<20),
		answer("near"))
	if got := read(t, "claude/Stop",
		map[string]any{"transcript_path": transcript}).Usage(time.Time{}); got.OutputTokens != 5 {
		t.Errorf("%+v", got)
	}
}
