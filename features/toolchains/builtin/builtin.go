// Package builtin lists the toolchains, for main and for the tests that need all of them.
package builtin

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/cargo"
	"proofmark/features/toolchains/cmake"
	"proofmark/features/toolchains/dart"
	"proofmark/features/toolchains/dotnet"
	"proofmark/features/toolchains/elixir"
	"proofmark/features/toolchains/golang"
	"proofmark/features/toolchains/jvm"
	"proofmark/features/toolchains/mise"
	"proofmark/features/toolchains/node"
	"proofmark/features/toolchains/nox"
	"proofmark/features/toolchains/nx"
	"proofmark/features/toolchains/php"
	"proofmark/features/toolchains/python"
	"proofmark/features/toolchains/recipes"
	"proofmark/features/toolchains/ruby"
	"proofmark/features/toolchains/taskfile"
	"proofmark/features/toolchains/tox"
)

// All returns every toolchain. Their order is that of the checks in one folder.
func All() toolchains.Set {
	return toolchains.Set{
		golang.Toolchain(),
		node.Toolchain(),
		// Before Python, so that a skipped environment is the reason given when no test ran.
		tox.Toolchain(),
		nox.Toolchain(),
		python.Toolchain(),
		cargo.Toolchain(),
		jvm.Toolchain(),
		dotnet.Toolchain(),
		ruby.Toolchain(),
		php.Toolchain(),
		elixir.Toolchain(),
		dart.Toolchain(),
		cmake.Toolchain(),
		nx.Toolchain(),
		mise.Toolchain(),
		taskfile.Toolchain(),
		recipes.Toolchain(),
	}
}
