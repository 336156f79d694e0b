package depfile

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestInputsSurviveEscapingAndNotCutting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 500 {
		var want []string
		text := pick("a.o:", `C:\out\a.o:`)
		for range 1 + random.IntN(5) {
			name := pick("src/", `C:\src\`, "") + "x" + pick(" ", "#", "$", "é", ":y") + ".h"
			want = append(want, name)
			escaped := strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(name)
			text += pick(" ", " \\\n ", " \\\r\n  ") + escaped
		}
		if got := Inputs(text + pick("\n", "\r\n", "\n\nother.o: other.c\n")); !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, want %q", text, got, want)
		}
		if cut := text[:random.IntN(len(text))]; Inputs(cut) != nil {
			t.Fatalf("%q is cut off, yet gave %q", cut, Inputs(cut))
		}
	}
}

func FuzzInputs(f *testing.F) {
	f.Add("a.o: a\\ b.c \\\n c.h\n")
	f.Fuzz(func(t *testing.T, text string) {
		if slices.Contains(Inputs(text), "") {
			t.Fatal("an input has no name")
		}
	})
}

func TestAFileOverTheLimitIsNotRead(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.d")
	if err := errors.Join(os.WriteFile(file, []byte("a: b\n"), 0o600), os.Truncate(file, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if Text(file) != "" {
		t.Error("it was read")
	}
}
