package jvm

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

const jvmSources = "*.{java,kt,scala,groovy}"

func maven() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "maven", Manifests: []string{"pom.xml"}, Sources: jvmSources, Find: findMaven, Traits: traits,
		Folders: protocol.Folders{Generated: []string{"target"}},
	}
}

// traits knows the formatting goals of Maven's plugins, and the same tasks of Gradle's.
func traits(words []string) discover.Trait {
	return discover.Rewrites.If(discover.HasAny(words[:1], "mvn", "mvnw", "gradle", "gradlew") &&
		discover.HasAny(words[1:], "spotless:apply", "fmt:format", "spotlessApply", "ktlintFormat"))
}

type pom struct {
	ArtifactID   string   `xml:"artifactId"`
	Modules      []string `xml:"modules>module"`
	Dependencies []string `xml:"dependencies>dependency>artifactId"`
}

// findMaven gives checks to the top of each build alone: a module cannot be
// built by itself without installing its siblings.
func findMaven(t *discover.Tree, dirs []string) []discover.Project {
	poms, modules, topOf, dirOf := map[string]pom{}, map[string][]string{}, map[string]string{}, map[string]string{}
	for _, dir := range dirs {
		var p pom
		if !t.Parse(dir, "pom.xml", func(data []byte) error { return discover.DecodeXML(data, &p) }) {
			continue
		}
		poms[dir], dirOf[p.ArtifactID] = p, dir
		for _, module := range p.Modules {
			if target, ok := discover.Resolve(dir, strings.TrimSuffix(strings.TrimSpace(module), "/pom.xml")); ok {
				modules[dir], topOf[target] = append(modules[dir], target), dir
			}
		}
	}
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		projects[i].Dir = dir
		if _, readable := poms[dir]; !readable || topOf[dir] != "" {
			continue
		}
		scope := append([]string{dir}, discover.Closure(modules, dir)...)
		for _, module := range scope {
			for _, artifact := range poms[module].Dependencies {
				if used, ok := dirOf[artifact]; ok && !slices.Contains(scope, used) {
					projects[i].Uses = append(projects[i].Uses, used)
				}
			}
		}
		program := wrapper(t, dir, "mvnw", ".cmd", "mvn")
		// -q would hide the test counts.
		test := discover.NewCheck(dir, "maven:test", protocol.KindTest, []string{"jvm"}, program, "-B", "test")
		build := discover.NewCheck(dir, "maven:build", protocol.KindBuild, []string{"jvm"},
			program, "-q", "-DskipTests", "package")
		test.Scope.Dirs, build.Scope.Dirs = scope, scope
		hasTests := func(module string) bool { return t.First(module, "src/test", "test") != "" }
		test.NoTests = !slices.ContainsFunc(scope, hasTests)
		projects[i].Checks = []protocol.Check{test, build}
	}
	return projects
}

// wrapper returns the nearest copy of a build tool's wrapper script, or the tool itself.
func wrapper(t *discover.Tree, dir, script, windowsExt, tool string) string {
	for up, above := range discover.Ancestors(dir) {
		switch {
		case runtime.GOOS == "windows" && up == 0 && t.Has(above, script+windowsExt):
			return script + windowsExt
		case runtime.GOOS != "windows" && t.Has(above, script) && up == 0:
			return "./" + script
		case runtime.GOOS != "windows" && t.Has(above, script):
			return path.Join(strings.Repeat("../", up), script)
		}
	}
	return tool
}
