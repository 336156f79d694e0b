// Package wrapper holds what the task runners share: Make, just, mise, Task, Nx, tox
// and nox, which check nothing themselves and only start other tools. It turns their
// tasks into checks, relates those to the checks that are found without the wrapper
// so that one suite runs once, and keeps a task that was skipped from counting as a pass.
package wrapper

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// File is the tasks of one file, such as a Makefile.
type File struct {
	// Command is the words that run a task, less its name, such as "mise run".
	Command   []string
	Tasks     map[string]*Task
	Variables map[string]string
	// NeedInput holds the tasks that are no checks, as they want an argument or an answer. Others may call them.
	NeedInput map[string]*Task
}

// Task is one rule, recipe or task.
type Task struct {
	// Needs names the tasks that run first, and Lines are its own shell lines.
	Needs, Lines []string
	// Skippable marks a task that the wrapper leaves out when it thinks it up to date.
	Skippable bool
	// Deferred are lines that run afterwards, and whose failure does not count.
	Deferred []string
}

// NewFile returns an empty file whose tasks run by this command.
func NewFile(command ...string) File {
	return File{
		Command: command, Tasks: map[string]*Task{}, Variables: map[string]string{}, NeedInput: map[string]*Task{},
	}
}

// Task returns the task of this name, and adds it if it is new.
func (f File) Task(name string) *Task {
	if f.Tasks[name] == nil {
		f.Tasks[name] = new(Task)
	}
	return f.Tasks[name]
}

// Call returns the shell line that runs a task.
func (f File) Call(name string) string { return strings.Join(f.Command, " ") + " " + name }

// Add adds a shell line, unless it is blank or a comment.
func (t *Task) Add(line string) {
	if line = strings.TrimLeft(line, " \t@+"); line != "" && line[0] != '#' {
		t.Lines = append(t.Lines, strings.TrimSpace(line))
	}
}

// AddScript adds the lines of a script that runs in dir, which is "" for the file's own folder.
// If its failure does not fail the task, they get Make's mark for that, a leading "-".
func (t *Task) AddScript(dir, script string, mayFail bool) {
	var start string
	if mayFail {
		start = "-"
	}
	if dir != "" && dir != "." {
		start += "cd " + shell.Join(dir) + " && "
	}
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			t.Add(start + line)
		}
	}
}

// AddVariables notes the names of variables that the task's lines see. With them it is not the same as the bare tool.
func (t *Task) AddVariables(names ...string) {
	for _, name := range slices.Sorted(slices.Values(names)) {
		t.Add("export " + shell.Join(name) + "=…")
	}
}

// Checks returns a check for each of the tasks with a usual name, if its script is usable.
func (f File) Checks(t *discover.Tree, dir string) []protocol.Check {
	var checks []protocol.Check
	for _, target := range []struct {
		name string
		kind protocol.Kind
	}{
		{"test", protocol.KindTest}, {"check", protocol.KindTest},
		{"build", protocol.KindBuild}, {"lint", protocol.KindLint},
	} {
		s := f.Script(t, target.name, target.kind)
		// A build may rest on make's own rules, and show no command at all.
		implicit := s.Text == "" && target.kind == protocol.KindBuild && f.Tasks["build"] != nil &&
			len(f.Tasks["build"].Needs) > 0
		if !implicit && !s.Usable() || s.HasEffects() {
			continue
		}
		check := NewCheck(dir, f.Command[0], s, append(slices.Clone(f.Command), target.name)...)
		if target.name == "check" && f.Tasks["test"] != nil {
			// Beside a test task, check is taken for the static checks, unless it runs the tests.
			if len(checks) > 0 && strings.Contains(s.Text, checks[0].Script) {
				check.SameAs = checks[0].ID
			} else if check.Kind == protocol.KindTest {
				check.Kind = protocol.KindLint
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// Script returns all that a task runs, as the script of a check of this kind.
func (f File) Script(t *discover.Tree, name string, kind protocol.Kind) discover.Script {
	text := strings.Join(f.lines(name, map[string]bool{}), "\n")
	return discover.Script{
		Tree: t, Name: name, Kind: kind, Text: text, Commands: t.Commands(text),
		Indirect: f.mayRun(t, name, map[string]bool{}),
	}
}

// mayRun returns the commands of a task, and of all the tasks that it needs or names in a call of the wrapper.
func (f File) mayRun(t *discover.Tree, name string, seen map[string]bool) (commands [][]string) {
	task := cmp.Or(f.Tasks[name], f.NeedInput[name])
	if task == nil || seen[name] {
		return nil
	}
	seen[name] = true
	called := strings.Fields(f.Expand(strings.Join(task.Needs, " ")))
	for _, line := range slices.Concat(task.Lines, task.Deferred) {
		for _, words := range t.Commands(f.Expand(strings.ReplaceAll(line, "$(MAKE)", "make"))) {
			if words[0] == f.Command[0] && !discover.HasAny(words, "-C", "--directory", "-d", "--dir", "-f") {
				called = append(called, words[1:]...)
			} else {
				commands = append(commands, words)
			}
		}
	}
	for _, other := range called {
		commands = append(commands, f.mayRun(t, other, seen)...)
	}
	return commands
}

// Called returns the name of a task, and those of all the tasks that it calls.
func (f File) Called(name string) []string {
	seen := map[string]bool{}
	f.lines(name, seen)
	return slices.Sorted(maps.Keys(seen))
}

// NewCheck makes the check in dir that has a wrapper run a script, by these words.
func NewCheck(dir, wrapper string, s discover.Script, words ...string) protocol.Check {
	check := discover.NewCheck(dir, wrapper+":"+s.Name, s.TrueKind(), nil, words...)
	check.Script = s.Text
	if s.Has(discover.WatchesOutsideCI) {
		check.Env = map[string]string{"CI": "true"}
	}
	return check
}

// lines returns the commands of a task, after those of the tasks that it needs. It marks in seen
// each task that it visits.
func (f File) lines(name string, seen map[string]bool) []string {
	task := f.Tasks[name]
	if task == nil || seen[name] {
		return nil
	}
	seen[name] = true
	var lines []string
	for _, need := range strings.Fields(f.Expand(strings.Join(task.Needs, " "))) {
		lines = append(lines, f.lines(need, seen)...)
	}
	for _, line := range task.Lines {
		line = f.Expand(strings.ReplaceAll(line, "$(MAKE)", "make"))
		if called, ok := strings.CutPrefix(strings.Join(strings.Fields(line), " "), f.Call("")); ok &&
			f.Tasks[called] != nil {
			lines = append(lines, f.lines(called, seen)...)
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

// Expand fills in plain variables, so that a change to one is a change to the check.
func (f File) Expand(text string) string {
	for range 3 {
		if !discover.ContainsAny(text, "$(", "${", "{{") {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(f.Variables)) {
			uses := []string{"$(" + name + ")", "${" + name + "}", "{{" + name + "}}", "{{ " + name + " }}"}
			for _, use := range uses {
				if value := f.Variables[name]; len(text)+strings.Count(text, use)*len(value) <= shell.MaxLine {
					text = strings.ReplaceAll(text, use, value)
				}
			}
		}
	}
	return text
}
