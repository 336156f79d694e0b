package render

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"proofmark/protocol"
)

func TestEveryReasonHasWordsOfItsOwn(t *testing.T) {
	files, _ := filepath.Glob("../../protocol/*.go")
	seen := map[string]bool{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`ReasonCode = "(.*?)"`).FindAllStringSubmatch(string(source), -1) {
			reason := protocol.Reason{
				Code: protocol.ReasonCode(match[1]), Detail: "detail", Names: []string{"name"},
				Parts: []protocol.Reason{{Code: protocol.ReasonOff}},
			}
			if Reason(reason) == "" || seen[match[1]] {
				t.Errorf("%s has no words, or is declared twice", match[1])
			}
			seen[match[1]] = true
		}
	}
	if len(seen) == 0 {
		t.Fatal("found no codes")
	}
}
