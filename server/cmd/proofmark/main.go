// Command proofmark records what a coding agent changed and what really ran.
// This file holds the lists of agents and platforms, and nothing else decides them.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"proofmark/drivers"
	"proofmark/drivers/android"
	"proofmark/drivers/backend"
	"proofmark/drivers/browser"
	"proofmark/drivers/node"
	"proofmark/drivers/python"
	"proofmark/drivers/terminal"
	"proofmark/features/engine"
	"proofmark/features/toolchains/builtin"
	"proofmark/server/agents"
	"proofmark/server/agents/claude"
	"proofmark/server/agents/codex"
	"proofmark/server/agents/copilot"
	"proofmark/server/agents/cursor"
	"proofmark/server/agents/opencode"
	"proofmark/server/cli"
	"proofmark/server/render"
)

// version is set by the linker for a release.
var version = "dev"

func allAgents() []agents.Agent {
	return []agents.Agent{claude.Agent(), codex.Agent(), cursor.Agent(), copilot.Agent(), opencode.Agent()}
}

func allPlatforms() []drivers.Platform {
	return []drivers.Platform{
		browser.Platform(),
		node.Platform(),
		python.Platform(),
		backend.Platform(),
		android.Platform(),
		terminal.Platform(),
	}
}

func dependencies() engine.Dependencies {
	return engine.Dependencies{
		Clients: agents.Clients(allAgents()), Toolchains: builtin.All(), Wording: render.Reason,
		Platforms: allPlatforms(),
	}
}

func main() {
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The first signal ends the checks in good order; a second ends Proofmark at once.
	context.AfterFunc(ctx, stop)
	env := cli.Env{
		Agents: allAgents(), Dependencies: dependencies(), Version: version, Stdin: os.Stdin, Stdout: os.Stdout,
		Stderr: os.Stderr,
	}
	if len(os.Args) > 2 && os.Args[1] == "hook" && !strings.HasPrefix(os.Args[2], "-") {
		// A fault that nothing can recover would exit with 2, which tells an agent to block.
		debug.SetTraceback("crash")
		cli.Hook(ctx, env, os.Args[2:])
		return 0
	}
	return cli.Run(ctx, env, os.Args[1:])
}
