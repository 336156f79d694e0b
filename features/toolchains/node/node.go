// Package node is the toolchain of JavaScript and TypeScript projects, on Node, Bun or Deno.
package node

import (
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Name:       "node",
		Ecosystems: []discover.Ecosystem{node(), deno()},
		Dialect:    dialect(),
		Runners:    runners(),
		Prepare:    prepare,
		Observe:    observe,
		Measures:   measures,
		Doubt:      doubt,
		Problem:    problem,
	}
}

func runners() []toolchains.Runner {
	const (
		managers = "--silent -s --run --verbose --ci --no-color --runInBand --watch=false --watchAll=false --coverage"
		folder   = "--prefix -C --dir --cwd"
		looks    = "--no-color --pretty --verbose"
		install  = "install Node.js from https://nodejs.org"
	)
	return []toolchains.Runner{
		{
			Names: []string{"npm", "pnpm", "yarn"}, Task: scriptTask, Plain: managers, Folder: folder, Install: install,
			Members:  map[string]string{"npm": "-w --workspace", "pnpm": "-F --filter", "yarn": "workspace"},
			Installs: map[string]string{"pnpm": "run `corepack enable`", "yarn": "run `corepack enable`"},
		},
		{Names: []string{"npx"}, Install: install},
		{Names: []string{"node"}, Interpreter: true, Install: install},
		{Names: []string{"tsx"}, Interpreter: true},
		{Names: []string{"ts-node"}, Interpreter: true},
		{Names: []string{"bun"}, Task: runtimeTask, Plain: managers, Folder: folder, Install: "install bun, or add its folder to PATH"},
		{
			Names: []string{"deno"}, Task: runtimeTask, Plain: "-A --allow-* -R -W -N -E -q --quiet --parallel",
			Install: "install deno, or add its folder to PATH",
		},
		{
			Names: []string{"jest"}, Valued: "--maxWorkers",
			Plain: "--verbose --ci --runInBand -i --no-color --colors --silent --coverage --no-coverage --no-cache --watchAll=false",
		},
		{
			Names: []string{"vitest"}, Task: toolchains.Optional("run"),
			Plain: "--run --no-color --silent --coverage --watch=false --no-watch --reporter=verbose --reporter=dot",
		},
		{Names: []string{"mocha"}, Plain: looks},
		{Names: []string{"tsc"}, Plain: looks},
		{Names: []string{"eslint"}, Plain: looks},
	}
}

// scriptTask reads `npm test`, `pnpm t` and `yarn run test` alike.
func scriptTask(args []string) (task string, rest []string) {
	if _, args = toolchains.Optional("run", "run-script")(args); len(args) == 0 {
		return "run", nil
	}
	script := args[0]
	if script == "t" || script == "tst" {
		script = "test"
	}
	_, rest = toolchains.Optional("--")(args[1:])
	return "run " + script, rest
}

// runtimeTask reads `bun test`, `bun run lint` and `deno task test`.
func runtimeTask(args []string) (task string, rest []string) {
	words := min(1, len(args))
	if len(args) > 1 && (args[0] == "run" || args[0] == "task") {
		words = 2
	}
	return strings.Join(args[:words], " "), args[words:]
}
