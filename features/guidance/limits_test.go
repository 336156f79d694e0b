package guidance

import (
	"fmt"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestOnlyTenSkippedFilesAreNoted(t *testing.T) {
	files := map[string]string{}
	var changed []string
	for i := range 11 {
		files[fmt.Sprintf("d%d/%s", i, ours)], changed = "\x00", append(changed, fmt.Sprintf("d%d/a.go", i))
	}
	equal(t, len(For(project(t, files), changed, settings("")).Notes), 10)
}

func TestTheLastTwentyDroppedDocumentsAreNamed(t *testing.T) {
	var g protocol.Guidance
	for i := range 22 {
		g.Dropped = append(g.Dropped, fmt.Sprint("d", i))
	}
	if text := Text(g, 0); !strings.Contains(text, "too:\n\n- `d2`\n") ||
		!strings.HasSuffix(text, "- `d21`\n- +2 more\n") {
		t.Error(text)
	}
}

func TestAMessageOverTheClientsLimitIsCutAndSaysSo(t *testing.T) {
	text := Text(protocol.Guidance{Message: strings.Repeat("word ", 1000)}, 600)
	if len(text) > 600 || !strings.Contains(text, "word word") || !strings.Contains(text, "proofmark guidance") {
		t.Error(text)
	}
}
