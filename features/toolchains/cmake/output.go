package cmake

import (
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

var (
	ctestStart  = output.Pattern("Start ", `^ +Start +\d+: `)
	ctestResult = output.Pattern(" Test ", `^ *(?:\d+/\d+)? Test +#\d+: (.+?) \.+ *(.*?) +[\d.]+ sec$`)
	ctestTotals = output.Pattern("% tests passed", `^\d+% tests passed(?:, (\d+) tests failed)? out of (\d+)$`)
	ctestListed = output.Pattern(" - ", `^\t *\d+ - (.+?) \(([^()]+)\)(?: +\S.*)?$`)
)

func ctest() output.LineReader {
	const name = "ctest"
	listing := false
	return func(s *output.Stream, line string) bool {
		if m := ctestTotals.Match(line); m != nil {
			failed, total := output.Number(m[1]), output.Number(m[2])
			s.Count(name, protocol.TestCounts{Passed: max(0, total-failed), Failed: failed}, line)
			listing = true
			return true
		}
		if m := ctestResult.Match(line); m != nil {
			listing, s.Open = false, nil
			status := protocol.TestPassed
			switch m[2] {
			case "Passed": // It may have failed before it was repeated.
				s.Drop(func(f *output.Failure) bool {
					return f.Format == name && f.Test == m[1] && s.Counts[name].Failed == 0
				})
			case "***Skipped", "***Not Run (Disabled)":
				status = protocol.TestSkipped
			default:
				status = protocol.TestFailed
				s.Reopen(name, m[1], line)
			}
			s.AddResult(name, m[1], status)
			return true
		}
		if m := ctestListed.Match(line); m != nil && listing {
			switch {
			case m[2] == "Disabled":
				s.Count(name, protocol.TestCounts{Skipped: 1}, "")
			case m[2] != "Skipped":
				if f := s.Reopen(name, m[1], line); len(f.Lines) == 0 {
					f.Say(m[2])
				}
				s.Open = nil
			case s.Counts[name].Passed > 0: // The total took it for a pass.
				s.Count(name, protocol.TestCounts{Passed: -1, Skipped: 1}, "")
			}
			return true
		}
		if line == "No tests were found!!!" {
			s.Count(name, protocol.TestCounts{}, "")
		}
		if s.Open == nil || s.Open.Format != name {
			return false
		}
		// A failed test's own output is not counted again, whichever runner printed it.
		if ctestStart.Match(line) != nil {
			s.Open = nil
		}
		s.Open.Add(line)
		return true
	}
}

func dialect() output.Dialect {
	return output.Dialect{Formats: []output.Format{
		output.Lines(output.RelaysRunners, ctest),
	}}
}
