package node

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// maxTestsRead is how many of a package's tests are searched for imports of
// its built output. One with more is taken to import it.
const maxTestsRead = 200

// buildsFirst lists the build checks that must run before a script, because it uses their git-ignored output.
// Such output is in no snapshot, so only a build on the same files shows it to be current.
func (p *nodePackage) buildsFirst(
	t *discover.Tree, s packageScript, packages map[string]*nodePackage, uses []string,
) []string {
	if s.Kind == protocol.KindLint || s.Kind == protocol.KindFormat {
		return nil
	}
	var after []string
	for _, dir := range uses {
		if used := packages[dir]; used != nil && len(used.builtEntries(t)) > 0 {
			after = append(after, discover.CheckID(dir, used.manager+":build"))
		}
	}
	build, builds := p.script("build")
	runsBuild := slices.Contains(s.Called, "build") || strings.Contains(s.Text, build.Text)
	if builds && s.Kind == protocol.KindTest && !runsBuild && p.testsUseOutput(t, s) {
		after = append(after, discover.CheckID(p.dir, p.manager+":build"))
	}
	return after
}

// ordersBuilds reports whether a root package's script goes through a task runner that is told to build first.
func (p *nodePackage) ordersBuilds(t *discover.Tree, s packageScript) bool {
	return slices.Contains(s.Called, "build") ||
		s.Any(func(words []string) bool { return discover.HasAny(words[:1], "turbo", "nx", "lerna") }) &&
			strings.Contains(t.Text(p.dir, "turbo.json")+t.Text(p.dir, "nx.json"), `"^build"`)
}

// builtEntries lists the folders that the package's entry points lie in and
// that only its build makes.
func (p *nodePackage) builtEntries(t *discover.Tree) []string {
	if _, builds := p.script("build"); !builds {
		return nil
	}
	var folders []string
	for _, entry := range slices.Concat([]string{p.Main, p.Types}, discover.Leaves(p.Exports), discover.Leaves(p.Bin)) {
		if folder, _, nested := strings.Cut(path.Clean(entry), "/"); nested && folder != "" && !t.Has(p.dir, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (p *nodePackage) testsUseOutput(t *discover.Tree, s packageScript) bool {
	if p.buildsBesideSource(t) {
		return true
	}
	folders := p.builtEntries(t)
	var signs []string
	if len(folders) > 0 {
		for _, quote := range []string{`"`, `'`} {
			for _, self := range []string{"..", "../", "../..", p.Name} {
				signs = append(signs, "from "+quote+self+quote, "require("+quote+self+quote, "import("+quote+self+quote)
			}
		}
	}
	build, _ := p.script("build")
	for _, folder := range []string{"dist", "build", "lib", "out"} {
		if !t.Has(p.dir, folder) && (strings.Contains(build.Text, folder+"/") || t.OnDisk(p.dir, folder)) {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 {
		return false
	}
	for _, folder := range folders {
		inFolder := func(word string) bool { return discover.Within(folder, path.Clean(word)) }
		if s.Any(func(words []string) bool { return slices.ContainsFunc(words[1:], inFolder) }) {
			return true
		}
		signs = append(signs, "./"+folder+"/", "./"+folder+`"`, "./"+folder+"'", `"`+folder+"/", "'"+folder+"/")
	}
	const extensions = ".{js,jsx,mjs,cjs,ts,tsx,mts}"
	tests := t.Glob(p.dir, "{*.test,*.spec,test,test-*}"+extensions, maxTestsRead+1)
	for _, folder := range []string{"test", "tests", "__tests__"} {
		tests = append(tests, t.Glob(path.Join(p.dir, folder), "*"+extensions, maxTestsRead+1)...)
	}
	slices.Sort(tests)
	tests = slices.Compact(tests)
	return len(tests) > maxTestsRead || slices.ContainsFunc(tests, func(file string) bool {
		return discover.ContainsAny(t.Text(".", file), signs...)
	})
}

// buildsBesideSource reports whether ignored .js files lie beside their .ts, where a runner
// prefers them. A few are enough to tell, and every hook looks at each of those again.
func (p *nodePackage) buildsBesideSource(t *discover.Tree) bool {
	const sample = 5
	hasTwoExtensions := func(file string) bool { return strings.Contains(stem(file), ".") }
	sources := slices.DeleteFunc(t.Glob(p.dir, "*.{ts,tsx}", maxTestsRead), hasTwoExtensions)
	return slices.ContainsFunc(sources[:min(sample, len(sources))], func(source string) bool {
		return !t.Has(path.Dir(source), stem(source)+".js") && t.OnDisk(path.Dir(source), stem(source)+".js")
	})
}
