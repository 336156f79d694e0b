package php

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// manifest is a composer.json. PHP writes an empty map as a list, which DecodeJSON passes over.
type manifest struct {
	Name             string
	Require          map[string]any
	RequireDev       map[string]any `json:"require-dev"`
	Scripts          map[string]any
	Replace, Provide map[string]any
	Autoload         autoload
	AutoloadDev      autoload `json:"autoload-dev"`
	Config           struct {
		BinDir    string `json:"bin-dir"`
		VendorDir string `json:"vendor-dir"`
	}
}

func (m manifest) vendorDir() string { return cmp.Or(m.Config.VendorDir, "vendor") }

func (m manifest) requires(packages ...string) bool {
	return slices.ContainsFunc(packages, func(name string) bool {
		return m.Require[name] != nil || m.RequireDev[name] != nil
	})
}

// program returns the words that start a tool: the project's own if one of these packages brings it.
func (m manifest) program(name string, packages ...string) []string {
	if !m.requires(packages...) {
		return []string{name}
	}
	bin := cmp.Or(m.Config.BinDir, path.Join(m.vendorDir(), "bin"))
	return []string{"php", path.Join(bin, name)}
}

func phpunitSettings() []string {
	return []string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"}
}

func ecosystem() discover.Ecosystem {
	return discover.Ecosystem{
		Name: languageName, Manifests: append(phpunitSettings(), "composer.json"), Sources: "*.php",
		Find: find, Traits: traits, Languages: []string{languageName}, Launcher: launcher,
		Folders: protocol.Folders{
			BuildFiles: []string{"composer.json"},
			Installed:  []protocol.InstalledFolder{{Name: "vendor", Marker: "composer/autoload_real.php"}},
		},
	}
}

func find(t *discover.Tree, dirs []string) (projects []discover.Project) {
	manifests := map[string]manifest{}
	for _, dir := range dirs {
		var m manifest
		decode := func(data []byte) error { return discover.DecodeJSON(data, &m) }
		if !t.Has(dir, "composer.json") || t.Parse(dir, "composer.json", decode) {
			manifests[dir] = m
		}
	}
	for _, dir := range dirs {
		m, readable := manifests[dir]
		if !readable {
			continue
		}
		// A package with no checks of its own, as in a monorepo, is left to those of the folder above.
		if found := checks(t, dir, m); len(found) > 0 {
			uses := slices.DeleteFunc(slices.Clone(dirs), func(other string) bool {
				return !m.requires(manifests[other].Name)
			})
			projects = append(projects, discover.Project{Dir: dir, Uses: uses, Checks: found})
		}
	}
	return projects
}

// checks returns the project's scripts, and its tools for the jobs that no script does.
func checks(t *discover.Tree, dir string, m manifest) []protocol.Check {
	all := scriptChecks(t, dir, m)
	add := func(name string, kind protocol.Kind, words ...string) {
		if !slices.ContainsFunc(all, func(check protocol.Check) bool { return check.Kind == kind }) {
			all = append(all, discover.NewCheck(dir, name, kind, []string{languageName}, words...))
		}
	}
	phpunit := m.program("phpunit", "phpunit/phpunit", "orchestra/testbench", "symfony/test-pack")
	if !m.requires("phpunit/phpunit") && t.OnDisk(dir, "vendor/bin/phpunit") {
		phpunit = []string{"php", "vendor/bin/phpunit"}
	}
	switch {
	case m.requires("pestphp/pest"):
		add("pest:test", protocol.KindTest, m.program("pest", "pestphp/pest")...)
	case t.First(dir, phpunitSettings()...) != "":
		add("phpunit:test", protocol.KindTest, phpunit...)
	case m.requires("phpunit/phpunit") && t.Has(dir, "tests"):
		add("phpunit:test", protocol.KindTest, append(phpunit, "tests")...)
	}
	if t.First(dir, "phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon") != "" {
		phpstan := m.program("phpstan", "phpstan/phpstan", "larastan/larastan", "nunomaduro/larastan")
		add("phpstan:typecheck", protocol.KindTypecheck, append(phpstan, "analyse", "--no-progress")...)
	}
	return all
}

// scriptChecks picks, for each job, the first script that ends by itself, changes no file and does something.
func scriptChecks(t *discover.Tree, dir string, m manifest) (all []protocol.Check) {
	for _, job := range []struct {
		kind  protocol.Kind
		names string
	}{
		{protocol.KindTest, "test tests phpunit pest test:unit"},
		{protocol.KindTypecheck, "phpstan analyse analyze stan psalm test:types"},
		{protocol.KindLint, "lint test:lint cs-check cs phpcs"},
	} {
		for name := range strings.FieldsSeq(job.names) {
			script := discover.Script{Tree: t, Name: name, Kind: job.kind}
			if follow(&script, m.Scripts, name); script.Usable() {
				check := discover.NewCheck(dir, "composer:"+name, script.TrueKind(), []string{languageName},
					"composer", name)
				check.Script = script.Text
				if len(all) > 0 && all[0].Kind == protocol.KindTest && callsWhole(m.Scripts, all[0], name) {
					check.PartOf = all[0].ID
				}
				all = append(all, check)
				break
			}
		}
	}
	return all
}

// callsWhole reports whether one of the steps of a check's script is another script, with no arguments.
func callsWhole(scripts map[string]any, check protocol.Check, name string) bool {
	steps := discover.Leaves(scripts[strings.TrimPrefix(check.Command, "composer ")])
	return discover.HasAny(steps, "@"+name, "@composer "+name)
}

// follow adds a script's steps, with those of the scripts that it calls.
func follow(script *discover.Script, scripts map[string]any, name string) {
	if slices.Contains(script.Called, name) {
		return
	}
	script.Called = append(script.Called, name)
	for _, step := range discover.Leaves(scripts[name]) {
		called, _, _ := strings.Cut(strings.TrimPrefix(step, "@composer "), " ")
		if called = strings.TrimPrefix(called, "@"); strings.HasPrefix(step, "@") && scripts[called] != nil {
			follow(script, scripts, called)
		} else if step != `Composer\Config::disableProcessTimeout` {
			step = strings.TrimPrefix(strings.Replace(step, "@putenv ", "export ", 1), "@")
			script.Text = strings.TrimPrefix(script.Text+"\n"+step, "\n")
			script.Commands = append(script.Commands, script.Tree.Commands(step)...)
		}
	}
}

// linters and analysers read a project's code and run none of it.
func linters() []string {
	return []string{"phpcs", "phpcbf", "php-cs-fixer", "pint", "parallel-lint", "rector", "phpmd", "ecs"}
}

func analysers() []string { return []string{"phpstan", "psalm"} }

var pharSuffix = output.Pattern("", `(?:-v?[\d.]+)?\.phar$`)

// toolOf names the tool that a command starts, however it is installed: `php -n tools/pint.phar` starts pint.
func toolOf(words []string) string {
	i := 0
	if words[0] == "php" {
		for i = 1; i < len(words) && strings.HasPrefix(words[i], "-"); i++ {
			if words[i] == "-d" || words[i] == "-c" {
				i++
			}
		}
	}
	if i >= len(words) {
		return words[0]
	}
	name := shell.Program(words[i])
	if !strings.HasSuffix(name, ".phar") {
		return name
	}
	return pharSuffix.Compiled().ReplaceAllString(name, "")
}

func traits(words []string) discover.Trait {
	tool := toolOf(words)
	lints, analyses := slices.Contains(linters(), tool), slices.Contains(analysers(), tool)
	fixes := slices.Contains([]string{"phpcbf", "php-cs-fixer", "pint", "rector"}, tool) &&
		!discover.HasAny(words, "--dry-run", "--test", "check")
	return discover.Lints.If(lints) | discover.ChecksTypes.If(analyses) |
		discover.Rewrites.If(fixes || analyses && discover.HasAny(words, "--generate-baseline", "--alter")) |
		discover.Watches.If(words[0] == "phpunit-watcher") |
		discover.Exercises.If(lints || analyses || runsTests(words))
}
