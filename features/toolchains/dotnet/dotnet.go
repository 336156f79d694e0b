// Package dotnet is the toolchain of .NET solutions and projects.
package dotnet

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Name:       "dotnet",
		Ecosystems: []discover.Ecosystem{dotnet()},
		Dialect:    dialect(),
		Runners:    runners(),
		Doubt:      toolchains.AgentMustCount("dotnet"),
		Problem:    problem,
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{
			Names: []string{"dotnet"}, Task: toolchains.FirstWordTask, Install: "install the .NET SDK",
			Plain: "--nologo --no-restore", Valued: "-v --verbosity",
		},
	}
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind != output.MissingSetup {
		return ""
	}
	return p.Fetch("dotnet restore")
}
