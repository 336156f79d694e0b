package blame

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// In these tests a version's id is its lines, with spaces between them.
func text(id string) []byte {
	if id == "" {
		return nil
	}
	return []byte(strings.ReplaceAll(id, " ", "\n") + "\n")
}

func load(id string) ([]byte, error) { return text(id), nil }

func describe(regions []Region) string {
	var parts []string
	for _, r := range regions {
		parts = append(parts, fmt.Sprintf("%s %d-%d +%v -%v", r.Turn, r.Start, r.End, r.Written, r.Deleted))
	}
	return strings.Join(parts, "; ")
}

func TestRegions(t *testing.T) {
	for _, tc := range []struct {
		name, merged, now string
		edits             []Edit
		want              string
	}{
		{"an untouched file has none", "a b", "a b c", nil, ""},
		{"a new file is all one turn's", "", "a b", []Edit{{"1", "", "a b"}}, "1 1-2 +[1 2] -[]"},
		{"a later turn takes the lines that it rewrites", "", "a X c",
			[]Edit{{"1", "", "a b c"}, {"2", "a b c", "a X c"}}, "1 1-1 +[1] -[]; 2 2-2 +[2] -[]; 1 3-3 +[3] -[]"},
		{"lines follow a person's edit between turns", "a b", "p a X b Y",
			[]Edit{{"1", "a b", "a X b"}, {"2", "p a X b", "p a X b Y"}}, "1 3-3 +[3] -[]; 2 5-5 +[5] -[]"},
		{"a line that a person retypes is nobody's", "a", "p a X mine", []Edit{{"1", "a", "a X Y"}}, "1 3-3 +[3] -[]"},
		{"a deletion marks the line below it", "a b c", "p a c", []Edit{{"1", "a b c", "a c"}}, "1 3-3 +[] -[3]"},
		{"a deletion at the end marks the last line", "a b", "a", []Edit{{"1", "a b", "a"}}, "1 1-1 +[] -[1]"},
		{"an emptied file is marked at its top", "a b", "", []Edit{{"1", "a b", ""}}, "1 1-1 +[] -[1]"},
		{"an undone deletion is gone", "a b c", "a b c", []Edit{{"1", "a b c", "a c"}}, ""},
		{"deleting what was never merged leaves nothing", "a c", "a c",
			[]Edit{{"1", "a c", "a b c"}, {"2", "a b c", "a c"}}, ""},
		{"merged lines retire", "a X", "a X Y", []Edit{{"1", "a", "a X"}, {"2", "a X", "a X Y"}}, "2 3-3 +[3] -[]"},
		{"a merged deletion retires", "a c", "a c", []Edit{{"1", "a b c", "a c"}}, ""},
		{"changes five lines apart are one region", "a b c d e f", "X a b c d e",
			[]Edit{{"1", "a b c d e f", "X a b c d e"}}, "1 1-6 +[1] -[6]"},
		{"changes six lines apart are two", "a b c d e f", "X a b c d e f Y",
			[]Edit{{"1", "a b c d e f", "X a b c d e f Y"}}, "1 1-1 +[1] -[]; 1 8-8 +[8] -[]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			regions, err := New(load).Regions(tc.edits, tc.merged, text(tc.now))
			if got := describe(regions); err != nil || got != tc.want {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestOnlyWhatIsNewIsLoaded(t *testing.T) {
	// Versions are loaded by several goroutines, in no fixed order.
	var mu sync.Mutex
	var loaded []string
	file := New(func(id string) ([]byte, error) {
		mu.Lock()
		defer mu.Unlock()
		loaded = append(loaded, id)
		slices.Sort(loaded)
		return load(id)
	})
	first, second := Edit{"1", "a", "a b"}, Edit{"2", "a b", "a b c"}
	for _, step := range []struct {
		edits []Edit
		now   string
		want  []string
	}{
		{[]Edit{first}, "a b", []string{"a", "a", "a b"}},
		{[]Edit{first}, "typed a b", nil},
		{[]Edit{first, second}, "a b c", []string{"a b c"}},
		{[]Edit{first, {"2", "a b", "a b c d"}}, "a b c d", []string{"a b c d"}},
	} {
		loaded = nil
		if _, err := file.Regions(step.edits, "a", text(step.now)); err != nil || !slices.Equal(loaded, step.want) {
			t.Errorf("for %q: loaded %q, %v; want %q", step.now, loaded, err, step.want)
		}
	}
}

func TestAFailedLoadIsReportedAndTriedAgain(t *testing.T) {
	gone := errors.New("gone")
	failure := gone
	file := New(func(id string) ([]byte, error) {
		if id == "a b c" {
			return text(id), failure
		}
		return load(id)
	})
	edits := []Edit{{"1", "a", "a b"}, {"2", "a b", "a b c"}}
	if _, err := file.Regions(edits, "a", text("a b c")); !errors.Is(err, gone) {
		t.Fatalf("error %v, want the loader's", err)
	}
	failure = nil
	regions, err := file.Regions(edits, "a", text("a b c"))
	if got, want := describe(regions), "1 2-2 +[2] -[]; 2 3-3 +[3] -[]"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// splice replaces a random stretch of a version with lines from newLine.
func splice(t *rapid.T, id string, newLine func() string) string {
	lines := strings.Fields(id)
	start := rapid.IntRange(0, len(lines)).Draw(t, "start")
	end := rapid.IntRange(start, min(start+3, len(lines))).Draw(t, "end")
	added := make([]string, rapid.IntRange(0, 4).Draw(t, "added"))
	for i := range added {
		added[i] = newLine()
	}
	return strings.Join(slices.Replace(lines, start, end, added...), " ")
}

// Each line here is unique and names its author, so the right answer is known.
func TestEveryLineGoesToItsAuthor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var edits []Edit
		now, merged, count := "", "", 0
		for step := range rapid.IntRange(1, 20).Draw(t, "steps") {
			author, before := rapid.SampledFrom([]string{"", fmt.Sprint(step), fmt.Sprint(step)}).Draw(t, "author"), now
			for range rapid.IntRange(1, 3).Draw(t, "splices") {
				now = splice(t, now, func() string { count++; return fmt.Sprint(author, ":", count) })
			}
			if author != "" {
				edits = append(edits, Edit{author, before, now})
			}
			if rapid.IntRange(0, 9).Draw(t, "publish") == 9 {
				merged = now
			}
		}
		buffer := strings.ReplaceAll(string(text(now)), "\n",
			rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
		regions, err := New(load).Regions(edits, merged, []byte(buffer))
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Fields(now)
		got, want := make([]string, len(lines)), make([]string, len(lines))
		for i, line := range lines {
			if !slices.Contains(strings.Fields(merged), line) {
				want[i], _, _ = strings.Cut(line, ":")
			}
		}
		for _, region := range regions {
			for _, line := range region.Written {
				got[line-1] = region.Turn
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("lines %q went to %q, want %q", lines, got, want)
		}
	})
}

func TestAWarmFileAnswersLikeANewOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var edits []Edit
		warm, now, merged := New(load), "", ""
		for step := range 30 {
			before := now
			now = splice(t, now, func() string { return rapid.SampledFrom([]string{"a", "b", "}"}).Draw(t, "line") })
			switch action := rapid.SampledFrom([]string{
				"turn", "turn", "grow", "type", "publish", "forget", "undo",
			}).Draw(t, "action"); {
			case action == "turn":
				edits = append(edits, Edit{fmt.Sprint(step), before, now})
			case action == "publish":
				merged = before
			case len(edits) == 0:
			case action == "grow":
				edits[len(edits)-1].New = now
			case action == "forget":
				edits = edits[1:]
			case action == "undo":
				edits = edits[:len(edits)-1]
			}
			got, _ := warm.Regions(edits, merged, text(now))
			want, _ := New(load).Regions(edits, merged, text(now))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatal(diff)
			}
			end := 1
			for _, region := range got {
				if region.Start < end || region.End < region.Start || region.End > max(1, len(strings.Fields(now))) {
					t.Fatalf("regions %s are out of order or outside %q", describe(got), now)
				}
				end = region.End
			}
		}
	})
}
