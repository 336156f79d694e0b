package probe

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnAnchorFollowsItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := rapid.SliceOfN(rapid.SampledFrom([]string{"", "}", "return a;", "return b;", "if (a) {", "a += 1;"}),
			1, 20).Draw(t, "source")
		number := rapid.IntRange(1, len(source)).Draw(t, "line")
		code := anchor(splitLines(strings.Join(source, "\n")), number)
		if code == "" {
			return
		}
		above := rapid.SliceOf(rapid.SampledFrom([]string{"", "import x"})).Draw(t, "above")
		moved := strings.Join(slices.Concat(above, source), "\r\n\t")
		if found, err := locate(splitLines(moved), code); err != nil || found != number+len(above) {
			t.Fatalf("%q is found at %d, %v", code, found, err)
		}
	})
}

func TestAnAnchorSurvivesAnEditButIsNeverGuessed(t *testing.T) {
	const source = `function net() {
  const sum = price * count;
  return sum;
}
function gross() {
  const sum = price * count * tax;
  return sum;
}`
	for _, tc := range []struct {
		line     int
		from, to string
		want     int
	}{
		{7, "function net", "// Money.\nfunction net", 8},
		{3, "price * count;", "price + count;", 3},
		{6, "* tax", "/ tax", 6},
		{2, `const sum = price * count;
  return sum;
}
function gross() {
  const sum = price * count * tax;`, "throw gone", 0},
	} {
		found, err := locate(splitLines(strings.Replace(source, tc.from, tc.to, 1)),
			anchor(splitLines(source), tc.line))
		if found != tc.want || (err != nil) != (tc.want == 0) {
			t.Errorf("%+v: line %d, %v", tc, found, err)
		}
	}
	if _, err := locate(splitLines(source), "return sum"); err == nil ||
		!strings.Contains(err.Error(), "lines 3 and 7") {
		t.Errorf("got %v", err)
	}
}
