package node

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
)

func nodeTraits(words []string) discover.Trait {
	program, args := words[:1], words[1:]
	return discover.Lints.If(discover.HasAny(program, "eslint", "prettier", "biome", "standard", "xo", "oxlint", "stylelint", "jshint", "tslint") ||
		discover.HasAny(program, "deno") && discover.HasAny(args, "fmt", "lint")) |
		discover.ChecksTypes.If(discover.HasAny(program, "tsc", "tsgo", "vue-tsc", "svelte-check") || discover.HasAny(program, "astro", "deno") && discover.HasAny(args, "check")) |
		discover.ChecksFormat.If(discover.HasAny(program, "biome")) |
		discover.Rewrites.If(discover.HasAny(program, "prettier") && discover.HasAny(args, "-w") || discover.HasAny(program, "jest", "vitest") && discover.HasAny(args, "-u", "--update")) |
		discover.Exercises.If(discover.HasAny(program, "jest", "vitest", "mocha", "tsc", "eslint") ||
			discover.HasAny(program, "npm", "pnpm", "yarn", "bun") && discover.HasAny(args, "test", "ci", "install")) |
		discover.Watches.If(watches(words)) | discover.WatchesOutsideCI.If(watchesOutsideCI(words)) | discover.FansOut.If(fansOut(words))
}

func watches(words []string) bool {
	program, args := words[0], words[1:]
	switch program {
	case "nodemon", "chokidar", "onchange", "tsc-watch":
		return true
	case "ng":
		return discover.HasAny(args, "test", "serve")
	case "playwright":
		return discover.HasAny(args, "--debug", "--ui")
	case "tap", "next", "tsc", "vue-tsc", "mocha", "vitest", "ava", "rollup", "webpack", "babel", "tsx", "vite", "cypress":
		if discover.HasAny(args, "-w") || len(args) > 0 && discover.HasAny(args[:1], "watch", "dev", "open", "serve") {
			return true
		}
	}
	return discover.HasAny(args, "--ui") && program != "mocha" // Mocha's names a style of test.
}

// watchesOutsideCI reports whether a runner keeps watching unless CI is set.
func watchesOutsideCI(words []string) bool {
	switch words[0] {
	case "vitest":
		return !discover.HasAny(words[1:], "run", "--run", "--watch=false", "--no-watch")
	case "react-scripts", "react-app-rewired", "craco", "rescripts", "tsdx":
		return discover.HasAny(words[1:], "test") && !discover.HasAny(words[1:], "--watchAll=false")
	}
	return false
}

// fansOut reports whether a command runs a script in other packages.
func fansOut(words []string) bool {
	switch words[0] {
	case "turbo", "lerna", "nx", "wsrun":
		return true
	case "npm", "pnpm", "yarn", "bun":
		return discover.HasAny(words, "--workspaces", "-ws", "--ws", "-r", "--recursive", "workspaces") || picksPackages(words)
	}
	return false
}

// picksPackages reports whether a command that fans out does so to some packages only.
func picksPackages(words []string) bool {
	return slices.ContainsFunc(words[1:], func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return discover.HasAny([]string{flag}, "--filter", "-F", "--workspace", "workspace", "--prefix", "--cwd", "-C", "--dir", "--scope",
			"--ignore", "--since", "--affected", "affected", "--projects", "--include", "--exclude", "--from") ||
			flag == "-w" && words[0] == "npm" || flag == "-p" && words[0] == "nx"
	}) || words[0] == "nx" && !discover.HasAny(words, "run-many")
}
