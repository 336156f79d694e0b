package checks

import (
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestLinesInTheSpellingsOfWindows(t *testing.T) {
	checks := shellChecks(t)
	// A question mark stands for OnlyIfPassed.
	for line, want := range map[string]string{
		`cd api && source .venv/Scripts/activate && pytest`:  "api/python:pytest?",
		`cd api && .venv\Scripts\Activate.ps1 && pytest`:     "api/python:pytest?",
		`cd .\api && & ".venv\Scripts\python.exe" -m pytest`: "api/python:pytest?",
		`& 'C:\Program Files\Go\bin\go.exe' test .\...`:      "go:test?",
		`go test ./... 2>&1`:                                 "go:test",
		`cd api; pytest`:                                     "api/python:pytest",
		// In Git Bash these cd commands fail, and pytest runs somewhere else.
		`cd .\api; pytest`:         "",
		`Set-Location api; pytest`: "",
		`go test .\... & echo`:     "",
		`go test .\cart`:           "",
	} {
		call := recognise(builtin.All(), checks, "/ws", "/ws", line, true)
		got := strings.Join(ids(call.Checks), " ")
		if call.OnlyIfPassed {
			got += "?"
		}
		if got != want {
			t.Errorf("%s: got %q (%s), want %q", line, got, call.Note, want)
		}
	}
	for dir, want := range map[string]string{"/c/my repo": "c:/my repo", "/d": "d:/", "c/repo": "c/repo",
		"/tmp/x": "/tmp/x", "/./x": "/./x"} {
		if got := fromGitBash(dir); got != want {
			t.Errorf("%s is read as %s", dir, got)
		}
	}
}

func TestCtestIsToldTheConfigurationWhereThereAreSeveral(t *testing.T) {
	for marker, want := range map[string]string{"Makefile": "", "ALL_BUILD.vcxproj": " -C Debug",
		"build-Debug.ninja": " -C Debug"} {
		checks := tree{"CMakeLists.txt": "", "build/CMakeCache.txt": "", "build/CTestTestfile.cmake": "", "build/" +
			marker: ""}.checks(t)
		if test := byID(t, checks, "cmake:test"); test.Kind != protocol.KindTest ||
			test.Command != "ctest --test-dir build"+want {
			t.Errorf("with %s: %s", marker, test.Command)
		}
	}
}
