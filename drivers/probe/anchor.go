package probe

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"proofmark/drivers/toolset"
)

const (
	// longestAnchor is the most lines in an anchor: the probed one, and those before it that tell
	// it from identical lines.
	longestAnchor = 8
	// alike is the share of words that an edited line must have kept to be taken for the same line.
	alike = 0.6
)

// sourceLine is a line that is not blank, without its indentation.
type sourceLine struct {
	number int
	text   string
}

func splitLines(text string) (lines []sourceLine) {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			lines = append(lines, sourceLine{i + 1, line})
		}
	}
	return lines
}

// sourceLines returns none for a file that cannot be probed.
func sourceLines(path string) []sourceLine {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil
	}
	text, _ := os.ReadFile(path)
	return splitLines(string(text))
}

// anchored returns a probe's arguments with code in place of the line's number, which any edit above it changes.
func (a probeArgs) anchored(paths Paths, p Probe) json.RawMessage {
	if p.Line == 0 || p.File == "" {
		return nil
	}
	if a.Code = anchor(sourceLines(paths.OnDisk(p.File)), p.Line); a.Code == "" {
		return nil
	}
	a.File, a.Line = p.File, 0
	replay, _ := json.Marshal(a) // They were decoded from JSON.
	return replay
}

// anchor returns the code by which locate finds a line, or "".
func anchor(lines []sourceLine, number int) string {
	last := slices.IndexFunc(lines, func(line sourceLine) bool { return line.number == number })
	if last < 0 {
		return ""
	}
	code, enough := lines[last].text, ""
	for first := last; first >= 0 && last-first < longestAnchor && len(code) <= longestExpression; first-- {
		if first < last {
			code = lines[first].text + "\n" + code
		}
		if found, err := locate(lines, code); err != nil || found != number {
			continue
		}
		// Keep one more line than is needed now, so that it is still unique after an edit.
		if enough != "" {
			return code
		}
		enough = code
	}
	return enough
}

// locate returns the number of the line that code ends with. A line that has been edited is
// still found if it is the one most like it, since the edit is what a replay is there to judge.
func locate(lines []sourceLine, code string) (int, error) {
	wanted := splitLines(code)
	if len(wanted) == 0 || len(code) > longestExpression {
		return 0, fmt.Errorf("code is a line's text, of at most %d bytes", longestExpression)
	}
	target := wanted[len(wanted)-1].text
	for _, fits := range []func(string) bool{
		func(line string) bool { return line == target },
		func(line string) bool { return len(wanted) == 1 && strings.Contains(line, target) },
		func(line string) bool { return likeness(line, target) >= alike },
	} {
		var best []int
		top := -1.0
		for i, line := range lines {
			if !fits(line.text) {
				continue
			}
			score := 0.0
			for back := 0; back < len(wanted) && back <= i && len(wanted) > 1; back++ {
				score += likeness(lines[i-back].text, wanted[len(wanted)-1-back].text)
			}
			if score > top {
				best, top = nil, score
			}
			if score == top {
				best = append(best, line.number)
			}
		}
		if len(best) == 1 {
			return best[0], nil
		} else if best != nil {
			return 0, fmt.Errorf("lines %d and %d both read like %q: put the lines before it in code too",
				best[0], best[1], toolset.Clip(target, 100))
		}
	}
	return 0, fmt.Errorf("no line reads like %q: set the probe again where that code has gone",
		toolset.Clip(target, 100))
}

// likeness is the share of their words and signs that two lines have in common, from 0 to 1.
func likeness(a, b string) float64 {
	first, second := tokens(a), tokens(b)
	count, shared := map[string]int{}, 0
	for _, token := range first {
		count[token]++
	}
	for _, token := range second {
		if count[token]--; count[token] >= 0 {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(first)+len(second))
}

func tokens(line string) (all []string) {
	inWord := false
	for _, r := range toolset.Clip(line, longestExpression) {
		word := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		if word && inWord {
			all[len(all)-1] += string(r)
		} else if r != ' ' {
			all = append(all, string(r))
		}
		inWord = word
	}
	return all
}
