package sourcemap

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/protocol"
)

func workspaceWith(t *testing.T, files map[string]string) *Workspace {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return NewWorkspace(root)
}

func mapOf(name, text, mappings string) []byte {
	data, _ := json.Marshal(map[string]any{
		"version": 3, "sources": []string{name}, "sourcesContent": []string{text}, "mappings": mappings,
	})
	return data
}

func encode(numbers ...int) string {
	var out []byte
	for _, n := range numbers {
		if n <<= 1; n < 0 {
			n = -n | 1
		}
		for ; n > 31; n >>= 5 {
			out = append(out, base64Digits[n&31|32])
		}
		out = append(out, base64Digits[n])
	}
	return string(out)
}

func TestPositionsSurviveEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[Position]Position{}
		var groups []string
		var last Position
		for line := range rapid.IntRange(1, 5).Draw(t, "lines") {
			var segments []string
			column := 0
			for _, step := range rapid.SliceOfN(rapid.IntRange(1, 5000), 0, 5).Draw(t, "steps") {
				to := Position{rapid.IntRange(0, 1<<20).Draw(t, "line"), rapid.IntRange(0, 999).Draw(t, "column")}
				segments = append(segments, encode(step, 0, to.Line-last.Line, to.Column-last.Column))
				column, last = column+step, to
				want[Position{line + 1, column}] = Position{to.Line + 1, to.Column}
			}
			groups = append(groups, strings.Join(segments, ","))
		}
		m, err := parse(mapOf("a.ts", "", strings.Join(groups, ";")))
		if err != nil {
			t.Fatal(err)
		}
		m.Sources[0].Path = "a.ts"
		for from, to := range want {
			if _, got, _ := m.Original(from); got != to {
				t.Fatalf("%v maps to %v, want %v", from, got, to)
			}
			back := m.Generated("a.ts", to.Line)
			if len(back) == 0 || want[back[0]].Line != to.Line {
				t.Fatalf("line %d maps back to %v", to.Line, back)
			}
		}
	})
}

func TestSourceNamesLeadToWorkspaceFiles(t *testing.T) {
	const text = "let a\n"
	w := workspaceWith(t, map[string]string{
		"web/src/a.ts": text, "other/a.ts": text, "x/twin.ts": text, "y/twin.ts": text,
		"node_modules/p/b.ts": text, "crlf.ts": "let a\r\n", "edited.ts": "let b\n",
	})
	slashed := "/" + strings.TrimPrefix(filepath.ToSlash(w.root), "/")
	for _, c := range []struct{ script, name, want string }{
		{"http://h/main.js", "webpack://shop/./src/a.ts?1f2e", "web/src/a.ts"},
		{"http://h/main.js", "turbopack:///[project]/web/src/a.ts", "web/src/a.ts"},
		{"http://h/src/a.ts?t=1", "a.ts", "web/src/a.ts"},
		{"http://h/assets/main.js", "../../src/a.ts", "web/src/a.ts"},
		{"http://h/@fs" + slashed + "/other/a.ts", "a.ts", "other/a.ts"},
		{"http://h/main.js", "file://" + slashed + "/other/a.ts", "other/a.ts"},
		{"file://" + slashed + "/web/dist/a.js", "../src/a.ts", "web/src/a.ts"},
		{"http://h/main.js", "crlf.ts", "crlf.ts"},
		{"http://h/main.js", "edited.ts", ""},
		{"http://h/main.js", "twin.ts", ""},
		{"http://h/main.js", "node_modules/p/b.ts", ""},
	} {
		inline := "x\n//# sourceMappingURL=data:application/json;base64," +
			base64.StdEncoding.EncodeToString(mapOf(c.name, text, "AAAA"))
		m, err := w.Load(Script{URL: c.script, Text: inline})
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Sources[0]; got.Current != (c.want != "") || got.Current && got.Path != c.want {
			t.Errorf("%s in %s: got %+v, want %q", c.name, c.script, got, c.want)
		}
	}
}

func TestIndexMapWithoutTextIsCurrentUntilTheSourceIsEdited(t *testing.T) {
	w := workspaceWith(t,
		map[string]string{"src/a.ts": "a()\n", "dist/a.js": "", "dist/maps/a.map": `{"version":3,"sections":[
		{"offset":{"line":2,"column":4},` +
			`"map":{"version":3,"sourceRoot":"../../src","sources":["a.ts"],"mappings":"AAAA"}}]}`})
	for _, age := range []time.Duration{time.Hour, -time.Hour} {
		if err := os.Chtimes(filepath.Join(w.root, "src/a.ts"), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		m, err := w.Load(Script{URL: filepath.Join(w.root, "dist/a.js"), MapURL: "maps/a.map"})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]Position{{3, 4}}, m.Generated("src/a.ts", 1)); diff != "" {
			t.Error(diff)
		}
		if m.Sources[0].Current != (age > 0) {
			t.Errorf("a source %v older than its script: Current = %v", age, m.Sources[0].Current)
		}
	}
}

func TestCoverageOfAPlainScript(t *testing.T) {
	const text = `// 😀😀😀😀
function used() {
  return 1
}
/* a
   b */
export function unused() {
  return 2
}
used()
`
	span := func(from, to string, count int) []Range {
		return []Range{{width(text[:strings.Index(text, from)]), width(text[:strings.Index(text, to)+len(to)]), count}}
	}
	functions := []Function{
		{[]Range{{0, width(text), 1}}, true},
		{span("function used", "1\n}", 1), true},
		{span("function unused", "2\n}", 0), false},
	}
	w := workspaceWith(t, map[string]string{"public/app.js": text})
	check := func(loaded string, want []protocol.FileCoverage) {
		t.Helper()
		got, err := w.Coverage(Script{URL: "http://h/app.js?v=2", Text: loaded}, functions)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	check(text, []protocol.FileCoverage{{Path: "public/app.js", Hit: []int{2, 3, 10}, Missed: []int{7, 8}}})
	check(strings.Replace(text, "1", "3", 1), nil)
	functions[1].IsBlockCoverage = false
	check(text, []protocol.FileCoverage{{Path: "public/app.js", Hit: []int{10}, Missed: []int{7, 8}}})
}

func TestDamagedMapsAreRefused(t *testing.T) {
	for want, data := range map[string][]byte{
		"not a source map":    []byte("<html>"),
		"only 3":              []byte(`{"version":2}`),
		"cut short":           mapOf("a", "", "AAAg"),
		"outside its sources": mapOf("a", "", "ACAA"),
		"limit of 64 MiB":     make([]byte, MaxBytes+1),
	} {
		_, err := NewWorkspace(t.TempDir()).Load(Script{URL: "http://h/a.js", MapData: data})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.js") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(mapOf("a.ts", "a\nb", "AAAA,CACC;;E,AADAA"))
	f.Add([]byte(`{"version":3,"sections":[{"offset":{"line":1,"column":-1},"map":{"sources":["a"],` +
		`"mappings":"AAAA"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parse(data)
		if err != nil {
			return
		}
		for i := range m.Sources {
			m.Sources[i].Current = m.Sources[i].text != nil
		}
		for _, mark := range m.marks([]int{0, 10}) {
			if mark.line < 1 || mark.offset < 0 {
				t.Fatalf("impossible mark %+v", mark)
			}
		}
	})
}
