package cmake

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"proofmark/protocol"
)

const (
	ninjaManifest = "build my$ a.o: C_COMPILER__t_ ../my$ a.c || order\n" +
		"build t: C_EXECUTABLE_LINKER__t_ my$ a.o | lib.a\n"
	ninjaDeps = "my a.o: #deps 2, deps mtime 1 (VALID)\n    ../my a.c\n    ../a.h\n\n" +
		"old.o: #deps 1, deps mtime 1 (VALID)\n    ../old.c\n"
)

func ninjaBuild(manifest, deps string) build {
	b := build{dir: filepath.FromSlash("/p/build"), objects: map[string][]string{}, programs: map[string][]string{}}
	b.readNinja(manifest, deps)
	return b
}

func TestNinjaLeavesOutObjectsOfEarlierConfigurations(t *testing.T) {
	b := ninjaBuild(ninjaManifest, ninjaDeps)
	object := b.abs("my a.o")
	if !reflect.DeepEqual(b.objects, map[string][]string{object[0]: b.abs("../my a.c", "../a.h")}) ||
		!slices.Equal(b.programs[b.abs("t")[0]], object) {
		t.Errorf("got %+v", b)
	}
}

func FuzzBuildFiles(f *testing.F) {
	f.Add(ninjaManifest, ninjaDeps)
	f.Add("set(X\n  \"a\"\n  )\n", "1/1 Test: a\nCommand: \"/a\"\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		_, nameless := ninjaBuild(first, second).objects[""]
		if nameless || len(list(first, "X")) > len(first) || len(readCommands(second)) > len(second) {
			t.Fatal("it found what is not there")
		}
	})
}

func TestOnly(t *testing.T) {
	check := protocol.Check{Command: "ctest --test-dir build"}
	got, ok := only(nil, check, []protocol.TestResult{{Name: "Cart.Adds"}, {Name: "pay"}})
	if !ok || got.Argv[4] != `^(Cart\.Adds|pay)$` {
		t.Errorf("got %q, %v", got.Argv, ok)
	}
	if _, ok := only(nil, check, []protocol.TestResult{{Path: "cart_test.c"}}); ok {
		t.Error("it picked a file")
	}
}
