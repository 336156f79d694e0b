package python

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// only returns the check with a command that runs just these tests. It reports false unless the check is one
// plain call of pytest, unittest or Django's test runner.
func only(launchers shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	commands := shell.Commands(check.Command)
	if len(commands) != 1 || len(tests) == 0 || check.Script != "" || strings.ContainsAny(check.Command, "$`<>|&;~") {
		return check, false
	}
	words := commands[0]
	bare := launchers.Unwrap(words)
	// Variables that are set before the command are not among its words.
	if !strings.HasPrefix(strings.TrimLeft(check.Command, `'" `), words[0]) {
		return check, false
	}
	var args []string
	var ok bool
	switch runnerOf(bare) {
	case "pytest":
		args, ok = pytestOnly(check.Cwd, bare[1:], tests)
	case "unittest", "django":
		args, ok = unittestOnly(check.Cwd, bare[1:], tests)
	}
	if !ok {
		return check, false
	}
	words = slices.Concat(words[:len(words)-len(bare)+1], args)
	switch shell.Program(words[0]) {
	case "uv":
		words = slices.Insert(words, 2, "--no-sync")
	case "pdm":
		words = slices.Insert(words, 2, "--skip=:all")
	}
	check.Command, check.Argv = shell.Join(words...), words
	return check, true
}

// pytestOnly returns pytest's arguments with the flags kept, and the paths replaced by the tests' ids.
func pytestOnly(cwd string, given []string, tests []protocol.TestResult) (args []string, ok bool) {
	for i, arg := range given {
		var flag string
		if i > 0 && strings.HasPrefix(given[i-1], "-") && !strings.Contains(given[i-1], "=") {
			flag = given[i-1]
		}
		switch {
		case strings.HasPrefix(arg, "-") ||
			slices.Contains(strings.Fields(pytestValued+" -k -m -p -c -o -W --cov --ignore"), flag):
			args = append(args, arg)
		case flag != "" && !slices.Contains(strings.Fields(pytestPlain), flag):
			return nil, false // It may be a path or the flag's value.
		}
	}
	for _, test := range tests {
		id := test.Name
		if id == "" && test.Path != "" {
			id = fromFolder(cwd, test.Path)
		}
		isTestID := strings.Contains(id, "::") || path.Ext(id) == ".py"
		if !isTestID || strings.HasPrefix(id, "-") || strings.HasPrefix(id, "@") {
			return nil, false
		}
		args = append(args, id)
	}
	return args, true
}

// unittestOnly picks tests with -k, which leaves the way that they are found and imported as it is.
func unittestOnly(cwd string, given []string, tests []protocol.TestResult) (args []string, ok bool) {
	if slices.Contains(given, "-k") {
		return nil, false // More patterns would add tests.
	}
	args = slices.Clone(given)
	for _, test := range tests {
		name, _, _ := strings.Cut(test.Name, " ") // A subtest's values follow.
		owner, method := strings.TrimSuffix(name, path.Ext(name)), path.Ext(name)
		switch {
		case name == "" && path.Ext(test.Path) == ".py":
			// The module's name starts at whichever folder is on the path.
			module := strings.TrimSuffix(fromFolder(cwd, test.Path), ".py")
			for rest, more := module, true; more; _, rest, more = strings.Cut(rest, "/") {
				args = append(args, "-k", strings.ReplaceAll(rest, "/", ".")+".*")
			}
		case method == "" || strings.HasPrefix(name, "unittest.loader.") || strings.HasPrefix(name, "-"):
			return nil, false
		case slices.Contains([]string{".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule"}, method):
			args = append(args, "-k", owner+".*")
		default:
			args = append(args, "-k", "*"+name) // Without a star, a pattern matches any part of a name.
		}
	}
	return args, true
}
