package guidance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/protocol"
)

const (
	ours   = ".proofmark/VERIFICATION.md"
	theirs = ".ironbee/VERIFICATION.md"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func project(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	return root
}

func settings(message string) protocol.ContextSettings {
	return protocol.ContextSettings{Enable: true, MaxBytes: 65536, Message: message}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func texts(g protocol.Guidance) []string {
	var all []string
	for _, d := range g.Documents {
		all = append(all, d.Text)
	}
	return all
}

func TestDocumentsRunFromTheRootDownOnceEach(t *testing.T) {
	root := project(t, map[string]string{
		ours: "root\n", theirs: "root", "pay/" + theirs: "older", "pay/" + ours: "newer", "pay/card/" + ours: "card",
		"web/" + ours: "web", "other/" + ours: "other", "pay/a.go": "",
	})
	g := For(root, []string{"web/gone/x.js", "pay/card/b.go", "pay/a.go", "./pay/a.go", "other/" + ours, "../x", "/x"},
		settings("Mind the log."))
	equal(t, texts(g), []string{"root", "older", "newer", "web", "card"})
	equal(t, g.Changed, []string{"pay/a.go", "pay/card/b.go", "web/gone/x.js"})
	equal(t, g.Notes, []string(nil))
	equal(t, Text(For(root, []string{"web"}, settings("Mind the log.")), 0),
		"# Verification guidance\n\nMind the log.\n\n"+
			"## Changed files\n\n- `web`\n\n## From `"+ours+"`\n\nroot\n\n## From `web/"+ours+"`\n\nweb\n")
}

func TestPathsBeyondTheFirstHundredAreCountedAndStillBringGuidance(t *testing.T) {
	changed := []string{"z/last.go"}
	for i := range 120 {
		changed = append(changed, fmt.Sprintf("a/%d.go", i))
	}
	g := For(project(t, map[string]string{"z/" + ours: "z"}), changed, settings(""))
	equal(t, []any{len(g.Changed), g.More, texts(g), strings.Contains(Text(g, 0), "+21 more")},
		[]any{100, 21, []string{"z"}, true})
}

func TestTheMessageComesWithNoChangeAndIsNotCapped(t *testing.T) {
	root := project(t, map[string]string{ours: "root", "list.md": "from a file\n"})
	outside := filepath.Join(project(t, map[string]string{"mine.md": "mine"}), "mine.md")
	must(t, os.Symlink(outside, filepath.Join(root, "link.md")))
	for message, want := range map[string]string{
		"inline": "inline", "\x1b[2Jplain": "plain", "file:list.md": "from a file", "file:missing.md": "",
		"file:" + outside: "mine", "file:link.md": "",
	} {
		g := For(root, nil, protocol.ContextSettings{Enable: true, MaxBytes: 1, Message: message})
		equal(t, []any{g.Message, len(g.Documents), len(g.Notes) > 0}, []any{want, 0, message == "file:link.md"})
	}
	equal(t, Text(For(root, []string{"a.go"}, protocol.ContextSettings{Message: "switched off"}), 0), "")
}

func TestOverTheCapTheRootGoesFirst(t *testing.T) {
	root := project(t, map[string]string{
		ours: "r", "a/" + ours: "aaaaaa", "a/b/" + ours: "bbbbbb", "a/b/c/" + ours: strings.Repeat("c", 11),
	})
	g := For(root, []string{"a/b/c/x"}, protocol.ContextSettings{Enable: true, MaxBytes: 10})
	equal(t, []any{texts(g), g.Dropped}, []any{[]string{"bbbbbb"}, []string{ours, "a/" + ours, "a/b/c/" + ours}})
}

func TestUnusableFilesAreSkippedWithANote(t *testing.T) {
	root := project(t, map[string]string{
		"huge/" + ours: strings.Repeat("a", maxFileBytes+1), "binary/" + ours: "\x89PNG\x00", "pipe/.proofmark/x": "",
		"out/.proofmark/x": "",
		"in/.proofmark/x":  "", "shared.md": "shared", "folder/x": "",
	})
	outside := project(t, map[string]string{"VERIFICATION.md": "private"})
	must(t, os.Symlink(filepath.Join(outside, "VERIFICATION.md"), filepath.Join(root, "out", ours)))
	must(t, os.Symlink(outside, filepath.Join(root, "folder", ".ironbee")))
	must(t, os.Symlink(filepath.Join(root, "shared.md"), filepath.Join(root, "in", ours)))
	must(t, exec.Command("mkfifo", filepath.Join(root, "pipe", ours)).Run())
	g := For(root, []string{"huge/a", "binary/a", "pipe/a", "out/a", "in/a", "folder/a"}, settings(""))
	equal(t, texts(g), []string{"shared"})
	equal(t, g.Notes, []string{
		"pipe/" + ours + " was skipped: it is not a regular file",
		"out/" + ours + " was skipped: it leads out of the workspace; put a copy inside",
		"huge/" + ours + " was skipped: it is larger than 256 KiB; split it between the folders that it is about",
		"folder/" + theirs + " was skipped: it leads out of the workspace; put a copy inside",
		"binary/" + ours + " was skipped: it is binary; save it as UTF-8 text",
	})
}

func TestFilesAreReadHoweverTheyWereSaved(t *testing.T) {
	for _, saved := range []string{
		"\ufeffa\r\nb\r\n", "a\rb", "\xff\xfea\x00\n\x00b\x00", "\xfe\xff\x00a\x00\n\x00b", "a\x1b\nb",
		"\x1b[32ma\x1b[0m\nb",
	} {
		equal(t, texts(For(project(t, map[string]string{ours: saved}), []string{"x"}, settings(""))), []string{"a\nb"})
	}
}

func TestAPathStaysText(t *testing.T) {
	equal(t, bullets([]string{"a`b", "c\n# d"}, 0), "\n- `` a`b ``\n- `\"c\\n# d\"`")
}

func TestTextDropsTheGeneralFirstAndNamesIt(t *testing.T) {
	g := protocol.Guidance{Message: "always", Changed: []string{"a/b/x"}, Documents: []protocol.GuidanceDocument{
		{Path: ours, Text: strings.Repeat("r", 300)}, {Path: "a/" + ours, Text: strings.Repeat("a", 300)},
		{Path: "a/b/" + ours, Text: strings.Repeat("b", 3000)},
	}}
	equal(t, Text(g, 600), "# Verification guidance\n\nalways\n\n## Changed files\n\n- `a/b/x`\n\n## From `a/"+ours+
		"`\n\n"+strings.Repeat("a", 300)+
		"\n\n## Guidance that did not fit\n\nRead these files too:\n\n- `a/b/"+ours+"`\n- `"+ours+"`\n")
}

func TestTextAlwaysFitsAndKeepsAMessageThatCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := protocol.Guidance{Message: strings.Repeat("é", rapid.IntRange(0, 400).Draw(t, "message"))}
		for i := range rapid.IntRange(0, 100).Draw(t, "paths") {
			g.Changed = append(g.Changed, fmt.Sprintf("src/%d.go", i))
		}
		for i, size := range rapid.SliceOfN(rapid.IntRange(1, 2000), 0, 8).Draw(t, "sizes") {
			g.Documents = append(g.Documents, protocol.GuidanceDocument{
				Path: fmt.Sprintf("d%d/%s", i, ours), Text: strings.Repeat("x", size),
			})
		}
		limit := rapid.IntRange(1, 4000).Draw(t, "limit")
		text := Text(g, limit)
		if len(text) > limit || !utf8.ValidString(text) ||
			len(g.Message) <= limit && !strings.Contains(text, g.Message) {
			t.Fatalf("%d bytes for a limit of %d: %q", len(text), limit, text)
		}
		for _, d := range g.Documents {
			if limit > len(g.Message)+500 && !strings.Contains(text, d.Path) {
				t.Fatalf("%s is neither given nor named", d.Path)
			}
		}
	})
}
