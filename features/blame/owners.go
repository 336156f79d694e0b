package blame

import "proofmark/protocol"

// nearby is the most lines that may lie between two changes in one region.
const nearby = 5

// owner is the number of an edit, counting from 1.
type owner int32

const nobody owner = 0

// owners says who made each part of one version. It is never changed once made.
type owners struct {
	lines []owner
	// gaps[i] deleted what stood above line i. It has one more entry, for the end.
	gaps []owner
}

func unowned(lines int) owners {
	return owners{make([]owner, lines), make([]owner, lines+1)}
}

// follow returns the owners after the hunks have been applied by someone.
func (o owners) follow(hunks []protocol.Hunk, by owner) owners {
	count := len(o.lines)
	for _, h := range hunks {
		count += h.NewLines - h.OldLines
	}
	next := unowned(count)
	from, to := 0, 0
	// A deletion beside a hunk outlives it. Two that meet become the newer.
	keepUpTo := func(end int) {
		copy(next.lines[to:], o.lines[from:end])
		next.gaps[to] = max(next.gaps[to], o.gaps[from])
		copy(next.gaps[to+1:], o.gaps[from+1:end+1])
	}
	for _, h := range hunks {
		keepUpTo(h.OldStart - 1)
		for i := range h.NewLines {
			next.lines[h.NewStart-1+i] = by
		}
		if h.NewLines == 0 {
			next.gaps[h.NewStart-1] = max(next.gaps[h.NewStart-1], by)
		}
		from, to = h.OldStart-1+h.OldLines, h.NewStart-1+h.NewLines
	}
	keepUpTo(len(o.lines))
	return next
}

// unmerged keeps the owners only within the hunks by which this version
// differs from the merged one, and a deletion only where merged lines
// are indeed gone.
func (o owners) unmerged(hunks []protocol.Hunk) owners {
	kept := unowned(len(o.lines))
	for _, h := range hunks {
		start, end := h.NewStart-1, h.NewStart-1+h.NewLines
		copy(kept.lines[start:end], o.lines[start:end])
		if h.OldLines > 0 {
			copy(kept.gaps[start:end+1], o.gaps[start:end+1])
		}
	}
	return kept
}

// regions joins a turn's nearby changes, unless another turn's lie between them.
func (o owners) regions(edits []Edit) []Region {
	var regions []Region
	reach := func(by owner, line int) *Region {
		turn, last := edits[by-1].Turn, len(regions)-1
		if last < 0 || regions[last].Turn != turn || line-regions[last].End > nearby+1 {
			regions = append(regions, Region{Turn: turn, Start: line})
			last++
		}
		regions[last].End = line
		return &regions[last]
	}
	for i, by := range o.gaps {
		if by != nobody {
			line := max(1, min(i+1, len(o.lines)))
			if region := reach(by, line); len(region.Deleted) == 0 || region.Deleted[len(region.Deleted)-1] != line {
				region.Deleted = append(region.Deleted, line)
			}
		}
		if i < len(o.lines) && o.lines[i] != nobody {
			region := reach(o.lines[i], i+1)
			region.Written = append(region.Written, i+1)
		}
	}
	return regions
}
