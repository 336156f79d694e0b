package cmake

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func cmake() discover.Ecosystem {
	return discover.Ecosystem{
		Name: "cmake", Manifests: []string{"CMakeLists.txt"}, Sources: "*.{c,cc,cpp,cxx}", Find: findCMake,
		Folders: protocol.Folders{BuildMarkers: []string{"CMakeCache.txt"}},
	}
}

// findCMake takes only folders whose build is configured. Configuring picks a
// compiler and options, which is for the user to do.
func findCMake(t *discover.Tree, dirs []string) []discover.Project {
	var projects []discover.Project
	for _, dir := range dirs {
		folders := []string{"build", "_build", "cmake-build-debug"}
		i := slices.IndexFunc(folders, func(folder string) bool { return t.OnDisk(dir, folder+"/CMakeCache.txt") })
		if i < 0 {
			if dir == "." && t.First(dir, "Makefile", "pyproject.toml", "package.json", "Cargo.toml", "go.mod") == "" {
				t.Warn("CMakeLists.txt has no configured build folder: run `cmake -B build` to get its checks")
			}
			continue
		}
		languages := []string{"c", "assembly"}
		build := discover.NewCheck(dir, "cmake:build", protocol.KindBuild, languages, "cmake", "--build", folders[i])
		p := discover.Project{Dir: dir, Checks: []protocol.Check{build}}
		if t.OnDisk(dir, folders[i]+"/CTestTestfile.cmake") {
			words := []string{"ctest", "--test-dir", folders[i]}
			// Visual Studio, Xcode and Ninja Multi-Config keep several configurations in one
			// folder. `cmake --build` makes Debug, and ctest runs nothing until it is told which.
			if slices.ContainsFunc([]string{"ALL_BUILD.vcxproj", "CMakeScripts", "build-Debug.ninja"},
				func(name string) bool { return t.OnDisk(dir, folders[i]+"/"+name) }) {
				words = append(words, "-C", "Debug")
			}
			test := discover.NewCheck(dir, "cmake:test", protocol.KindTest, languages, words...)
			test.Argv = append(strings.Fields(test.Command), "--output-on-failure")
			// ctest builds nothing: it runs whichever programs are there.
			test.After = []string{build.ID}
			p.Checks = append(p.Checks, test)
		}
		projects = append(projects, p)
	}
	return projects
}
