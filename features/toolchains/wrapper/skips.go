package wrapper

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Skipper is a wrapper that leaves out a task which it thinks is up to date, and exits 0.
// It goes by a list of sources that is often incomplete, so that is never a pass.
//
// Runs are forced only where a check could be skipped. Forcing also repeats the
// steps that prepare, such as an install, which may be slow or fail the second time.
type Skipper struct {
	// Command is as in File. The flag --force may follow it.
	Command []string
	// Read returns the tasks of a folder, and false if it has no file of them.
	Read func(t *discover.Tree, dir string) (File, bool)
	// Skipped matches the line which says that a task was skipped. Its group is the task's name.
	Skipped *output.LinePattern
}

// Prepare forces a check that is one call of the wrapper.
func (s Skipper) Prepare(launchers shell.Launchers, _ string, check protocol.Check, files fs.FS) protocol.Check {
	words, n := toolchains.SoleCommand(check, s.Command[0]), len(s.Command)
	if len(words) < n || !slices.Equal(words[1:n], s.Command[1:]) || slices.Contains(words, "--force") ||
		!s.maySkip(launchers, check, files) {
		return check
	}
	return toolchains.WithWords(check, slices.Insert(words, n, "--force")...)
}

// Observe forces the calls of the wrapper that a script or another task makes.
func (s Skipper) Observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	if !s.maySkip(x.Launchers, x.Check, x.Files) {
		return nil, nil
	}
	force := `set -- --force "$@"`
	if len(s.Command) > 1 {
		force = `if [ "$1" = ` + s.Command[1] + ` ]; then shift; set -- ` + s.Command[1] + ` --force "$@"; fi`
	}
	return nil, x.Shim(s.Command[0], `case " $* " in *" --force "* | *" -f "*) ;; *) `+force+` ;; esac`)
}

// Doubt finds a pass in which a check was skipped. In the agent's shell it is enough
// that one could have been, since a quiet wrapper does not say so.
func (s Skipper) Doubt(p toolchains.Pass) string {
	for line := range strings.Lines(output.Plain(p.AgentOutput + "\n" + p.Outcome.Excerpt)) {
		if m := s.Skipped.Match(strings.TrimSpace(line)); m != nil && !onlyPrepares(m[1]) {
			step := "give it `--force`"
			if p.ByAgent {
				step = "run `proofmark verify`"
			}
			return s.Command[0] + " skipped `" + output.Clip(m[1], 80) + "` as up to date: " + step
		}
	}
	if p.ByAgent && s.maySkip(p.Launchers, p.Check, p.Files) {
		return s.Command[0] + " may have skipped a task as up to date: run `proofmark verify`"
	}
	return ""
}

// maySkip reports whether a check calls the wrapper for a task that it could skip.
func (s Skipper) maySkip(launchers shell.Launchers, check protocol.Check, files fs.FS) bool {
	if !toolchains.Mentions(check, s.Command[0]) {
		return false
	}
	for _, dir := range discover.Ancestors(check.Cwd) {
		if file, found := s.Read(discover.Lookup(files), dir); found {
			return slices.ContainsFunc(toolchains.Commands(launchers, check), func(words []string) bool {
				return file.maySkip(launchers, words, map[string]bool{})
			})
		}
	}
	return false
}

// maySkip is Skipper.maySkip for one command. A task that is defined elsewhere could be skipped, for all that is known.
func (f File) maySkip(launchers shell.Launchers, words []string, seen map[string]bool) bool {
	n := len(f.Command)
	if len(words) < n || !slices.Equal(words[:n], f.Command) || slices.Contains(words, "--force") {
		return false
	}
	for _, name := range words[n:] {
		if name == "--" {
			break
		}
		if strings.HasPrefix(name, "-") || strings.Contains(name, "=") || onlyPrepares(name) {
			continue
		}
		if f.Tasks[name] == nil {
			return true
		}
		for _, called := range discover.Commands(launchers, strings.Join(f.lines(name, seen), "\n")) {
			if f.maySkip(launchers, called, seen) {
				return true
			}
		}
	}
	for name := range seen {
		if f.Tasks[name].Skippable && !onlyPrepares(name) {
			return true
		}
	}
	return false
}

// onlyPrepares reports whether a task's name says that it gets things ready, and checks nothing.
func onlyPrepares(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_. ", r) })
	return !discover.ContainsAny(name, "test", "check", "lint", "build") && discover.HasAny(words,
		"install", "deps", "dependencies", "setup", "bootstrap", "init", "prepare", "download", "vendor", "tidy",
		"tools", "venv", "gen", "generate", "codegen")
}
