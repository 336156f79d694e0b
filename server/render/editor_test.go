package render

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAdviceForAnEditorNamesAButton(t *testing.T) {
	for text, want := range map[string]string{
		"nothing ran; run `proofmark verify --lines`":        "nothing ran; use Verify",
		"one Verify (`proofmark verify`) makes it automatic": "one Verify makes it automatic",
		"add one with `proofmark checks add`, or `make`":     "add one with Edit Checks, or `make`",
		"an open `proofmark verify":                          "an open `proofmark verify",
	} {
		if got := ForEditor(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNoReasonSendsAnEditorsUserToTheShell(t *testing.T) {
	files, _ := filepath.Glob("reason*.go")
	if len(files) < 2 {
		t.Fatal("the reasons have moved")
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(source)) {
			if strings.Contains(ForEditor(line), "`proofmark ") {
				t.Errorf("%s: no editor command stands in for the one in %s", file, line)
			}
		}
	}
}
