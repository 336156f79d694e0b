package discover_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

var update = flag.Bool("update", false, "rewrite the expected results")

// sample is a project in a txtar file. Files under disk/ are ignored ones, and
// the last file is the expected result.
type sample struct {
	path        string
	archive     *txtar.Archive
	files, disk fstest.MapFS
}

func samples(t testing.TB) []sample {
	paths, _ := filepath.Glob("testdata/*.txtar")
	inToolchains, _ := filepath.Glob("../*/testdata/discover/*.txtar")
	if paths = append(paths, inToolchains...); len(paths) == 0 {
		t.Fatal("no samples")
	}
	var all []sample
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		s := sample{path, archive, fstest.MapFS{}, fstest.MapFS{}}
		for _, file := range archive.Files[:len(archive.Files)-1] {
			if name, ignored := strings.CutPrefix(file.Name, "disk/"); ignored {
				s.disk[name] = &fstest.MapFile{Data: file.Data}
			} else {
				s.files[name] = &fstest.MapFile{Data: file.Data}
			}
		}
		all = append(all, s)
	}
	return all
}

func describe(result discover.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, check := range result.Checks {
		fmt.Fprintf(&text, "%s (%s) %s", check.ID, check.Kind, check.Command)
		for _, part := range []struct {
			name   string
			values []string
		}{
			{"covers", check.Scope.Dirs}, {"except", check.Scope.Except}, {"uses", check.DependsOn},
			{"after", check.After},
			{"same as", strings.Fields(check.SameAs)}, {"part of", strings.Fields(check.PartOf)},
			{"env", slices.Sorted(maps.Keys(check.Env))},
		} {
			if len(part.values) > 0 && !slices.Equal(part.values, []string{check.Cwd}) {
				fmt.Fprintf(&text, " | %s %s", part.name, strings.Join(part.values, " "))
			}
		}
		if check.NoTests {
			text.WriteString(" | no tests")
		}
		text.WriteString("\n")
	}
	for _, warning := range result.Warnings {
		// The cause in brackets is a library's wording.
		file, _, _ := strings.Cut(warning, " (")
		fmt.Fprintf(&text, "warning: %s\n", file)
	}
	return text.String()
}

func TestSampleProjects(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			got, want := describe(discover.Find(builtin.All().Ecosystems(), s.files, s.disk)),
				&s.archive.Files[len(s.archive.Files)-1].Data
			if *update {
				*want = []byte(got)
				if err := os.WriteFile(s.path, txtar.Format(s.archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(*want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEncodingMakesNoDifference(t *testing.T) {
	for name, recode := range map[string]func([]byte) []byte{
		"byte-order mark": func(data []byte) []byte { return append([]byte("\uFEFF"), data...) },
		"CRLF":            func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) },
		"invalid UTF-8": func(data []byte) []byte {
			return []byte(strings.NewReplacer("<project>", "<project><!-- \xe9 -->", "[package]", "# \xe9\n[package]",
				`{"scripts"`, "{\"author\": \"\xe9\", \"scripts\"", "module ex", "// \xe9\nmodule ex", "[project]",
				"# \xe9\n[project]").Replace(string(data)))
		},
		"UTF-16": func(data []byte) []byte {
			data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
			return data
		},
	} {
		for _, s := range samples(t) {
			recoded := fstest.MapFS{}
			for file, content := range s.files {
				recoded[file] = &fstest.MapFile{Data: recode(content.Data)}
			}
			want, _ := discover.Find(builtin.All().Ecosystems(), s.files, s.disk)
			got, _ := discover.Find(builtin.All().Ecosystems(), recoded, s.disk)
			if diff := cmp.Diff(want.Checks, got.Checks); diff != "" {
				t.Errorf("%s with %s: %s", s.path, name, diff)
			}
		}
	}
}

func TestAWarningNamesTheLine(t *testing.T) {
	result, _ := discover.Find(builtin.All().Ecosystems(),
		fstest.MapFS{"package.json": {Data: []byte("{\n,}")}, "Cargo.toml": {Data: []byte("\n= 1")}}, fstest.MapFS{})
	if got := strings.Join(result.Warnings, "\n"); strings.Count(got, "(line 2: ") != 2 {
		t.Error(got)
	}
}

func TestLimits(t *testing.T) {
	deep := strings.Repeat("d/", 8)
	result, err := discover.Find(builtin.All().Ecosystems(), fstest.MapFS{
		"package.json":    {Data: bytes.Repeat([]byte(" "), 4<<20+1)},
		deep + "go.mod":   {Data: []byte("module found")},
		deep + "d/go.mod": {Data: []byte("module lost")},
	}, fstest.MapFS{})
	if err != nil || len(result.Checks) != 3 || result.Checks[0].Cwd+"/" != deep {
		t.Errorf("got %s", describe(result, err))
	}
	want := []string{"package.json cannot be read (it is over 4 MiB): fix it to get its checks"}
	if !slices.Equal(result.Warnings, want) {
		t.Errorf("warnings are %q", result.Warnings)
	}
}

func TestAChangeThatUpsetsNoInputLeavesTheResult(t *testing.T) {
	all := samples(t)
	var names, contents []string
	for _, s := range all {
		for _, file := range s.archive.Files {
			names, contents = append(names, filepath.Base(file.Name)), append(contents, string(file.Data))
		}
	}
	names = append(names, "x.go", "x.rs", "x.ts", "dist/x.js", "tests/__init__.py", "src/test/A.java", "conftest.py")
	rapid.Check(t, func(t *rapid.T) {
		s := all[rapid.IntRange(0, len(all)-1).Draw(t, "sample")]
		before, _ := discover.Find(builtin.All().Ecosystems(), s.files, s.disk)
		want := describe(before, nil)
		for range 10 {
			files := maps.Clone(s.files)
			change := protocol.Change{Path: rapid.SampledFrom(slices.Sorted(maps.Keys(files))).Draw(t, "file")}
			if rapid.Bool().Draw(t, "beside it") {
				change.Path = filepath.ToSlash(filepath.Join(filepath.Dir(change.Path),
					rapid.SampledFrom(names).Draw(t, "name")))
			}
			if files[change.Path] != nil {
				change.Old.Blob = "old"
			}
			if delete(files, change.Path); change.Old.Blob == "" || rapid.Bool().Draw(t, "write") {
				files[change.Path], change.New.Blob = &fstest.MapFile{Data: []byte(rapid.SampledFrom(contents).Draw(t,
					"content"))}, "new"
			}
			if got := describe(discover.Find(builtin.All().Ecosystems(), files, s.disk)); got != want &&
				!before.Inputs.InvalidatedBy(builtin.All().Ecosystems(), change, files) {
				t.Fatalf("%+v went unnoticed: %s", change, cmp.Diff(want, got))
			}
		}
	})
}

func FuzzManifests(f *testing.F) {
	for _, s := range samples(f) {
		for _, file := range s.files {
			f.Add(file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		files := fstest.MapFS{}
		for _, name := range []string{"go.mod", "go.work", "package.json", "pnpm-workspace.yaml", "deno.json",
			"pyproject.toml", "mix.exs", "pubspec.yaml",
			"Cargo.toml", "pom.xml", "settings.gradle", "a.sln", "a.csproj", "Makefile", "justfile",
			"mise.toml", "Taskfile.yml", "nx.json", "project.json", "tsconfig.base.json", "tox.ini", "noxfile.py"} {
			files[name], files["sub/"+name] = &fstest.MapFile{Data: data}, &fstest.MapFile{Data: data}
		}
		result, err := discover.Find(builtin.All().Ecosystems(), files, files)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for _, check := range result.Checks {
			if seen[check.ID] || check.Command == "" {
				t.Fatalf("%s is empty or listed twice", check.ID)
			}
			seen[check.ID] = true
		}
	})
}
