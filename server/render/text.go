// Package render puts receipts into words: as a line, for a terminal, for an
// agent, as Markdown or as a report. All escaping happens here. Paths, prompts
// and output are other people's text, and never become control codes or markup.
package render

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"proofmark/protocol"
)

// Clean makes text safe to show on one line. Control characters, and those
// that reorder text, are replaced.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return safe(r)
	}, text)
}

// CleanLines is Clean for text that keeps its lines and tabs.
func CleanLines(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return safe(r)
	}, text)
}

func safe(r rune) rune {
	switch {
	case r == '\r':
		return -1
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return utf8.RuneError
	}
	return r
}

// Cut shortens text to at most limit bytes, on a character's boundary, and marks the cut.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(0, limit-len("…"))
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// Badge is a badge as a symbol and a word: "✓ Verified".
func Badge(badge protocol.Badge) string {
	switch badge {
	case protocol.Verified:
		return "✓ Verified"
	case protocol.Failed:
		return "✗ Failed"
	case protocol.NotApplicable:
		return "– N/A"
	default:
		return "○ Unverified"
	}
}

// Flag is a flag's name in words.
func Flag(kind protocol.FlagKind) string {
	if kind == protocol.FlagClaimedNotChecked {
		return "claimed, not checked"
	}
	return strings.ReplaceAll(string(kind), "_", " ")
}

// Duration is a length of time at the precision that a reader wants.
func Duration(ms int64) string {
	switch d := time.Duration(ms) * time.Millisecond; {
	case d < time.Second:
		return fmt.Sprintf("%d ms", ms)
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", int(d.Minutes()), int(d.Seconds())%60)
	default:
		return fmt.Sprintf("%d h %d min", int(d.Hours()), int(d.Minutes())%60)
	}
}

// Count is a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Outcome is a run's result in a few words: "41 passed, 1 skipped", "exit 2".
func Outcome(o protocol.Outcome) string {
	var parts []string
	switch o.Status {
	case protocol.RunCouldNotRun:
		return "could not run"
	case protocol.RunCancelled:
		return "cancelled"
	case protocol.RunTimedOut:
		parts = append(parts, "timed out")
	case protocol.RunFailed:
		if o.Tests == nil || o.Tests.Failed == 0 {
			how := "failed" // a pipe hid the exit code
			if o.ExitCode != 0 {
				how = fmt.Sprintf("exit %d", o.ExitCode)
			}
			parts = append(parts, how)
		}
	}
	if tests := o.Tests; tests != nil {
		for _, part := range []struct {
			n    int
			word string
		}{
			{tests.Failed, "failed"}, {tests.Passed, "passed"}, {tests.Skipped, "skipped"},
			{tests.Known, "known to fail"},
		} {
			if part.n > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", part.n, part.word))
			}
		}
		if len(parts) == 0 {
			return "no tests"
		}
	}
	if len(parts) == 0 {
		return "passed"
	}
	return strings.Join(parts, ", ")
}

// Failure is one failure on a line: its place, its test, its message and its age.
func Failure(f protocol.Failure) string {
	var parts []string
	if f.Path != "" && f.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", f.Path, f.Line))
	} else if f.Path != "" {
		parts = append(parts, f.Path)
	}
	for _, part := range []string{f.Test, f.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	line := Cut(Clean(strings.Join(parts, ": ")), 300)
	if f.Age != "" {
		line += " (" + strings.ReplaceAll(string(f.Age), "_", " ") + ")"
	}
	return line
}

// names lists the first few of some paths and counts the rest.
func names(paths []string, most int) string {
	if len(paths) <= most {
		return Clean(strings.Join(paths, ", "))
	}
	return fmt.Sprintf("%s and %d more", Clean(strings.Join(paths[:most], ", ")), len(paths)-most)
}
