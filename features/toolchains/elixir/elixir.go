// Package elixir is the toolchain of Mix projects.
package elixir

import (
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{mix()},
		Dialect:    dialect(),
		Runners:    runners(),
		Trials:     trials(),
		Doubt:      doubt,
		Problem:    problem,
		Observe:    observe,
		Expect:     expect,
		Only:       only,
	}
}

func runners() []toolchains.Runner {
	const install = "install Elixir"
	return []toolchains.Runner{
		{
			Names: []string{"mix"}, Task: toolchains.FirstWordTask, Install: install, Observed: true,
			Plain: "--color --no-color --trace --force --warnings-as-errors", Valued: "--seed --max-cases --slowest",
		},
		// Only the task that reads these settings can prove them. Those of Mix itself are in its record.
		{Names: []string{"mix-format"}, Settings: []string{".formatter.exs"}},
		{Names: []string{"mix-credo"}, Settings: []string{".credo.exs"}},
		{Names: []string{"elixir"}, Install: install},
		{Names: []string{"erl"}, Install: "install Erlang"},
	}
}

func trials() toolchains.Trials {
	return toolchains.Trials{
		Classify: func(dir string) toolchains.Ignored {
			if filepath.Base(dir) == "deps" && toolchains.Has(filepath.Dir(dir), "mix.exs") {
				return toolchains.Linked
			}
			return toolchains.Copied
		},
		Installs: func(words []string) bool {
			return words[0] == "mix" && discover.HasAny(words, "deps.get", "deps.update")
		},
		Unbound: []string{"(UndefinedFunctionError)"},
		RanEverything: func(run toolchains.Pass) bool {
			return run.EndsWith(runsTests) && !toolchains.Mentions(run.Check, "--max-failures")
		},
	}
}

func runsTests(words []string) bool { return len(words) > 1 && words[0] == "mix" && words[1] == "test" }

func doubt(p toolchains.Pass) string {
	if !slices.ContainsFunc(p.Commands(), runsTests) {
		return ""
	}
	picks := func(words []string, flag string) bool {
		return runsTests(words) && (flag == "--stale" || flag == "--failed")
	}
	if doubt := p.PicksByChange(picks); doubt != "" {
		return doubt
	}
	if p.AgentOutput != "" && p.Uncounted() {
		return p.NoCounts()
	}
	return p.EndedEarly("mix")
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	switch {
	case missing.Kind != output.MissingSetup:
		return ""
	case missing.Name == missingHex:
		return "Hex is not installed: run `mix local.hex --force`, then `mix deps.get`" + toolchains.In(p.Cwd)
	case missing.Name == missingVersion:
		return "the installed Elixir is not one that mix.exs accepts: install one that it does"
	}
	return "dependencies are not installed: run `mix deps.get`" + toolchains.In(p.Cwd)
}

// only picks tests by name, in whichever modules have one of that name, or else whole files.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "mix")
	// Filters and paths add to each other, so a check that has its own cannot be narrowed.
	filters := func(arg string) bool {
		return !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--only") || strings.HasPrefix(arg, "--include")
	}
	if len(words) < 2 || words[1] != "test" || len(tests) == 0 || slices.ContainsFunc(words[2:], filters) {
		return check, false
	}
	byName := tests[0].Name != ""
	for _, test := range tests {
		name := testName.Match(test.Name)
		file, err := filepath.Rel(check.Cwd, test.Path)
		switch {
		case byName && name != nil:
			words = append(words, "--only", "test:"+name[1])
		case !byName && test.Name == "" && err == nil && strings.HasSuffix(file, ".exs"):
			words = append(words, "./"+filepath.ToSlash(file))
		default:
			return check, false
		}
	}
	return toolchains.WithWords(check, words...), true
}
