// Package php is the toolchain of PHP projects: Composer's scripts, PHPUnit, Pest and PHPStan.
package php

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

const languageName = "php"

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{ecosystem()},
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
	const (
		install = "run `composer install`, or add it to require-dev in composer.json"
		plain   = "--colors* --no-coverage --testdox --verbose --do-not-cache-result --display-*"
	)
	composer := []string{"composer.json", "composer.lock"}
	tests := append(phpunitSettings(), composer...)
	return []toolchains.Runner{
		{Names: []string{"php"}, Interpreter: true, Observed: true, Install: "install PHP"},
		{
			Names: []string{"composer"}, Task: composerTask, Settings: composer, Install: "install Composer",
			Plain: "--ansi --no-ansi --no-interaction -n", Folder: "--working-dir -d",
		},
		{Names: []string{"phpunit"}, Observed: true, Settings: tests, Install: install, Plain: plain},
		{Names: []string{"pest"}, Observed: true, Settings: tests, Install: install, Plain: plain + " --compact"},
		{Names: []string{"artisan"}, Observed: true, Task: toolchains.FirstWordTask, Plain: plain + " --compact"},
		{
			Names: []string{"phpstan"}, Observed: true, Task: toolchains.Optional("analyse", "analyze"),
			Settings: []string{"phpstan*.neon", "phpstan.neon.dist"}, Install: install,
			Plain: "--no-progress --ansi --no-ansi --no-interaction", Valued: "--memory-limit --error-format",
		},
		{Names: []string{"psalm"}, Observed: true, Settings: []string{"psalm*.xml{,.dist}"}, Install: install},
		{Names: []string{"phpcs"}, Settings: []string{"{.,}phpcs.xml{,.dist}"}, Install: install, Plain: "-p -s -q"},
		{Names: []string{"php-cs-fixer"}, Settings: []string{".php-cs-fixer*.php"}, Install: install},
		{Names: []string{"pint"}, Settings: []string{"pint.json"}, Install: install},
	}
}

func launcher(program string, args []string) int {
	if program == "php" && (args[0] == "artisan" || strings.Contains(args[0], "vendor/bin/")) {
		return 1
	}
	return shell.LaunchedBy("composer exec")(program, args)
}

// composerTask reads `composer test` and `composer run-script test` alike.
func composerTask(args []string) (task string, rest []string) {
	if task, rest = toolchains.FirstWordTask(args); task == "run" || task == "run-script" {
		return toolchains.FirstWordTask(rest)
	}
	return task, rest
}

// trials leaves vendor to be copied: Composer's autoloader would follow a link back to the workspace's source.
func trials() toolchains.Trials {
	return toolchains.Trials{
		Installs: func(words []string) bool {
			return words[0] == "composer" && discover.HasAny(words, "install", "update", "require")
		},
		Unbound:       []string{"Call to undefined ", `Error: Class "`, "Undefined constant"},
		RanEverything: ranEverything,
	}
}

var stopsEarly = output.Pattern("", `--stop-on-|--bail|stopOn\w+\s*=\s*["'][^f0]`)

// ranEverything answers no for a check that names its own settings file, which is not read here.
func ranEverything(run toolchains.Pass) bool {
	text := run.Check.Command + run.Check.Script
	for _, name := range phpunitSettings() {
		text += discover.Text(run.Files, path.Join(run.Check.Cwd, name))
	}
	return run.EndsWith(runsTests) && stopsEarly.Match(text) == nil &&
		!toolchains.Mentions(run.Check, "-c", "--configuration")
}

func runsTests(words []string) bool {
	return discover.HasAny(words[:1], "phpunit", "pest", "paratest") ||
		words[0] == "artisan" && len(words) > 1 && words[1] == "test"
}

func doubt(p toolchains.Pass) string {
	commands := p.Commands()
	i := slices.IndexFunc(commands, runsTests)
	if i < 0 {
		return ""
	}
	picks := func(words []string, flag string) bool { return runsTests(words) && flag == "--dirty" }
	if doubt := p.PicksByChange(picks); doubt != "" {
		return doubt
	}
	if p.AgentOutput != "" && p.Uncounted() {
		return p.NoCounts()
	}
	return cmp.Or(p.EndedEarly(commands[i][0]), staleVendor(p))
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	manifest := p.Read(p.Cwd, "composer.json")
	install := "dependencies are not installed: run `composer install`" + toolchains.In(p.Cwd)
	switch {
	case missing.Kind == output.MissingSetup && missing.Name == missingPlatform:
		return "the installed PHP is not one that the dependencies accept: `composer check-platform-reqs` says why"
	case missing.Kind == output.MissingSetup:
		return install
	// A script names a package's program without its folder.
	case missing.Kind == output.MissingProgram && !p.Has(p.Cwd, "vendor") &&
		strings.Contains(manifest, "/"+missing.Name+`"`):
		return install
	}
	return ""
}

// only narrows a check that is one plain call of PHPUnit, with no filter of its own, or a script that is one.
// Pest shortens the names that it prints, so its tests cannot be picked.
func only(launchers shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "php", "phpunit", "composer")
	if len(words) == 0 || len(tests) == 0 || toolchains.Mentions(check, "--filter") {
		return check, false
	}
	call := launchers.Unwrap(words)
	if script := discover.Commands(launchers, check.Script); call[0] == "composer" && len(script) == 1 &&
		!strings.ContainsAny(check.Script, "<>#") && !slices.Contains(words, "--") {
		call, words = script[0], append(words, "--")
	}
	if call[0] != "phpunit" {
		return check, false
	}
	patterns := make([]string, len(tests))
	for i, test := range tests {
		// A method is picked with all its data sets, and a file by the class that it is named after.
		if m := testName.Match(test.Name); m != nil {
			patterns[i] = "^" + regexp.QuoteMeta(m[1]) + `\b`
		} else if class, found := strings.CutSuffix(path.Base(test.Path), ".php"); found && test.Name == "" {
			patterns[i] = `\b` + regexp.QuoteMeta(class) + "::"
		} else {
			return check, false
		}
	}
	filter := "--filter=/" + strings.Join(slices.Compact(patterns), "|") + "/"
	return toolchains.WithWords(check, append(words, filter)...), true
}
