package jvm

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func gradle() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "gradle", Sources: jvmSources, Find: findGradle,
		Manifests: []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"},
	}
}

// findGradle gives checks to the top of each build alone. Gradle itself skips
// the modules that a change cannot affect.
func findGradle(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	included := map[string]bool{}
	for i, dir := range dirs {
		projects[i].Dir = dir
		if included[dir] {
			continue
		}
		scope := []string{dir}
		named := gradleIncludes(t.Text(dir, "settings.gradle") + t.Text(dir, "settings.gradle.kts"))
		for _, module := range dirs[i+1:] {
			rel := strings.TrimPrefix(module, dir+"/")
			separate := t.First(module, "settings.gradle", "settings.gradle.kts") != ""
			isNamed := func(name string) bool { return discover.Within(rel, name) || name == path.Base(rel) }
			switch {
			case !discover.Within(dir, module):
			case rel == "buildSrc", !separate && slices.ContainsFunc(named, isNamed):
				scope, included[module] = append(scope, module), true
			case !separate && t.First(dir, "settings.gradle", "settings.gradle.kts") != "":
				// Gradle refuses to run in a folder that the build around it leaves out.
				included[module] = true
			}
		}
		for _, name := range named {
			used, ok := discover.Resolve(dir, name)
			if ok && slices.Contains(dirs, used) && !slices.Contains(scope, used) {
				projects[i].Uses = append(projects[i].Uses, used)
			}
		}
		program := wrapper(t, dir, "gradlew", ".bat", "gradle")
		test := discover.NewCheck(dir, "gradle:test", protocol.KindTest, []string{"jvm"}, program, "test")
		build := discover.NewCheck(dir, "gradle:build", protocol.KindBuild, []string{"jvm"}, program, "build")
		test.Scope.Dirs, build.Scope.Dirs = scope, scope
		if t.Has(dir, "pom.xml") {
			test.SameAs, build.SameAs = discover.CheckID(dir, "maven:test"), discover.CheckID(dir, "maven:build")
		}
		projects[i].Checks = []protocol.Check{test, build}
	}
	return projects
}

// gradleIncludes lists the quoted names in a settings script, as paths.
func gradleIncludes(settings string) []string {
	var names []string
	for line := range strings.Lines(settings) {
		line, _, _ = strings.Cut(line, "//")
		for i, part := range strings.Split(strings.ReplaceAll(line, "'", `"`), `"`) {
			if i%2 == 1 && !strings.Contains(line, "rootProject.name") {
				names = append(names, strings.Trim(strings.ReplaceAll(part, ":", "/"), "/"))
			}
		}
	}
	return names
}
