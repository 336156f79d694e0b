// Package cmake is the toolchain of C and C++ projects that CMake builds.
package cmake

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{cmake()},
		Dialect:    dialect(),
		Runners:    runners(),
		Doubt:      toolchains.AgentMustCount("cmake"),
		Observe:    observe,
		Expect:     expect,
		Only:       only,
	}
}

func runners() []toolchains.Runner {
	const plain, compiler = "--output-on-failure -V --verbose --parallel", "install a C and C++ compiler"
	return []toolchains.Runner{
		{Names: []string{"cmake"}, Plain: plain, Valued: "-j", Install: "install CMake", Observed: true},
		{Names: []string{"ctest"}, Plain: plain, Valued: "-j", Install: "install CMake", Observed: true},
		{Names: []string{"cc"}, Install: compiler}, {Names: []string{"gcc"}, Install: compiler},
		{Names: []string{"g++"}, Install: compiler}, {Names: []string{"clang"}, Install: compiler},
		{Names: []string{"ninja"}, Install: "install ninja, or add its folder to PATH"},
	}
}
