// Package recipes is the toolchain of Make and just, which wrap other tools.
package recipes

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{makefiles(), just()},
		Runners:    runners(),
		Doubt:      doubt,
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{
			Names: []string{"make", "gmake"}, Settings: makefiles().Manifests,
			Task: toolchains.FirstWordTask, Install: "install make, or add its folder to PATH",
			Plain: "-s --silent -k -B --no-print-directory", Valued: "-j --jobs", Folder: "-C --directory",
		},
		{
			Names: []string{"just"}, Settings: just().Manifests, Task: toolchains.FirstWordTask,
			Plain: "--no-color --pretty --verbose", Install: "install just, or add its folder to PATH",
		},
		{Names: []string{"sh"}, Interpreter: true}, {Names: []string{"bash"}, Interpreter: true},
		{Names: []string{"docker"}, Install: "install docker, or add its folder to PATH"},
		{Names: []string{"bats"}, Install: "install bats, or add its folder to PATH"},
	}
}
