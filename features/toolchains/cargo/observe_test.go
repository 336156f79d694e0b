package cargo

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

func TestACopiedProgramHasTheInputsOfItsOwnBuild(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "deps"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"my-app": "new", "deps/my_app-1": "old", "deps/my_app-2": "new",
		"deps/my_app-1.d": "x: app/main.rs app/old.rs\n", "deps/my_app-2.d": "x: app/main.rs\n",
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u := unit{Manifest: filepath.Join(root, "app", "Cargo.toml"), Filenames: []string{filepath.Join(root, "my-app")}}
	u.Target.Name, u.Target.Root = "my-app", filepath.Join(root, "app", "main.rs")
	if got := u.readInputs(); !slices.Equal(got, []string{u.Target.Root}) {
		t.Errorf("got %q", got)
	}
}

func TestAPassWithNoWholeAnswerProvesNothing(t *testing.T) {
	x := &toolchains.Execution{}
	x.Check.Command = "cargo test"
	passed := toolchains.Ended{Outcome: protocol.Outcome{Status: protocol.RunPassed}}
	for _, answer := range []string{"", `{"reason":"compiler-artifact","manifest_path":"Cargo.toml"}` + "\n{\"rea"} {
		records := []toolchains.Record{record(x, []string{answer}, passed)}
		toolchains.Set{Toolchain()}.RequireRecords(x, passed.Outcome, records)
		if records[0].Missing == "" {
			t.Errorf("%q gave %+v", answer, records[0])
		}
	}
}

func TestOnly(t *testing.T) {
	for want, test := range map[string]protocol.TestResult{
		"cargo test --no-fail-fast -- --exact tests::adds": {Name: "tests::adds", Path: "src/lib.rs"},
		"cargo test --no-fail-fast --test cart":            {Path: "tests/cart.rs"},
		"":                                                 {Name: "src/lib.rs - total (line 3)"},
	} {
		got, ok := only(nil, protocol.Check{Command: "cargo test"}, []protocol.TestResult{test})
		if ok != (want != "") || ok && got.Command != want {
			t.Errorf("%+v: got %q, %v", test, got.Command, ok)
		}
	}
}
