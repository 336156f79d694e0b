package toolchains

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"proofmark/features/language"
	"proofmark/protocol"
)

// Trials is what a toolchain knows about running its checks in a copy of the workspace. Any of its
// functions may be nil.
type Trials struct {
	// Classify says how a folder that git ignores gets into a copy, given its absolute path.
	Classify func(dir string) Ignored
	// Locks holds patterns for the names of its lock files and database schemas, besides "*.lock". A copy
	// shares the workspace's installed dependencies and database, so it cannot undo a change to one of these.
	Locks []string
	// Installs reports whether a command installs or syncs dependencies.
	Installs func(words []string) bool
	// Redirect returns a check that loads the copy, and writes only there. It is called for every check.
	Redirect func(to Scratch, check protocol.Check) protocol.Check
	// BuildOnly returns a check that builds its tests and runs none, if the observer learns nothing
	// from a failed run of it.
	BuildOnly func(check protocol.Check) (protocol.Check, bool)
	// Watch makes a run write its connections and listening ports to a file: see OutsideServer.
	Watch func(x *Execution, notes string) error
	// Offline reports that a check, narrowed to some tests, does not use the server that the whole check used.
	Offline func(ctx context.Context, root string, check protocol.Check) bool
	// RunsWithFolder reports that selecting a test file runs all the tests of its folder.
	RunsWithFolder func(testFile string) bool
	// TakeOut returns a file without one function's change. It reports false for a file or function
	// that it cannot do that to.
	TakeOut func(edit Edit, f protocol.Function) (Without, bool)
	// Unbound lists the phrases that mean "undefined name" in a test's failure. They count as a build error.
	Unbound []string
	// RanEverything reports that a failed run of one of its runners ran every test, and left no step of the check out.
	RanEverything func(run Pass) bool
}

// Ignored says how a folder that is outside the snapshot gets into a copy.
type Ignored int

// The kinds of ignored folder.
const (
	// Copied is for any folder that no toolchain knows.
	Copied Ignored = iota
	// Linked holds installed dependencies.
	Linked
	// Mirrored holds installed dependencies, some of which link back into the workspace, as node_modules
	// does. Each entry gets a link of its own.
	Mirrored
	// Rebuilt holds what a run makes for itself, and is left out.
	Rebuilt
)

// Scratch is a copy of a workspace.
type Scratch struct {
	// Original and Root are the absolute paths of the workspace and its copy. Cache is a folder that outlasts a trial.
	Original, Root, Cache string
}

// Move rewrites the paths in a text that lead into the workspace, so that they lead into the copy.
func (s Scratch) Move(text string) string {
	var moved strings.Builder
	for {
		before, after, found := strings.Cut(text, s.Original)
		if moved.WriteString(before); !found {
			return moved.String()
		}
		// Only a whole path counts, and the copy may itself lie in the workspace.
		starts := before == "" || strings.ContainsAny(before[len(before)-1:], ` '"=:;,`)
		if starts && (after == "" || strings.ContainsAny(after[:1], `/\ '":;,`)) &&
			!strings.HasPrefix(s.Original+after, s.Root) {
			moved.WriteString(s.Root)
		} else {
			moved.WriteString(s.Original)
		}
		text = after
	}
}

// Edit is a file before and after a change.
type Edit struct {
	Path          string
	Before, After string
	Syntax        language.Syntax
}

// Without is a file that lacks one function's change.
type Without struct {
	Text string
	// Emptied says that the function is new, so that its body was emptied instead.
	Emptied bool
}

// Classify says how a folder that git ignores gets into a copy.
func (s Set) Classify(dir string) Ignored {
	for _, t := range s {
		if t.Trials.Classify != nil {
			if kind := t.Trials.Classify(dir); kind != Copied {
				return kind
			}
		}
	}
	if Has(dir, "CACHEDIR.TAG") {
		return Rebuilt
	}
	return Copied
}

// Has reports whether a folder on disk holds a file.
func Has(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// Shared reports whether a file describes something that a copy shares with the workspace: a
// database, or what is installed.
func (s Set) Shared(file string) bool {
	patterns := []string{"schema.sql", "structure.sql", "schema.rb", "*.lock"}
	for _, t := range s {
		patterns = append(patterns, t.Trials.Locks...)
	}
	isMigration := func(folder string) bool {
		return slices.Contains([]string{"migration", "migrations", "migrate", "alembic", "drizzle", "liquibase"},
			strings.ToLower(folder))
	}
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isMigration) ||
		slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Base(file)) // The patterns are ours.
			return matches
		})
}

// Installer returns the command of a check that installs dependencies, if it has one.
func (s Set) Installer(check protocol.Check) string {
	for _, words := range Commands(s.Launchers(), check) {
		if slices.ContainsFunc(s, func(t Toolchain) bool {
			return t.Trials.Installs != nil && t.Trials.Installs(words)
		}) {
			return strings.Join(words, " ")
		}
	}
	return ""
}

// Redirect returns a check as it must run in a copy.
func (s Set) Redirect(to Scratch, check protocol.Check) protocol.Check {
	check.Command, check.Argv = to.Move(check.Command), slices.Clone(check.Argv)
	for i, arg := range check.Argv {
		check.Argv[i] = to.Move(arg)
	}
	variables := os.Environ()
	for name := range check.Env {
		variables = append(variables, name)
	}
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		if value := Getenv(check, name); name != "PWD" && to.Move(value) != value {
			check = WithEnv(check, name, to.Move(value))
		}
	}
	// A test's own git commands must not find a repository above the copy.
	check = WithEnv(check, "GIT_CEILING_DIRECTORIES", filepath.Dir(to.Root))
	for _, t := range s {
		if t.Trials.Redirect != nil {
			check = t.Trials.Redirect(to, check)
		}
	}
	return check
}

// BuildOnly returns a check whose reach is that of a failed run, which left no record of its own.
func (s Set) BuildOnly(check protocol.Check) (protocol.Check, bool) {
	for _, t := range s {
		if t.Trials.BuildOnly != nil {
			if build, ok := t.Trials.BuildOnly(check); ok {
				return build, true
			}
		}
	}
	return check, false
}

// RunsWithFolder reports that selecting a test file runs all the tests of its folder.
func (s Set) RunsWithFolder(testFile string) bool {
	return slices.ContainsFunc(s, func(t Toolchain) bool {
		return t.Trials.RunsWithFolder != nil && t.Trials.RunsWithFolder(testFile)
	})
}

// TakeOut returns a file without one function's change, if some toolchain can make it.
func (s Set) TakeOut(edit Edit, f protocol.Function) (Without, bool) {
	for _, t := range s {
		if t.Trials.TakeOut != nil {
			if without, ok := t.Trials.TakeOut(edit, f); ok {
				return without, true
			}
		}
	}
	return Without{}, false
}

// Unbound reports whether a failure's message says that the code lacks a name.
func (s Set) Unbound(message string) bool {
	return slices.ContainsFunc(s, func(t Toolchain) bool {
		return slices.ContainsFunc(t.Trials.Unbound, func(phrase string) bool {
			return strings.Contains(message, phrase)
		})
	})
}

// RanEverything reports that a failed run is known to have run all that it would have run without the failure.
func (s Set) RanEverything(run Pass) bool {
	run.Launchers = s.Launchers()
	return slices.ContainsFunc(s, func(t Toolchain) bool {
		return t.Trials.RanEverything != nil && t.Trials.RanEverything(run)
	})
}

// EndsWith reports whether the first of the check's commands that runs tests is also its last command.
func (p Pass) EndsWith(runsTests func(words []string) bool) bool {
	commands := p.Commands()
	return len(commands) > 0 && slices.IndexFunc(commands, runsTests) == len(commands)-1
}

// Offline reports that a check for some tests is known not to use the server that the whole check used.
func (s Set) Offline(ctx context.Context, root string, check protocol.Check) bool {
	return slices.ContainsFunc(s, func(t Toolchain) bool {
		return t.Trials.Offline != nil && t.Trials.Offline(ctx, root, check)
	})
}

// Watch readies a run to note its connections, and returns what reads them afterwards.
func (s Set) Watch(x *Execution) (outsideServer func() string, err error) {
	notes := filepath.Join(x.Scratch, "connections")
	for _, t := range s {
		if t.Trials.Watch != nil {
			err = errors.Join(err, t.Trials.Watch(x, notes))
		}
	}
	return func() string {
		text, _ := os.ReadFile(notes) // With no file, nothing connected.
		return OutsideServer(string(text))
	}, err
}

// firstEphemeral is the lowest port that a system hands out to a program that asks for any.
const firstEphemeral = 32768

// OutsideServer returns the first server to which a run connected, and which it had not started. Each line of the
// notes is "listen\tPLACE" or "connect\tPLACE\tHOST". A place is a port or a socket's path; port 0
// is any that was free.
func OutsideServer(notes string) string {
	own := map[string]bool{}
	var connections [][]string
	for line := range strings.Lines(notes) {
		switch fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); {
		case len(fields) == 2 && fields[0] == "listen":
			own[fields[1]] = true
		case len(fields) == 3 && fields[0] == "connect":
			connections = append(connections, fields[1:])
		}
	}
	for _, connection := range connections {
		place, host := connection[0], connection[1]
		if port, _ := strconv.Atoi(place); !own[place] && (!own["0"] || port < firstEphemeral) {
			return strings.TrimPrefix(host+":"+place, ":")
		}
	}
	return ""
}
