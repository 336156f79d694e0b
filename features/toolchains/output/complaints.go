package output

import "strings"

// FormatComplaint marks a failure that is a compiler's or linter's complaint, and no test.
const FormatComplaint = "complaint"

// oneLineComplaints each give a path, a line, a column and a message.
var oneLineComplaints = [...]*LinePattern{
	// go, go vet and its linters; flake8, and ruff's concise form
	Pattern(": ", `^(?:vet: )?(\S+\.(?:go|pyi?)):(\d+):(\d+): (.+)`),
	// gcc, clang, javac, mypy
	Pattern("error: ", `^(\S.*?\.\w+):(\d+)(?::(\d+))?: (?:fatal )?error: (.+)`),
	// tsc, and MSBuild's compilers
	Pattern("): error ", `^(\S.*?)\((\d+),(\d+)\): error (.+?)(?: \[\S+proj\S*\])?$`),
	// tsc --pretty, pyright
	Pattern(" - error", `^(?:  )?(\S.*?):(\d+):(\d+) - error:? (.+)`),
	// javac through Maven
	Pattern("[ERROR] ", `^\[ERROR\] (.+?):\[(\d+),(\d+)\] (.+)`),
	// kotlinc
	Pattern("e: file", `^e: (file://\S+?):(\d+):(\d+) (.+)`),
}

var (
	// rustc and ruff put the place under the message; eslint puts the file above its complaints.
	arrowPlace    = Pattern("--> ", `^ *--> (.+):(\d+):(\d+)$`)
	eslintProblem = Pattern("  ", `^ +(\d+):(\d+) +(error|warning) +(.+)`)
	unformatted   = Pattern("[warn] ", `^\[warn\] (\S+\.\w+)$`)
	sourceGutter  = Pattern("", `^(?:\s|\d+ |\.\.\.|help: |note: |$)`)
)

// complaints reads what compilers and linters say of a place in a file.
func complaints() LineReader {
	var previous, unindented string
	var prettier bool
	return func(s *Stream, line string) bool {
		above := previous
		if previous = line; line != "" && line[0] != ' ' {
			unindented = line
		}
		for _, form := range &oneLineComplaints {
			if m := form.Match(line); m != nil && !strings.HasPrefix(m[4], "note: ") {
				s.Fail(FormatComplaint, "", line).At(m[1], m[2], m[3]).Say(strings.TrimPrefix(m[4], "error: "))
				return true
			}
		}
		if m := arrowPlace.Match(line); m != nil && isErrorHeading(above) {
			f := s.Fail(FormatComplaint, "", above).At(m[1], m[2], m[3])
			f.Say(strings.TrimPrefix(above, "error: "))
			f.Add(line)
			return true
		}
		if m := eslintProblem.Match(line); m != nil {
			message := strings.Join(strings.Fields(m[4]), " ")
			place := unindented + ":" + m[1] + ":" + m[2]
			f := s.Fail(FormatComplaint, "", place+": "+m[3]+": "+message).At(unindented, m[1], m[2])
			f.Say(message)
			f.warning = m[3] == "warning"
			return true
		}
		prettier = prettier || line == "Checking formatting..."
		if m := unformatted.Match(line); m != nil && prettier {
			s.Fail(FormatComplaint, "", line).At(m[1], "", "").Say("not formatted: run prettier --write")
			return true
		}
		if s.Open != nil && s.Open.Format == FormatComplaint && sourceGutter.Match(line) == nil {
			s.Open = nil
		}
		return false
	}
}

// isErrorHeading reports whether the line above a location starts an error, rather than a warning or advice.
func isErrorHeading(line string) bool {
	return line != "" && line[0] != ' ' &&
		!strings.HasPrefix(line, "warning") && !strings.HasPrefix(line, "note") && !strings.HasPrefix(line, "help")
}
