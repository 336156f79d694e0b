package snapshot

import (
	"bytes"
	"cmp"
)

// run is the changed lines, perhaps none, between two unchanged ones. The n-th run of one side
// faces the n-th of the other.
type run struct {
	side
	start, end int
}

func (r *run) size() int { return r.end - r.start }

func (r *run) next() { r.start, r.end = r.end+1, r.runEnd(r.end+1) }

func (r *run) previous() {
	r.start, r.end = r.start-1, r.start-1
	r.joinAbove()
}

func (r *run) joinAbove() {
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
}

// up moves the run by a line if that is the same change, and joins a run that it meets.
func (r *run) up(facing *run) bool {
	if r.start == 0 || !bytes.Equal(r.line(r.start-1), r.line(r.end-1)) {
		return false
	}
	r.start, r.end = r.start-1, r.end-1
	r.changed[r.start], r.changed[r.end] = true, false
	r.joinAbove()
	facing.previous()
	return true
}

func (r *run) down(facing *run) bool {
	if r.end == r.len() || !bytes.Equal(r.line(r.start), r.line(r.end)) {
		return false
	}
	r.changed[r.start], r.changed[r.end] = false, true
	r.start, r.end = r.start+1, r.runEnd(r.end)
	facing.next()
	return true
}

// slideRuns places each run that could stand in several places, as a function does that ends like the one before it.
func (s side) slideRuns(other side) {
	r, facing := &run{s, 0, s.runEnd(0)}, &run{other, 0, other.runEnd(0)}
	for r.start <= s.len() {
		if r.size() > 0 {
			r.place(facing)
		} else if same := unchanged(s.changed[r.start:], other.changed[facing.start:]); same > 0 {
			r.end, facing.end = r.start+same-1, facing.start+same-1
		}
		r.next()
		facing.next()
	}
}

// place puts a run opposite a change of the other side if it can, and else where its edges read best.
func (r *run) place(facing *run) {
	var highest int
	var opposite bool
	for size := 0; size != r.size(); {
		size = r.size()
		for moved := true; moved; {
			moved = r.up(facing)
		}
		highest, opposite = r.end, facing.size() > 0
		for r.down(facing) {
			opposite = opposite || facing.size() > 0
		}
	}
	if opposite {
		for facing.size() == 0 {
			r.up(facing)
		}
		return
	}
	const furthest, perIndent = 100, 60
	var best, bestDepth, bestCost int
	for end := max(highest, r.end-r.size()-1, r.end-furthest); end <= r.end; end++ {
		topDepth, topCost := r.edge(end - r.size())
		depth, cost := r.edge(end)
		if depth, cost = depth+topDepth, cost+topCost; best == 0 ||
			perIndent*cmp.Compare(depth, bestDepth)+cost <= bestCost {
			best, bestDepth, bestCost = end, depth, cost
		}
	}
	for r.end > best {
		r.up(facing)
	}
}

// blank is the indent of a line that has only spaces, or that does not exist.
const blank = -1

// edge rates a hunk's edge above a line: how deep it is indented, and how badly it reads. The weights are git's.
func (s side) edge(at int) (depth, cost int) {
	above, blanksAbove := s.nearestText(at-1, -1)
	below, blanksBelow := s.nearestText(at+1, 1)
	if depth = s.indent(at); depth == blank {
		depth, blanksBelow = below, blanksBelow+1
	} else {
		blanksBelow = 0
	}
	cost = -30*blanksAbove - 24*blanksBelow
	if at == 0 {
		cost++
	}
	if at == s.len() {
		cost += 21
	}
	switch spaced := blanksAbove+blanksBelow > 0; {
	case depth == blank || above == blank || depth == above:
	case depth > above && spaced:
		cost += 10
	case depth > above:
		cost -= 4
	case spaced:
		cost += 17
	case below > depth:
		cost += 24
	default:
		cost += 23
	}
	return depth, cost
}

// nearestText returns the indent of the first line that is not blank, and how many were passed.
func (s side) nearestText(from, step int) (indent, blanks int) {
	for i := from; 0 <= i && i < s.len(); i += step {
		if indent := s.indent(i); indent != blank {
			return indent, blanks
		}
		if blanks++; blanks == 20 {
			return 0, blanks
		}
	}
	return blank, blanks
}

func (s side) indent(i int) int {
	if i == s.len() {
		return blank
	}
	width := 0
	for _, c := range s.line(i) {
		switch c {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		case '\r':
		default:
			return min(width, 200)
		}
	}
	return blank
}
