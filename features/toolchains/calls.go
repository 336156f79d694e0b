package toolchains

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Call is one start of a program during a run.
type Call struct {
	// Dir is the absolute folder in which it started.
	Dir string
	// Words are the program's bare name and its arguments.
	Words []string
}

// Abs returns where a path among the call's arguments leads.
func (c Call) Abs(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(c.Dir, file)
}

// Value returns what the call gives one of these flags, or "".
func (c Call) Value(flags ...string) string {
	for i, word := range c.Words {
		if flag, value, joined := strings.Cut(word, "="); slices.Contains(flags, flag) {
			if !joined && i+1 < len(c.Words) {
				return c.Words[i+1]
			}
			return value
		}
	}
	return ""
}

// WatchCalls returns a function that lists, after the run, the calls of these programs. It is for tools
// that leave their own record on disk, where only the record's location is needed. A call that no
// shim saw, such as that of a program started by its path, is taken from the check's text.
func (x *Execution) WatchCalls(programs ...string) (func() []Call, error) {
	for _, program := range programs {
		log := shell.Join(filepath.Join(x.Scratch, "call-"))
		record := `{ printf '%s\0' "$PWD" ` + program + ` "$@" >` + log + `$$.` + program + `; } 2>/dev/null`
		if err := x.Shim(program, record); err != nil {
			return nil, err
		}
	}
	return func() (calls []Call) {
		for _, program := range programs {
			logs := FilesEndingIn(x.Scratch, "."+program)
			for _, log := range logs {
				data, _ := os.ReadFile(log) // A call that is lost reaches nothing.
				if words := strings.Split(string(data), "\x00"); len(words) > 2 {
					calls = append(calls, Call{words[0], words[1 : len(words)-1]})
				}
			}
			for _, words := range x.Commands() {
				if len(logs) == 0 && words[0] == program {
					calls = append(calls, Call{x.Abs(x.Check.Cwd), words})
				}
			}
		}
		return calls
	}, nil
}

// SoleCommand returns the words of a check that is one plain call of one of these programs, or nil.
func SoleCommand(check protocol.Check, programs ...string) []string {
	words := check.Argv
	if all := shell.Commands(check.Command); len(words) == 0 && len(all) == 1 &&
		!strings.ContainsAny(check.Command, "$`<>*~") {
		// A variable that is set before the program is not among the words.
		if first, _, _ := strings.Cut(check.Command, " "); !strings.Contains(first, "=") {
			words = all[0]
		}
	}
	if len(words) == 0 || !slices.Contains(programs, shell.Program(words[0])) {
		return nil
	}
	return slices.Clone(words)
}

// WithWords returns the check with another command.
func WithWords(check protocol.Check, words ...string) protocol.Check {
	check.Command, check.Argv = shell.Join(words...), words
	return check
}
