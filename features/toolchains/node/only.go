package node

import (
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// only starts a check's test runner by itself, so that no package manager runs a pre-script or installs anything.
func only(launchers shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words, line := soleRunner(launchers, check)
	if words == nil || len(tests) == 0 {
		return check, false
	}
	bare := discover.BareCommand(launchers, words)
	for _, word := range words[:len(words)-len(bare)] {
		if name, value, ok := strings.Cut(word, "="); ok {
			check = toolchains.WithEnv(check, name, value)
		}
	}
	files, pattern := pick(check.Cwd, tests)
	if files == nil && pattern == "" {
		return check, false
	}
	flags, paths := splitPaths(bare)
	if bare[0] == "node" || bare[0] == "tsx" {
		// A pattern does not find a subtest whose parent it does not match, so whole files are better.
		if files != nil {
			pattern = ""
		}
	}
	if pattern != "" {
		flags = append(flags, nameFlag(bare)+"="+pattern)
	}
	command := shell.Join(append(flags, files...)...)
	if files == nil {
		for _, given := range paths {
			// The shell must expand what it expanded in the script.
			if !strings.Contains(line, " "+given) || strings.ContainsAny(given, " '\"") {
				given = shell.Join(given)
			}
			command += " " + given
		}
	}
	var search []string
	for depth := range discover.Ancestors(check.Cwd) {
		search = append(search, filepath.FromSlash("./"+strings.Repeat("../", depth)+"node_modules/.bin"))
	}
	search = append(search, toolchains.Getenv(check, "PATH"))
	check = toolchains.WithEnv(check, "PATH", strings.Join(search, string(filepath.ListSeparator)))
	check.Command, check.Argv, check.Script = command, nil, ""
	if runtime.GOOS == "windows" {
		check.Argv = shell.Commands(command)[0] // cmd.exe expands no pattern, and would keep the quotes.
	}
	return check, true
}

// soleRunner returns a check's one command that runs tests, and its line. There is
// none if another step may make what the tests use, since that step would be left out.
func soleRunner(launchers shell.Launchers, check protocol.Check) (runner []string, from string) {
	for line := range strings.Lines(check.Command + "\n" + check.Script) {
		for _, words := range shell.Commands(line) {
			bare := discover.BareCommand(launchers, words)
			if len(bare) > 1 && discover.HasAny(bare[:1], "c8", "nyc") && nameFlag(bare[1:]) != "" {
				words, bare = slices.Concat(words[:len(words)-len(bare)], bare[1:]), bare[1:]
			}
			switch {
			case len(bare) == 0:
				return nil, ""
			case nameFlag(bare) != "":
				if runner != nil || discover.ContainsAny(line, "$", "`") {
					return nil, ""
				}
				runner, from = words, line
			case discover.HasAny(bare[:1], "npm", "pnpm", "yarn", "bun") && check.Script != "" && callsScript(bare):
			case discover.DoesNothing(bare) || nodeTraits(bare)&discover.Lints != 0 ||
				bare[0] == "tsc" && slices.Contains(bare, "--noEmit"):
			default:
				return nil, ""
			}
		}
	}
	return runner, from
}

// callsScript reports whether a package manager's command only runs a script of the same package.
func callsScript(words []string) bool {
	_, script := toolchains.Optional("run")(words[1:])
	return len(script) == 1 && !fansOut(words) && !discover.HasAny(script, "install", "i", "ci", "rebuild")
}

// nameFlag returns the flag by which a command picks tests by name, or "" if it runs none.
func nameFlag(words []string) string {
	switch {
	case discover.HasAny(words[:1], "jest", "vitest"):
		return "--testNamePattern"
	case words[0] == "mocha":
		return "--grep"
	case discover.HasAny(words[:1], "node", "tsx") && slices.Contains(words, "--test"),
		words[0] == "bun" && len(words) > 1 && words[1] == "test":
		return "--test-name-pattern"
	}
	return ""
}

// pick returns the tests' files, if all are known, and a pattern for their names, if all have one.
func pick(cwd string, tests []protocol.TestResult) (files []string, pattern string) {
	var names []string
	located, named := true, true
	for _, test := range tests {
		rel, err := filepath.Rel(cwd, test.Path)
		// A failure's path may be that of the source or the helper in which it threw.
		located = located && err == nil && test.Path != "" &&
			(test.Name == "" || ownLanguage().IsTest(path.Base(test.Path)))
		named = named && test.Name != ""
		files = append(files, "./"+filepath.ToSlash(rel))
		name, clipped := strings.CutSuffix(test.Name, "…")
		// No argument of a command can hold a zero byte.
		name = strings.NewReplacer(" › ", "( › | )", " > ", "( > | )", "\x00", `\x00`).
			Replace(regexp.QuoteMeta(name))
		if clipped {
			name += ".*"
		}
		names = append(names, name)
	}
	if named {
		pattern = "^ ?(" + strings.Join(names, "|") + ")$"
	}
	if !located {
		return nil, pattern
	}
	return slices.Compact(slices.Sorted(slices.Values(files))), pattern
}

// splitPaths splits a runner's command into the paths of tests and the other words. It drops --coverage.
func splitPaths(words []string) (others, paths []string) {
	const takeNoValue = " --test --run --ci --runInBand -i --verbose --silent --recursive --exit --bail -b " +
		"--check-leaks --globals --parallel --coverage --forceExit --passWithNoTests --enable-source-maps " +
		"--colors --detectOpenHandles --test-force-exit "
	for i, word := range words {
		before := words[max(0, i-1)]
		isValue := strings.HasPrefix(before, "-") && !strings.Contains(before, "=") &&
			!strings.Contains(takeNoValue, " "+before+" ") &&
			!strings.HasPrefix(before, "--no-") && !strings.HasPrefix(before, "--experimental-")
		isSubcommand := i == 1 && (word == "run" || word == "test" && before == "bun")
		switch {
		case word == "--coverage": // A part of the suite would miss its thresholds.
		case i == 0 || isValue || strings.HasPrefix(word, "-") || isSubcommand:
			others = append(others, word)
		default:
			paths = append(paths, word)
		}
	}
	return others, paths
}
