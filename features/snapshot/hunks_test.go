package snapshot

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
)

// randomCode is made of functions that begin and end alike, which is what leaves a diff a choice.
func randomCode(random *rand.Rand, lines int) (code []string) {
	for len(code) < lines {
		n := random.IntN(1 + lines*lines)
		code = append(code, [][]string{
			{fmt.Sprintf("func f%d() {", n), "\tif bad {", "\t\treturn err", "\t}", "\treturn nil", "}", ""},
			{"// A comment.", fmt.Sprintf("func g%d() {", n), fmt.Sprintf("\tcall(%d)", n), "}"},
			{"\tif bad {", "\t\treturn err", "\t}"}, {""}, {"}"}, {"  "}, {fmt.Sprint("  x = ", n)},
			strings.Fields(strings.Repeat(fmt.Sprint("new", random.Int(), " "), 9)),
		}[random.IntN(8)]...)
	}
	return code
}

// signs spells hunks out as a diff with all its context does: a space, a minus or a plus for each line.
func signs(hunks []protocol.Hunk, oldLines int) string {
	text, next := "", 1
	for _, h := range hunks {
		text += strings.Repeat(" ", h.OldStart-next) + strings.Repeat("-", h.OldLines) + strings.Repeat("+", h.NewLines)
		next = h.OldStart + h.OldLines
	}
	return text + strings.Repeat(" ", oldLines+1-next)
}

func TestHunksAreThoseOfGitDiff(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	versions := map[string][2]string{}
	check(os.Mkdir(filepath.Join(dir, "old"), 0o755))
	check(os.Mkdir(filepath.Join(dir, "new"), 0o755))
	for i := range 1500 {
		before := randomCode(random, 1+random.IntN(120))
		after := slices.Clone(before)
		for range 1 + random.IntN(6) {
			at, from := random.IntN(len(after)+1), random.IntN(len(before))
			added := [][]string{
				nil, randomCode(random, random.IntN(30)), before[from:min(len(before), from+random.IntN(9))],
			}[random.IntN(3)]
			after = slices.Replace(after, at, min(len(after), at+random.IntN(2)*random.IntN(12)), added...)
		}
		name, pair := fmt.Sprint(i), [2]string{strings.Join(before, "\n") + "\n", strings.Join(after, "\n") + "\n"}
		if pair[0] != pair[1] {
			versions[name] = pair
			check(os.WriteFile(filepath.Join(dir, "old", name), []byte(pair[0]), 0o644))
			check(os.WriteFile(filepath.Join(dir, "new", name), []byte(pair[1]), 0o644))
		}
	}
	cmd := exec.Command("git", "diff", "--no-index", "--no-renames", "--unified=9999", "old", "new")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, _ := cmd.Output() // It exits with 1 when the files differ.
	diffs := strings.Split(string(out), "diff --git a/old/")[1:]
	if len(diffs) != len(versions) {
		t.Fatalf("git compared %d of %d files", len(diffs), len(versions))
	}
	for _, diff := range diffs {
		name, _, _ := strings.Cut(diff, " ")
		_, body, _ := strings.Cut(diff, " @@\n")
		want, pair := "", versions[name]
		for line := range strings.Lines(body) {
			want += line[:1]
		}
		if got := signs(Hunks([]byte(pair[0]), []byte(pair[1])), strings.Count(pair[0], "\n")); got != want {
			t.Fatalf("got  %q\nwant %q for\n%s", got, want, body)
		}
	}
}

func TestHunksOfAShuffledFileStillLeadToIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, sizes := range [][2]int{{6000, 6000}, {6000, 40}, {40, 6000}} {
		var lines [2][]string
		for i, size := range sizes {
			for range size {
				lines[i] = append(lines[i], fmt.Sprintln(random.IntN(30)))
			}
		}
		rebuilt := slices.Clone(lines[0])
		for _, h := range slices.Backward(Hunks([]byte(strings.Join(lines[0], "")),
			[]byte(strings.Join(lines[1], "")))) {
			rebuilt = slices.Replace(rebuilt, h.OldStart-1, h.OldStart-1+h.OldLines,
				lines[1][h.NewStart-1:][:h.NewLines]...)
		}
		if !slices.Equal(rebuilt, lines[1]) {
			t.Errorf("the hunks from %d lines to %d lead elsewhere", sizes[0], sizes[1])
		}
	}
}

func TestAByteOrderMarkIsNoChange(t *testing.T) {
	if got := Hunks([]byte("\ufeffa\nb\n"), []byte("a\nb\n")); got != nil {
		t.Errorf("got %+v", got)
	}
}

func TestTheEndsThatVersionsShareAreSplitAsIfReadAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	text := func(pieces int) (text string) {
		for range random.IntN(pieces + 1) {
			text += []string{"\n", "\r\n", "a", "}\n", strings.Repeat("b", 90), byteOrderMark}[random.IntN(6)]
		}
		return text
	}
	skipped := 0
	for range 5000 {
		start, end := text(60), text(60)
		before, after := []byte(start+text(3)+end), []byte(start+text(3)+end)
		a := newSide(before)
		b, head, tail := a.changedTo(after)
		if want := newSide(after); !slices.Equal(b.starts, want.starts) || head+tail > min(a.len(), b.len()) {
			t.Fatalf("%q to %q: lines start at %v, not %v; head %d, tail %d",
				before, after, b.starts, want.starts, head, tail)
		}
		if !bytes.Equal(a.text[:a.starts[head]], b.text[:b.starts[head]]) ||
			!bytes.Equal(a.text[a.starts[a.len()-tail]:], b.text[b.starts[b.len()-tail]:]) {
			t.Fatalf("%q and %q do not share a head of %d lines and a tail of %d", before, after, head, tail)
		}
		skipped += min(head, tail)
	}
	if skipped == 0 {
		t.Error("no pair had both a head and a tail")
	}
}
