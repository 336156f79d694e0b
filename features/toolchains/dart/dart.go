// Package dart is the toolchain of Dart and Flutter packages.
package dart

import (
	"path/filepath"
	"regexp"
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
		Ecosystems: []discover.Ecosystem{pub()},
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
	const plain, valued = "--color --no-color --chain-stack-traces --no-pub", "-r --reporter -j --concurrency"
	return []toolchains.Runner{
		{
			Names: []string{"dart"}, Task: task, Install: "install the Dart SDK",
			Plain: plain, Valued: valued, Observed: true,
		},
		{Names: []string{"flutter"}, Task: task, Install: "install Flutter", Plain: plain, Valued: valued},
	}
}

// task takes `dart run test` for `dart test`, and `dart analyze .` for `dart analyze`.
func task(args []string) (string, []string) {
	name, rest := toolchains.FirstWordTask(args)
	if name == "run" && len(rest) > 0 && rest[0] == "test" {
		return "test", rest[1:]
	}
	if name == "analyze" {
		rest = slices.DeleteFunc(rest, func(arg string) bool { return arg == "." })
	}
	return name, rest
}

func runsTests(words []string) bool {
	name, _ := task(words[1:])
	return name == "test" && slices.Contains([]string{"dart", "flutter"}, shell.Program(words[0]))
}

func trials() toolchains.Trials {
	return toolchains.Trials{
		Installs: func(words []string) bool {
			return discover.HasAny(words[:1], "dart", "flutter") && slices.Contains(words, "pub")
		},
		RanEverything: func(run toolchains.Pass) bool {
			return run.EndsWith(runsTests) && !toolchains.Mentions(run.Check, "--fail-fast")
		},
	}
}

func doubt(p toolchains.Pass) string {
	switch {
	case !slices.ContainsFunc(p.Commands(), runsTests):
		return ""
	case p.AgentOutput != "" && p.Uncounted():
		return p.NoCounts()
	}
	return p.EndedEarly("dart", "flutter")
}

func problem(p toolchains.Place, check protocol.Check, missing output.Missing) string {
	get := "dart pub get"
	if toolchains.Runs(p.Launchers, check, "flutter") {
		get = "flutter pub get"
	}
	switch {
	case missing.Kind == output.MissingSetup && missing.Name == missingDownload:
		return p.Fetch(get)
	case missing.Kind == output.MissingSetup && missing.Name == missingRunner:
		return "package:test is not a dependency: run `dart pub add dev:test`" + toolchains.In(p.Cwd)
	case missing.Kind == output.MissingSetup:
		return "the installed SDK is not one that pubspec.yaml accepts: install one that it does"
	case missing.Kind == output.MissingModule && awaitsInstall(p, missing.Name):
		return "dependencies are not installed: run `" + get + "`" + toolchains.In(p.Cwd)
	}
	return ""
}

// awaitsInstall reports whether pubspec.yaml names a package, its own included, that pub has not yet resolved.
func awaitsInstall(p toolchains.Place, name string) bool {
	spec, _ := readPubspec([]byte(p.Read(p.Cwd, "pubspec.yaml"))) // One that cannot be read names nothing.
	if _, declared := spec.dependencies()[name]; !declared && name != spec.Name {
		return false
	}
	return !slices.ContainsFunc(p.Folders(), func(dir string) bool {
		return strings.Contains(p.Read(dir, packageConfig), `"name": "`+name+`"`)
	})
}

// only picks tests by their whole names, or else whole files.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "dart", "flutter")
	if words == nil || !runsTests(words) || len(tests) == 0 {
		return check, false
	}
	var names, files []string
	for _, test := range tests {
		file, err := filepath.Rel(check.Cwd, test.Path)
		if test.Name != "" && !isHook(test.Name) {
			names = append(names, regexp.QuoteMeta(test.Name))
		} else if test.Name == "" && err == nil && strings.HasSuffix(file, "_test.dart") {
			files = append(files, "./"+filepath.ToSlash(file))
		}
	}
	if len(names) == len(tests) {
		return toolchains.WithWords(check, append(words, "--name=^(?:"+strings.Join(names, "|")+")$")...), true
	}
	// Paths add to each other, so a check that may have its own cannot be narrowed by them.
	_, args := task(words[1:])
	mayBePath := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	if len(files) < len(tests) || slices.ContainsFunc(args, mayBePath) {
		return check, false
	}
	return toolchains.WithWords(check, append(words, files...)...), true
}

// isHook reports whether a name is that of a group's setup or teardown, which cannot be picked like a test.
func isHook(name string) bool {
	return strings.HasSuffix(name, "(setUpAll)") || strings.HasSuffix(name, "(tearDownAll)")
}
