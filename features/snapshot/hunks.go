package snapshot

import (
	"bytes"
	"math/bits"
	"slices"

	"proofmark/protocol"
)

// Hunks returns the runs of lines in which two versions of a file differ: those
// that `git diff` shows by default. Asking git would cost a process for each
// keystroke, so a property test holds the two together. Where hundreds of lines
// have moved, both settle for a longer diff, and not always the same one.
//
// CRLF and LF are the same, as is a last line with and without its newline, and
// a first one with and without a byte order mark.
func Hunks(before, after []byte) []protocol.Hunk {
	if bytes.Equal(before, after) {
		return nil
	}
	a := newSide(before)
	b, head, tail := a.changedTo(after)
	shorter := min(a.len(), b.len())
	for head < shorter && bytes.Equal(a.line(head), b.line(head)) {
		head++
	}
	tail = min(tail, shorter-head)
	for head+tail < shorter && bytes.Equal(a.line(a.len()-1-tail), b.line(b.len()-1-tail)) {
		tail++
	}
	markChanges(a, b, head, tail)
	a.slideRuns(b)
	b.slideRuns(a)

	var hunks []protocol.Hunk
	for i, j := 0, 0; i < a.len() || j < b.len(); i, j = i+1, j+1 {
		same := unchanged(a.changed[i:], b.changed[j:])
		i, j = i+same, j+same
		if endA, endB := a.runEnd(i), b.runEnd(j); endA > i || endB > j {
			hunks = append(hunks, protocol.Hunk{
				OldStart: i + 1, OldLines: endA - i, NewStart: j + 1, NewLines: endB - j,
			})
			i, j = endA, endB
		}
	}
	return hunks
}

// side is one version of a file, and which of its lines the other lacks.
type side struct {
	text []byte
	// starts holds where each line begins, and then where the text ends.
	starts  []int32
	changed []bool
}

const byteOrderMark = "\ufeff"

func newSide(text []byte) side {
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	starts := appendEnds(make([]int32, 1, bytes.Count(text, []byte("\n"))+2), text)
	return side{text, starts, make([]bool, len(starts)-1)}
}

// appendEnds adds where each line of a text ends. The text begins at the last of starts.
func appendEnds(starts []int32, text []byte) []int32 {
	end := starts[len(starts)-1]
	for line := range bytes.Lines(text) {
		end += int32(len(line))
		starts = append(starts, end)
	}
	return starts
}

// changedTo returns the side of another version. It does not look again for the line ends in the head and the
// tail: the lines with which both versions begin and end, byte for byte.
func (s side) changedTo(text []byte) (next side, head, tail int) {
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	head = bytes.Count(text[:commonPrefix(s.text, text)], []byte("\n"))
	from := s.starts[head]
	// A line is in the tail only if the newline before it is common too.
	first, _ := slices.BinarySearch(s.starts, int32(len(s.text)-commonSuffix(s.text[from:], text[from:])+1))
	tail = max(0, s.len()-first)
	grown := int32(len(text) - len(s.text))
	starts := append(make([]int32, 0, bytes.Count(text, []byte("\n"))+2), s.starts[:head+1]...)
	starts = appendEnds(starts, text[from:s.starts[s.len()-tail]+grown])
	for _, end := range s.starts[len(s.starts)-tail:] {
		starts = append(starts, end+grown)
	}
	return side{text, starts, make([]bool, len(starts)-1)}, head, tail
}

// block is how many bytes are compared at once. What two versions have in common is rounded down to it.
const block = 256

func commonPrefix(a, b []byte) (n int) {
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[len(a)-n-block:len(a)-n], b[len(b)-n-block:len(b)-n]) {
		n += block
	}
	return n
}

// unchanged counts the lines before the first change of either side.
func unchanged(a, b []bool) (n int) {
	for n < len(a) && n < len(b) && !a[n] && !b[n] {
		n++
	}
	return n
}

func (s side) len() int { return len(s.changed) }

func (s side) line(i int) []byte {
	start, end := s.starts[i], s.starts[i+1]
	if s.text[end-1] == '\n' {
		end--
	}
	if end > start && s.text[end-1] == '\r' {
		end--
	}
	return s.text[start:end]
}

// runEnd returns the first unchanged line from i on.
func (s side) runEnd(i int) int {
	for i < len(s.changed) && s.changed[i] {
		i++
	}
	return i
}

// markChanges compares what lies between the lines with which both sides begin and end.
func markChanges(a, b side, head, tail int) {
	// Equal lines get equal numbers, and counts says how often each side has a number.
	numbers := make(map[string]int, a.len()-head-tail)
	var middles, counts [2][]int
	shared := false
	for which, s := range [...]side{a, b} {
		// The keys share one copy of the text.
		first := s.starts[head]
		text := string(s.text[first:s.starts[s.len()-tail]])
		middles[which] = make([]int, 0, s.len()-head-tail)
		for i := head; i < s.len()-tail; i++ {
			line := text[s.starts[i]-first:][:len(s.line(i))]
			number, known := numbers[line]
			if !known {
				number = len(numbers)
				numbers[line] = number
				counts[0], counts[1] = append(counts[0], 0), append(counts[1], 0)
			}
			counts[which][number]++
			middles[which], s.changed[i] = append(middles[which], number), true
			shared = shared || counts[1-which][number] > 0
		}
	}
	if !shared {
		return
	}
	for _, ends := range [...][2]int{{0, head}, {a.len() - tail, a.len()}} {
		for i := ends[0]; i < ends[1]; i++ {
			if number, known := numbers[string(a.line(i))]; known {
				counts[0][number]++
				counts[1][number]++
			}
		}
	}
	placesA, keptA := candidates(middles[0], counts[1], a.len())
	placesB, keptB := candidates(middles[1], counts[0], b.len())
	matchUp(keptA, keptB, func(i, j int) { a.changed[head+placesA[i]], b.changed[head+placesB[j]] = false, false })
}

// candidates leaves out the lines that are not worth matching: those that the other
// side lacks, and a common one, such as a brace, that stands among them.
func candidates(numbers, inOther []int, lines int) (places, kept []int) {
	const reach = 100
	common := min(1<<((bits.Len(uint(lines))+1)/2), 1024)
	// around counts the lacking and the common lines on one side of a line, up to the first of another kind.
	around := func(at, step int) (lacking, commons int) {
		for i := at + step; 0 <= i && i < len(numbers) && (i-at)*step <= reach; i += step {
			switch n := inOther[numbers[i]]; {
			case n == 0:
				lacking++
			case n >= common:
				commons++
			default:
				return lacking, commons
			}
		}
		return lacking, commons
	}
	places, kept = make([]int, 0, len(numbers)), make([]int, 0, len(numbers))
	for i, number := range numbers {
		if inOther[number] >= common {
			above, commonAbove := around(i, -1)
			below, commonBelow := around(i, 1)
			if above > 0 && below > 0 && above+below > 3*(commonAbove+commonBelow+2) {
				continue
			}
		}
		if inOther[number] > 0 {
			places, kept = append(places, i), append(kept, number)
		}
	}
	return places, kept
}
