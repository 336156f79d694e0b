package output

import (
	"slices"
	"strings"
)

// Missing is something that a tool said it could not find. Whether that is the
// machine's fault or the change's is for the caller to decide.
type Missing struct {
	Kind MissingKind
	Name string
	// Dialect is the index, among the Parser's dialects, of the one that noticed. It is -1 for the shell.
	Dialect int
	// WellKnown is for the caller to set: the name is that of a toolchain's own program.
	WellKnown bool
}

// MissingKind says what sort of thing is missing.
type MissingKind int

// The sorts of missing things.
const (
	// MissingProgram was named on a command line, and MissingInScript inside a script file.
	MissingProgram MissingKind = iota + 1
	MissingInScript
	// MissingModule was imported.
	MissingModule
	// MissingTool was named to a launcher that starts installed packages.
	MissingTool
	// MissingSetup is a download or a toolchain that the tool in Name needs.
	MissingSetup
)

const maxMissing = 32

// Absence is a tool's way to say that something is missing. The group that
// matched is its name, unless one is given.
type Absence struct {
	Kind    MissingKind
	Name    string
	Pattern *LinePattern
}

var shellAbsences = [...]Absence{
	{MissingProgram, "", Pattern("not found",
		`^(?:\S*/)?(?:ba|da|z|a)?sh: (?:line \d+: |\d+: )?(\S+): (?:command )?not found$|`+
			`^zsh(?::\d+)?: command not found: (\S+)$`)},
	{MissingProgram, "", Pattern("No such file",
		`^(?:g?make(?:\[\d+\])?|\S*env|\S*sh(?:: line \d+)?): ['‘]?([^\s'’]+)['’]?: No such file or directory$`)},
	{MissingProgram, "", Pattern("is not recognized", `^'(.+)' is not recognized as an internal or external command`)},
	{MissingInScript, "", Pattern("not found", `^\S+: (?:line )?\d+: (\S+): (?:command )?not found$`)},
}

var innerExit = Pattern("", `^g?make(?:\[\d+\])?: \*\*\* .*Error (\d+)$|`+
	`^error: [Rr]ecipe .* exit code (\d+)$|`+
	`^ *ERROR .* exited \((\d+)\)$|^Exit status (\d+)$`)

// NoteMissing records what a line says is absent.
func (s *Stream) NoteMissing(line string) {
	if s.Found.InnerExit == 0 && (strings.Contains(line, "Error ") || strings.Contains(line, "xit")) {
		if m := innerExit.Match(line); m != nil {
			s.Found.InnerExit = Number(strings.Join(m[1:], ""))
		}
	}
	if s.noteAbsence(shellAbsences[:], -1, line) {
		return
	}
	for i, dialect := range s.dialects {
		if s.noteAbsence(dialect.Absences, i, line) {
			return
		}
	}
}

func (s *Stream) noteAbsence(absences []Absence, dialect int, line string) bool {
	for _, absence := range absences {
		m := absence.Pattern.Match(line)
		if m == nil {
			continue
		}
		name := Clip(absence.Name+strings.Join(m[1:], ""), MaxText)
		missing := Missing{Kind: absence.Kind, Name: name, Dialect: dialect}
		if len(s.Found.Missing) < maxMissing && !slices.Contains(s.Found.Missing, missing) {
			s.Found.Missing = append(s.Found.Missing, missing)
		}
		// A test that ran a missing program did run, and failed.
		if s.Open != nil && missing.Kind != MissingProgram && missing.Kind != MissingInScript {
			s.Open.missing = true
		}
		return true
	}
	return false
}

// ExitRelay is the Format of a wrapper that exits with a code of its own.
// The pattern's group is the code of the command that failed.
func ExitRelay(pattern *LinePattern) Format {
	return Lines(RelaysRunners, func() LineReader {
		return func(s *Stream, line string) bool {
			if m := pattern.Match(line); m != nil && s.Found.InnerExit == 0 {
				s.Found.InnerExit = Number(m[1])
			}
			return false
		}
	})
}
