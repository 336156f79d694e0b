// Package ruby is the toolchain of Ruby projects: RSpec, Minitest, test-unit, Rails and RuboCop.
package ruby

import (
	"slices"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

const languageName = "ruby"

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
	const addGem = "add it to the Gemfile and run `bundle install`, or install its gem"
	bundled := []string{"Gemfile", "Gemfile.lock"}
	return []toolchains.Runner{
		{Names: []string{"ruby"}, Interpreter: true, Observed: true, Install: "install Ruby"},
		{Names: []string{"bundle", "bundler"}, Settings: bundled, Install: "install Ruby, which comes with Bundler"},
		{
			Names: []string{"rspec"}, Observed: true, Settings: []string{".rspec"}, Install: addGem,
			Plain:  "--color --no-color --force-color --backtrace -b --no-profile --no-fail-fast -fd -fp",
			Valued: "--format -f --seed --order",
		},
		{
			Names: []string{"rake"}, Observed: true, Settings: []string{"Rakefile"}, Install: addGem,
			Task: toolchains.FirstWordTask, Plain: "--trace -t --quiet -q --silent -s",
		},
		{
			Names: []string{"rails"}, Observed: true, Settings: bundled, Install: addGem,
			Task:  toolchains.FirstWordTask,
			Plain: "--verbose -v --backtrace -b --color --no-color --defer-output -d", Valued: "--seed -s",
		},
		{
			Names: []string{"rubocop"}, Settings: []string{".rubocop.yml", ".rubocop_todo.yml"}, Install: addGem,
			Plain: "--color --no-color --parallel -P", Valued: "--format -f",
		},
		{Names: []string{"standardrb"}, Settings: []string{".standard.yml", ".standard_todo.yml"}, Install: addGem},
	}
}

func launcher(program string, args []string) int {
	if program == "ruby" && discover.HasAny(args[:1], "bin/rails", "bin/rake", "bin/rspec") {
		return 1
	}
	return shell.LaunchedBy("bundle exec")(program, args)
}

func trials() toolchains.Trials {
	return toolchains.Trials{
		Classify: func(dir string) toolchains.Ignored {
			// Bundler installs into a folder such as vendor/bundle, with one folder for each version of Ruby.
			if toolchains.Has(dir, "gems") && toolchains.Has(dir, "specifications") {
				return toolchains.Linked
			}
			return toolchains.Copied
		},
		Installs: func(words []string) bool {
			return discover.HasAny(words[:1], "bundle", "gem") &&
				(len(words) == 1 || discover.HasAny(words[1:2], "install", "update"))
		},
		Unbound:       []string{"NameError:", "NoMethodError:", "LoadError:"},
		RanEverything: ranEverything,
	}
}

// ranEverything leaves Rake out, since one of its tasks may be several runs, of which the first to fail is the last.
func ranEverything(run toolchains.Pass) bool {
	check, place := run.Check, toolchains.Place{Root: run.Root, Cwd: run.Check.Cwd}
	text := check.Command + check.Script + toolchains.Getenv(check, "SPEC_OPTS") + run.Outcome.Excerpt
	for _, name := range []string{".rspec", ".rspec-local", "spec/spec_helper.rb", "spec/rails_helper.rb"} {
		text += place.Read(check.Cwd, name)
	}
	text += toolchains.Place{Root: toolchains.Getenv(check, "HOME")}.Read(".", ".rspec")
	stops := discover.ContainsAny(text, "fail-fast", "fail_fast", "Interrupt") ||
		run.Runs("rails") && toolchains.Mentions(check, "-f")
	return !stops && run.EndsWith(func(words []string) bool {
		return words[0] != "rake" && runsTests(words)
	})
}

// runsTests reports whether a command is one that ends with test counts.
func runsTests(words []string) bool {
	return words[0] == "rspec" ||
		discover.HasAny(words[:1], "rake", "rails") && discover.HasAny(words[1:], "test", "spec")
}

func doubt(p toolchains.Pass) string {
	commands := p.Commands()
	i := slices.IndexFunc(commands, runsTests)
	switch {
	case i < 0:
		return ""
	case toolchains.Mentions(p.Check, "--dry-run"):
		return "with `--dry-run` it runs no test: take that flag out of the check"
	case p.AgentOutput != "" && p.Uncounted():
		return p.NoCounts()
	case showsFewerThanItCounts(p):
		return "RSpec counted an example that it did not finish, so its run may have ended early: " +
			"look for a call of exit in the code under test"
	}
	picks := func(words []string, flag string) bool {
		return words[0] == "rspec" && (flag == "--only-failures" || flag == "--next-failure")
	}
	if doubt := p.PicksByChange(picks); doubt != "" {
		return doubt
	}
	return p.EndedEarly(commands[i][0])
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	switch {
	case missing.Kind != output.MissingSetup:
		return ""
	case missing.Name == missingVersion:
		return "the installed Ruby is not the one that the Gemfile asks for: install that one"
	}
	return "gems are not installed: run `bundle install`" + toolchains.In(p.Cwd)
}
