package ruby

import (
	"path"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

const (
	formatRSpec    = "rspec"
	formatMinitest = "minitest"
	formatRuby     = "ruby"
)

// What a run can lack.
const (
	missingGems    = "gems"
	missingVersion = "ruby version"
)

var (
	rspecFailure = output.Pattern(") ", `^  \d+\) (.+)`)
	rspecOutside = output.Pattern("An error occurred ",
		"^An error occurred (?:while loading (.+)|in an? `.+` hook)\\.( - Did you mean\\?)?$")
	rspecRerun  = output.Pattern("rspec ", `^rspec (\S+?):(\d+) # (.+)`)
	rspecTotals = output.Pattern(" example",
		`^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?(, \d+ errors? occurred outside of examples)?`)

	minitestHeading = output.Pattern(":", `^(?: *\d+\) )?(?:Failure|Error):$`)
	minitestName    = output.Pattern("#test_", `^(.*?#test_.*?)(?: \[(.+):(\d+)\])?:$`)
	// The minitest-reporters gem prints this in place of the two lines above.
	reportersName = output.Pattern("#test_", `^ ?(?:FAIL|ERROR) (.*?#test_.*) \([\d.]+s\)$`)
	testUnitName  = output.Pattern("test", `^(?:Failure|Error): (test.*?\([^()]+\))(?:: (.*))?$`)
	// testMethod finds the method in the name of a test of Minitest or of test-unit.
	testMethod     = output.Pattern("test", `^.*?#(test_.*)$|^(test[^\[]*)\([^()]+\)$`)
	endsFailure    = output.Pattern("", `^(?:={20,}$|Finished in |(?:bin/)?rails test | *\d+\) Skipped:$)`)
	minitestTotals = output.Pattern(" assertions, ", `^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, `+
		`(\d+) errors, (?:(\d+) skips|(\d+) pendings, (\d+) omissions)`)

	offense     = output.Pattern(": ", `^(\S.*?):(\d+):(\d+): [CWEFR]: (?:\[Correctable\] )?(.+)`)
	uncaught    = output.Pattern(":in ", "^(\\S.*?):(\\d+):in [`'].*?': (.+ \\([A-Z][\\w:]*\\))$")
	syntaxError = output.Pattern("syntax error", `(?:^|: )([^\s:][^:]*\.rb):(\d+): (syntax error.*)`)
	// test-unit quotes numbered lines of the test before it says what went wrong.
	frameOrSource = output.Pattern(":", ":\\d+:in [`']|^(?:=> )?\\d+:(?: |$)")
	address       = output.Pattern(":0x", `:0x[0-9a-f]{8,}`)

	noGems = output.Pattern("Could not find ",
		`Could not find (?:gem '.+' in |\S+-\d.* in (?:locally installed gems|any of the sources))`)
	runInstall = output.Pattern("`bundle install`",
		"^Run `bundle install` to install missing gems|^Install missing gem executables|is not yet checked out")
	wrongVersion = output.Pattern("Your Ruby version", `Your Ruby version is \S+, but your Gemfile specified`)
)

func dialect() output.Dialect {
	return output.Dialect{
		LibraryFrame: func(line string) bool { return strings.Contains(line, "/proofmark_observer.rb:") },
		Formats: []output.Format{
			output.Lines(output.RelaysTests, rspec),
			output.Lines(output.RelaysTests, minitest),
			output.Lines(output.Ordinary, interpreter),
		},
		Absences: []output.Absence{
			{Kind: output.MissingSetup, Name: missingGems, Pattern: noGems},
			{Kind: output.MissingSetup, Name: missingGems, Pattern: runInstall},
			{Kind: output.MissingSetup, Name: missingVersion, Pattern: wrongVersion},
		},
	}
}

// message joins the first lines of what a failure says, up to a blank line or a stack frame.
type message struct{ lines int }

func (m *message) add(f *output.Failure, line string) {
	const most = 3
	text := strings.Join(strings.Fields(line), " ")
	other := text == "" || frameOrSource.Match(text) != nil
	if m.lines > 0 && other {
		m.lines = most
	}
	if m.lines >= most || other {
		return
	}
	// An object's address differs from run to run, and would make an old failure look new.
	if address.Match(text) != nil {
		text = address.Compiled().ReplaceAllString(text, "")
	}
	f.Message = output.Clip(strings.TrimSpace(f.Message+" "+text), output.MaxText)
	m.lines++
}

// rspec reads the failures and the summary of RSpec's progress and documentation formats.
func rspec() output.LineReader {
	var listing, inSource bool
	var said message
	return func(s *output.Stream, line string) bool {
		if m := rspecTotals.Match(line); m != nil {
			failed, pending := output.Number(m[2]), output.Number(m[3])
			passed := max(0, output.Number(m[1])-failed-pending)
			s.Count(formatRSpec, protocol.TestCounts{Passed: passed, Failed: failed, Skipped: pending}, line)
			listing, s.Found.Failed = false, s.Found.Failed || m[4] != ""
			return true
		}
		if m := rspecRerun.Match(line); m != nil {
			s.Reopen(formatRSpec, m[3], line).At(m[1], m[2], "")
			s.Open = nil
			return true
		}
		if m := rspecOutside.Match(line); m != nil {
			s.Fail(formatRSpec, "", line).At(m[1], "", "")
			// Its guesses at the file's name run up to a blank line, as quoted code does.
			said, inSource = message{}, m[2] != ""
			return true
		}
		if m := rspecFailure.Match(line); m != nil && listing {
			s.Fail(formatRSpec, m[1], line)
			said, inSource = message{}, false
			return true
		}
		listing = line == "Failures:" || listing && (line == "" || line[0] == ' ' || isOpen(s, formatRSpec))
		if !isOpen(s, formatRSpec) {
			return false
		}
		if strings.HasPrefix(line, "Finished in ") || line == "No examples found." {
			s.Open = nil
			return true
		}
		// The failing code is quoted first: on this line, or on those up to a blank one.
		if code, quotes := strings.CutPrefix(strings.TrimSpace(line), "Failure/Error:"); quotes {
			inSource = code == ""
		} else if inSource = inSource && line != ""; !inSource {
			said.add(s.Open, line)
		}
		addLine(s.Open, line)
		return true
	}
}

// addLine leaves out the stack frames of gems that are installed inside the workspace.
func addLine(f *output.Failure, line string) {
	if !strings.Contains(line, "vendor/bundle/") {
		f.Add(line)
	}
}

func isOpen(s *output.Stream, format string) bool { return s.Open != nil && s.Open.Format == format }

// minitest reads the failures and the summaries of Minitest, of Rails's reporter for it, and of test-unit.
func minitest() output.LineReader {
	var underHeading bool
	var said message
	return func(s *output.Stream, line string) bool {
		wantName := underHeading
		underHeading = minitestHeading.Match(line) != nil
		if m := minitestTotals.Match(line); m != nil {
			failed := output.Number(m[2]) + output.Number(m[3])
			skipped := output.Number(m[4]) + output.Number(m[5]) + output.Number(m[6])
			passed := max(0, output.Number(m[1])-failed-skipped)
			s.Count(formatMinitest, protocol.TestCounts{Passed: passed, Failed: failed, Skipped: skipped}, line)
			return true
		}
		if m := minitestName.Match(line); m != nil && wantName {
			s.Fail(formatMinitest, m[1], line).At(m[2], m[3], "")
			said = message{}
			return true
		}
		if m := reportersName.Match(line); m != nil {
			s.Fail(formatMinitest, m[1], line)
			said = message{}
			return true
		}
		if m := testUnitName.Match(line); m != nil {
			said = message{}
			said.add(s.Fail(formatMinitest, m[1], line), m[2])
			return true
		}
		if !isOpen(s, formatMinitest) {
			return false
		}
		if underHeading || endsFailure.Match(line) != nil {
			s.Open = nil
			return true
		}
		said.add(s.Open, line)
		addLine(s.Open, line)
		return true
	}
}

// interpreter reads RuboCop's offenses, and the errors that end Ruby before a test runner can report them.
func interpreter() output.LineReader {
	return func(s *output.Stream, line string) bool {
		if m := offense.Match(line); m != nil {
			s.Fail(output.FormatComplaint, "", line).At(m[1], m[2], m[3]).Say(m[4])
			return true
		}
		for _, form := range [...]*output.LinePattern{syntaxError, uncaught} {
			if m := form.Match(line); m != nil && s.Open == nil {
				f := s.Fail(formatRuby, "", line)
				f.Places = append(f.Places, f.At(m[1], m[2], "").Declared)
				f.Say(m[3])
				return true
			}
		}
		return false
	}
}

var otherFormatter = output.Pattern("", `(?:--format|\s-f|formatter)[\s=(:'"]+[a-ce-oq-zA-Z]`)

// showsFewerThanItCounts finds the one trace that an exit in an example leaves in RSpec's output: the summary
// counts that example, but it has neither its mark nor its line. What the tests print can only hide that.
func showsFewerThanItCounts(p toolchains.Pass) bool {
	if p.AgentOutput == "" {
		return false
	}
	settings := p.Check.Command + " " + p.Check.Script
	for _, name := range []string{".rspec", "spec/spec_helper.rb", "spec/rails_helper.rb"} {
		settings += " " + discover.Text(p.Files, path.Join(p.Check.Cwd, name))
	}
	shown := 0
	for line := range strings.Lines(p.AgentOutput) {
		line = output.Plain(strings.TrimRight(line, "\r\n"))
		switch m := rspecTotals.Match(line); {
		case m != nil && output.Number(m[1]) > shown:
			return otherFormatter.Match(settings) == nil
		case strings.HasPrefix(line, "Finished in "), strings.Contains(line, "/rspec "): // Rake echoes its command.
		default:
			marks := strings.Count(line, ".") + strings.Count(line, "*")
			if strings.HasPrefix(line, "  ") {
				marks = max(marks, 1)
			}
			shown += marks
		}
	}
	return false
}
