package checks

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// workOf lists the commands of a check that can exercise a file. It reports
// false if their folder or arguments are known only when the check runs.
func workOf(check protocol.Check) (commands [][]string, known bool) {
	known = true
	for _, words := range discover.Commands(cmp.Or(check.Script, check.Command)) {
		for len(words) > 1 && among("c8 nyc", words[0]) && !strings.HasPrefix(words[1], "-") {
			words = shell.Unwrap(words[1:])
		}
		switch {
		case len(words) == 0 || discover.DoesNothing(words) || discover.IsChore(words) || discover.TraitsOf(builtin.All().Ecosystems(), words)&discover.Lints != 0:
		case check.Ecosystem == "node" && len(words) == 3 && builtin.All().Family(words[0]) == "npm" && words[1] == "run":
			// The script that it calls is part of the text.
		default:
			commands = append(commands, words)
			known = known && !among("cd pushd", words[0]) && !containsAny(strings.Join(words, " "), "$", " -C")
		}
	}
	return commands, known
}

// runnersLeaveOut says why none of a check's commands runs a Python or
// JavaScript test file. A command that is not understood may run anything.
func runnersLeaveOut(check protocol.Check, file string, files fs.FS) (why string) {
	commands, known := workOf(check)
	if !known || check.Kind != protocol.KindTest || !discover.Within(check.Cwd, file) {
		return ""
	}
	test, python := testFile{check, file, strings.TrimPrefix(file, check.Cwd+"/"), files}, path.Ext(file) == ".py"
	for _, words := range commands {
		run, reason := canonical(builtin.All(), words), ""
		node := among("mocha jest vitest ava tap", run.tool) || run.tool == "node" && slices.Contains(run.args, "--test")
		switch {
		case run.tool == "pytest" && python:
			reason = test.pytestSkips(run.args)
		case node && !python:
			reason = test.nodeSkips(run)
		case node || among("pytest tsc mypy pyright", run.tool) || run.tool == "go test" || run.tool == "cargo test":
			continue
		}
		if reason == "" {
			return ""
		}
		why = reason
	}
	return why
}

// testFile is a file that a check's runner may or may not collect.
type testFile struct {
	check protocol.Check
	// file starts at the workspace, and rel at the check's folder.
	file, rel string
	files     fs.FS
}

// text reads a file of the check's folder.
func (t testFile) text(name string) string {
	return discover.Text(t.files, path.Join(t.check.Cwd, name))
}

// settings returns the files of the check's folder whose names start so.
func (t testFile) settings(starts ...string) (texts []string) {
	entries, _ := fs.ReadDir(t.files, t.check.Cwd)
	for _, entry := range entries {
		if slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(entry.Name(), start) }) {
			texts = append(texts, t.text(entry.Name()))
		}
	}
	return texts
}

// stem is the file's name without its extension.
func (t testFile) stem() string {
	return strings.TrimSuffix(path.Base(t.file), path.Ext(t.file))
}

func hasLineStarting(text string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.Contains("\n"+text, "\n"+start) })
}
