package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/source"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// quillRunner is the test runner of the made-up language Quill. It loads main.ql and the tests, and
// only opens the other files.
const quillRunner = `#!/bin/sh
[ "$1" = exec ] && shift && exec "$@"
[ -z "$QUILL_LOG" ] || for file in *.ql *.qt; do echo "$file"; done >"$QUILL_LOG"
echo "quill: $(grep -c '^ *\(later \)\{0,1\}should ' MainProof.ql) held"
`

// quill is a toolchain that only this file knows.
func quill() toolchains.Toolchain {
	total := output.Pattern("quill: ", `^quill: (\d+) held$`)
	return toolchains.Toolchain{
		Language: language.Language{
			Files:  judge.Language{Name: "quill", Sources: ".ql", Data: ".qt", TestNames: "*Proof"},
			Syntax: []language.Syntax{{Endings: ".ql", Literals: source.Quoted(source.LineComment(";;"))}},
			Tests: func() *language.Tests {
				form := language.NewForm(`^(?:later )?should (?P<name>‹STRING›)`, `should`, language.IndentEnd)
				return &language.Tests{
					In: language.InTestFiles, Forms: []language.Form{form}, Skip: language.Pattern(`^later`),
					Assertions: "check",
				}
			},
		},
		Ecosystems: []discover.Ecosystem{{
			Name: "quill", Manifests: []string{"Inkwell"}, Sources: "*.ql", Languages: []string{"quill"},
			Launcher: shell.LaunchedBy("ink exec"),
			Folders: protocol.Folders{Installed: []protocol.InstalledFolder{{Name: "nibs",
				Beside: []string{"Inkwell"}}}},
			Find: func(_ *discover.Tree, dirs []string) (projects []discover.Project) {
				for _, dir := range dirs {
					check := discover.NewCheck(dir, "quill:test", protocol.KindTest, []string{"quill"}, "quill")
					projects = append(projects, discover.Project{Dir: dir, Checks: []protocol.Check{check}})
				}
				return projects
			},
		}},
		Runners: []toolchains.Runner{{Names: []string{"quill"}, Observed: true}},
		Dialect: output.Dialect{Formats: []output.Format{output.Lines(output.Ordinary, func() output.LineReader {
			return func(s *output.Stream, line string) bool {
				m := total.Match(line)
				if m != nil {
					s.Count("quill", protocol.TestCounts{Passed: output.Number(m[1])}, line)
				}
				return m != nil
			}
		})}},
		Observe: func(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
			log := filepath.Join(x.Scratch, "quill")
			x.Setenv("QUILL_LOG", log)
			return func(context.Context, toolchains.Ended) (r toolchains.Record) {
				if opened, err := os.ReadFile(log); err == nil {
					r.Runners, r.Languages, r.SeesOpens = []string{"quill"}, []string{"quill"}, true
					r.Loaded, r.Tested = []string{"main.ql"}, []string{"MainProof.ql"}
					r.Opened = strings.Fields(string(opened))
				}
				return r
			}, nil
		},
	}
}

func TestANewToolchainNeedsOnlyItsPlaceInTheList(t *testing.T) {
	rig.NeedsSh(t)
	const proofs = "should \"add\"\n  check 1\nshould \"carry\"\n  check 2\n"
	p := rig.New(t, map[string]string{
		"Inkwell": "", "main.ql": "1\n", "spare.ql": "1\n", "page.qt": "1\n", "MainProof.ql": proofs,
	})
	env, run := inProcess(t, p)
	env.Toolchains = append(env.Toolchains, quill())
	bin := t.TempDir()
	for _, name := range []string{"quill", "ink"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(quillRunner), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	run("checks list", "quill:test")

	p.Write("nibs/library/broad.ql", "1\n")
	run("status --json", `"reason": "no code changed"`)

	p.Write("main.ql", "2\n")
	p.Write("page.qt", "2\n")
	run("verify --json", `"badge": "verified"`)
	run("verify --json", `"passed": 2`)

	// Source that was only opened is not proven, unlike the template above.
	p.Write("spare.ql", "2\n")
	run("verify", "no test loads spare.ql")

	// The toolchain says nothing of a runner that leaves no record, and such a pass still proves nothing.
	p.Write(".proofmark/config.json",
		`{"verification": {"checks": [{"name": "quill:test", "command": "QUILL_LOG= quill"}]}}`)
	run("verify --trust", "quill left no record")
	p.Sh("rm -r .proofmark")

	p.Write("MainProof.ql", ";; should \"rest\"\nlater "+proofs)
	run("verify", `MainProof.ql: skipped "add"`)

	p.Write("MainProof.ql", strings.Replace(proofs, "  check 2\n", "", 1))
	run("verify", `MainProof.ql: removed assertions from "carry"`)

	if got := env.Toolchains.Launchers().Unwrap([]string{"ink", "exec", "quill"}); len(got) != 1 {
		t.Errorf("its launcher was not removed: %q", got)
	}
}
