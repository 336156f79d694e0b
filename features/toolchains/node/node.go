// Package node is the toolchain of JavaScript and TypeScript projects, on Node, Bun or Deno.
package node

import (
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{node(), deno()},
		Dialect:    withPrefixes(dialect()),
		Runners:    runners(),
		Trials:     trials(),
		Prepare:    prepare,
		Observe:    observe,
		Expect:     expect,
		Measures:   measures,
		Only:       only,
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
	// The manifest and the installed packages affect every program that runs on Node.
	settings := func(patterns ...string) []string {
		return append(patterns, "package.json", "{package-lock,npm-shrinkwrap}.json", "pnpm-{lock,workspace}.yaml",
			"yarn.lock", "bun.lock{,b}", ".npmrc", ".yarnrc{,.yml}", ".nvmrc", ".node-version")
	}
	const (
		tsconfig = "{ts,js}config.json"
		babel    = "{.babelrc*,babel.config.*,.swcrc}"
		postcss  = "{postcss.config.*,.postcssrc*,.browserslistrc}"
	)
	tool := func(name string, patterns ...string) toolchains.Runner {
		return toolchains.Runner{Names: []string{name}, Settings: patterns}
	}
	observed := func(name string, patterns ...string) toolchains.Runner {
		return toolchains.Runner{Names: []string{name}, Observed: true, Settings: settings(patterns...)}
	}
	return []toolchains.Runner{
		{
			Names: []string{"npm", "pnpm", "yarn"}, Task: scriptTask, Plain: managers, Folder: folder, Install: install,
			Members:  map[string]string{"npm": "-w --workspace", "pnpm": "-F --filter", "yarn": "workspace"},
			Installs: map[string]string{"pnpm": "run `corepack enable`", "yarn": "run `corepack enable`"},
		},
		{Names: []string{"npx"}, Install: install},
		{Names: []string{"node"}, Interpreter: true, Install: install, Observed: true, Settings: settings()},
		{Names: []string{"tsx"}, Interpreter: true, Observed: true, Settings: settings(tsconfig)},
		{Names: []string{"ts-node"}, Interpreter: true, Observed: true, Settings: settings(tsconfig)},
		{
			Names: []string{"bun"}, Task: runtimeTask, Plain: managers, Folder: folder,
			Install:  "install bun, or add its folder to PATH",
			Observed: true, Settings: settings("bunfig.toml", tsconfig),
		},
		{
			Names: []string{"deno"}, Task: runtimeTask, Plain: "-A --allow-* -R -W -N -E -q --quiet --parallel",
			Install:  "install deno, or add its folder to PATH",
			Observed: true, Settings: settings("deno.json{,c}", "deno.lock", "import_map.json"),
		},
		{
			Names: []string{"jest"}, Valued: "--maxWorkers", Observed: true, Settings: settings("jest.config.*", babel),
			Plain: "--verbose --ci --runInBand -i --no-color --colors --silent " +
				"--coverage --no-coverage --no-cache --watchAll=false",
			TestsOrCompiles: true,
		},
		{
			Names: []string{"vitest"}, Task: toolchains.Optional("run"), Observed: true,
			Plain:    "--run --no-color --silent --coverage --watch=false --no-watch --reporter=verbose --reporter=dot",
			Settings: settings("vite{,st}.config.*", "vitest.workspace.*", tsconfig),
		},
		{
			Names: []string{"mocha"}, Plain: looks, Observed: true, Settings: settings(".mocharc*"),
			TestsOrCompiles: true,
		},
		{Names: []string{"tsc"}, Plain: looks, TestsOrCompiles: true, Observed: true, Settings: settings()},
		observed("tsgo", "tsconfig*.json"), observed("vue-tsc"), observed("svelte-check"),
		observed("tape"), observed("uvu"), observed("ava", "ava.config.*"),
		observed("vite", "vite.config.*", tsconfig, postcss),
		observed("rollup", "rollup.config.*"), observed("tsup", "tsup.config.*", tsconfig),
		observed("webpack", "webpack.config.*", babel, postcss),
		observed("next", "next.config.*", tsconfig, babel, postcss),
		tool("esbuild", tsconfig), tool("turbo", "turbo.json{,c}"), tool("lerna", "lerna.json"),
		tool("c8", ".c8rc*", ".nycrc*"), tool("nyc", ".nycrc*", "nyc.config.*"),
		{Names: []string{"eslint"}, Plain: looks, Settings: []string{"eslint.config.*", ".eslintrc*", ".eslintignore"}},
		tool("prettier", ".prettierrc*", "prettier.config.*", ".prettierignore"), tool("biome", "biome.json{,c}"),
		tool("stylelint", ".stylelintrc*", "stylelint.config.*", ".stylelintignore"), tool("oxlint", ".oxlintrc.json"),
		tool("xo", "xo.config.*", ".xo-config*"), tool("jshint", ".jshintrc", ".jshintignore"),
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

func launcher(program string, args []string) int {
	return shell.LaunchedBy("npx", "bunx", "npm exec", "pnpm exec", "yarn exec", "bun x")(program, args)
}
