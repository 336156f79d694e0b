// Package dotnet is the toolchain of .NET solutions and projects.
package dotnet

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
		Ecosystems: []discover.Ecosystem{dotnet()},
		Dialect:    dialect(),
		Runners:    runners(),
		Doubt:      toolchains.AgentMustCount("dotnet"),
		Problem:    problem,
		Observe:    observe,
		Expect:     expect,
		Only:       only,
		Trials:     trials(),
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{
			Names: []string{"dotnet"}, Task: toolchains.FirstWordTask, Install: "install the .NET SDK",
			Plain: "--nologo --no-restore", Valued: "-v --verbosity", Observed: true, Exclusive: true,
		},
	}
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind != output.MissingSetup {
		return ""
	}
	return p.Fetch("dotnet restore")
}

func runsTests(words []string) bool {
	return len(words) > 1 && words[0] == "dotnet" && words[1] == "test"
}

func builds(words []string) bool {
	return runsTests(words) || len(words) > 1 && words[0] == "dotnet" && words[1] == "build"
}

func trials() toolchains.Trials {
	return toolchains.Trials{
		Locks: []string{"packages.lock.json", "Directory.Packages.props"},
		// These folders hold absolute paths into the workspace.
		Classify: func(dir string) toolchains.Ignored {
			name := filepath.Base(dir)
			if (name == "bin" || name == "obj") && len(toolchains.FilesEndingIn(filepath.Dir(dir), "proj")) > 0 {
				return toolchains.Rebuilt
			}
			return toolchains.Copied
		},
		Installs: func(words []string) bool {
			return words[0] == "dotnet" && discover.HasAny(words, "restore", "install")
		},
	}
}

// methodName is a test's name that ends in its method's, as it does unless the test gives itself a title.
var methodName = output.Pattern("", `^([\pL\pN_.+]+)(?: ?\(.*)?$`)

// only picks tests by method. A name need not hold the class, and cannot pick one row of a
// parameterised test, so more tests may run than were asked for.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "dotnet")
	hasOwn := func(arg string) bool { return arg == "--" || strings.HasPrefix(arg, "--filter") }
	if len(words) < 2 || words[1] != "test" || len(tests) == 0 || slices.ContainsFunc(words, hasOwn) {
		return check, false
	}
	var filters []string
	for _, test := range tests {
		m := methodName.Match(test.Name)
		if m == nil {
			return check, false
		}
		filters = append(filters, "FullyQualifiedName~"+m[1])
	}
	return toolchains.WithWords(check, append(words, "--filter", strings.Join(slices.Compact(filters), "|"))...), true
}
