package ruby

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// requireTests runs the tests of a project that has no task for them.
const requireTests = `Dir.glob("./test/**/{*_test,test_*}.rb").sort.each { |file| require file }`

// A Gemfile and a Rakefile are programs, and discovery runs nothing, so only what they spell out is known.
var (
	pathGem  = output.Pattern("", `(?m)^[^#\n]*\bpath(?::| *=>)? *\(?["']([^"'#]+)["']`)
	testTask = output.Pattern("",
		`(?m)^[^#\n]*(?:TestTask\.(?:new|create)(?:[ (]+[:"']test\b| *(?:do\b|\{|$))|`+
			`\btask[ (]+[:"']?test\b|Hoe\.spec)`)
)

func ecosystem() discover.Ecosystem {
	return discover.Ecosystem{
		Name: languageName, Manifests: []string{"Gemfile", "*.gemspec", "Rakefile", ".rspec"}, Sources: "*.rb",
		Find: find, Traits: traits, Languages: []string{languageName}, Launcher: launcher,
		Folders: protocol.Folders{BuildFiles: []string{"Gemfile"}},
	}
}

func find(t *discover.Tree, dirs []string) (projects []discover.Project) {
	for _, dir := range dirs {
		// A Rails engine keeps an application among its tests, which is part of them.
		amongTests := func(p discover.Project) bool {
			return discover.Within(path.Join(p.Dir, "test"), dir) || discover.Within(path.Join(p.Dir, "spec"), dir)
		}
		if slices.ContainsFunc(projects, amongTests) {
			continue
		}
		// A Gemfile that only installs a tool, as for a site's pages, makes no sub-project.
		if found := checks(t, dir); len(found) > 0 {
			projects = append(projects, discover.Project{Dir: dir, Uses: uses(t, dir), Checks: found})
		}
	}
	return projects
}

func uses(t *discover.Tree, dir string) (dirs []string) {
	for _, m := range pathGem.Compiled().FindAllStringSubmatch(t.Text(dir, "Gemfile"), -1) {
		if used, ok := discover.Resolve(dir, m[1]); ok && used != dir {
			dirs = append(dirs, used)
		}
	}
	return dirs
}

func checks(t *discover.Tree, dir string) (all []protocol.Check) {
	var launcher []string
	if slices.ContainsFunc(discover.Ancestors(dir), func(above string) bool { return t.Has(above, "Gemfile") }) {
		launcher = []string{"bundle", "exec"}
	}
	add := func(name string, kind protocol.Kind, words ...string) {
		all = append(all, discover.NewCheck(dir, name, kind, []string{languageName}, slices.Concat(launcher, words)...))
	}
	holds := func(folder, pattern string) bool { return len(t.Glob(path.Join(dir, folder), pattern, 1)) > 0 }
	rakefile, hasTests := t.Text(dir, "Rakefile"), holds("test", "{*_test,test_*}.rb")
	// Minitest's own specs may lie in spec too.
	minitestSpecs := !t.Has(dir, ".rspec") && strings.Contains(t.Text(dir, "spec/spec_helper.rb"), "minitest/")
	hasSpecs := holds("spec", "*_spec.rb")
	if hasSpecs && !minitestSpecs {
		add("rspec:test", protocol.KindTest, "rspec")
	}
	switch {
	case hasTests && t.Has(dir, "bin/rails") && t.Has(dir, "config/application.rb"):
		// The script sets Bundler up by itself.
		all = append(all,
			discover.NewCheck(dir, "rails:test", protocol.KindTest, []string{languageName}, "ruby", "bin/rails",
				"test"))
	case (holds("test", "*.rb") || hasSpecs && minitestSpecs) && testTask.Match(rakefile) != nil:
		add("rake:test", protocol.KindTest, "rake", "test")
	case hasTests:
		add("ruby:test", protocol.KindTest, "ruby", "-Ilib", "-Itest", "-e", requireTests, "--")
	}
	if t.Has(dir, ".standard.yml") {
		add("standard:lint", protocol.KindLint, "standardrb")
	} else if t.Has(dir, ".rubocop.yml") {
		add("rubocop:lint", protocol.KindLint, "rubocop")
	}
	return all
}

func traits(words []string) discover.Trait {
	lints := discover.HasAny(words[:1], "rubocop", "standardrb")
	corrects := discover.HasAny(words, "-a", "-A", "-x", "--autocorrect", "--autocorrect-all", "--auto-correct")
	return discover.Lints.If(lints) | discover.Rewrites.If(lints && corrects) |
		discover.Watches.If(words[0] == "guard") |
		discover.Exercises.If(lints || words[0] == "rspec" || words[0] == "rails" && runsTests(words))
}
