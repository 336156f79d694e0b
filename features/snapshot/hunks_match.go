package snapshot

import "math"

// searchDepth is how many edits are tried from each end of a stretch before the best guess so far is taken.
const searchDepth = 512

// matcher finds a longest common subsequence by Myers' search from both ends, in linear space.
type matcher struct {
	a, b  []int
	match func(i, j int)
	// ahead and back hold, for each diagonal i-j, how far in a the search from the start and from the end has come.
	ahead, back []int
}

// stretch is a[i0:i1] against b[j0:j1].
type stretch struct{ i0, i1, j0, j1 int }

// matchUp calls match for each pair of places in a and b that the diff keeps.
func matchUp(a, b []int, match func(i, j int)) {
	diagonals := len(a) + len(b) + 3
	m := matcher{a, b, match, make([]int, diagonals), make([]int, diagonals)}
	m.compare(stretch{0, len(a), 0, len(b)})
}

func (m matcher) compare(s stretch) {
	for {
		for ; s.i0 < s.i1 && s.j0 < s.j1 && m.a[s.i0] == m.b[s.j0]; s.i0, s.j0 = s.i0+1, s.j0+1 {
			m.match(s.i0, s.j0)
		}
		for ; s.i0 < s.i1 && s.j0 < s.j1 && m.a[s.i1-1] == m.b[s.j1-1]; s.i1, s.j1 = s.i1-1, s.j1-1 {
			m.match(s.i1-1, s.j1-1)
		}
		if s.i0 == s.i1 || s.j0 == s.j1 {
			return
		}
		i, j := m.middle(s)
		m.compare(stretch{s.i0, i, s.j0, j})
		s.i0, s.j0 = i, j
	}
}

// band is the diagonals that a search has reached, as indexes.
type band struct{ low, high int }

func (b band) holds(k int) bool { return b.low <= k && k <= b.high }

// widen takes one more edit, within limits, and fences the band with a value that never wins.
func (b band) widen(limits band, reached []int, fence int) band {
	if b.low--; b.low < limits.low {
		b.low += 2
	} else {
		reached[b.low-1] = fence
	}
	if b.high++; b.high > limits.high {
		b.high -= 2
	} else {
		reached[b.high+1] = fence
	}
	return b
}

// middle returns a point that a shortest way through the stretch passes.
func (m matcher) middle(s stretch) (i, j int) {
	zero := len(m.b) + 1
	start, end, limits := zero+s.i0-s.j0, zero+s.i1-s.j1, band{zero + s.i0 - s.j1, zero + s.i1 - s.j0}
	odd := (start-end)%2 != 0
	ahead, back := band{start, start}, band{end, end}
	m.ahead[start], m.back[end] = s.i0, s.i1
	for range searchDepth {
		ahead = ahead.widen(limits, m.ahead, -1)
		for k := ahead.high; k >= ahead.low; k -= 2 {
			i = max(m.ahead[k-1]+1, m.ahead[k+1])
			for j = i - k + zero; i < s.i1 && j < s.j1 && m.a[i] == m.b[j]; {
				i, j = i+1, j+1
			}
			if m.ahead[k] = i; odd && back.holds(k) && m.back[k] <= i {
				return i, j
			}
		}
		back = back.widen(limits, m.back, math.MaxInt)
		for k := back.high; k >= back.low; k -= 2 {
			i = min(m.back[k-1], m.back[k+1]-1)
			for j = i - k + zero; i > s.i0 && j > s.j0 && m.a[i-1] == m.b[j-1]; {
				i, j = i-1, j-1
			}
			if m.back[k] = i; !odd && ahead.holds(k) && i <= m.ahead[k] {
				return i, j
			}
		}
	}
	i, j = s.i0+1, s.j0
	for k := ahead.high; k >= ahead.low; k -= 2 {
		if x, y := m.ahead[k], m.ahead[k]-k+zero; x <= s.i1 && y <= s.j1 && x+y > i+j {
			i, j = x, y
		}
	}
	return i, j
}
