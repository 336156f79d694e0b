package node

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
)

func nodeTraits(words []string) discover.Trait {
	program, args := words[:1], words[1:]
	is := func(names ...string) bool { return discover.HasAny(program, names...) }
	has := func(wanted ...string) bool { return discover.HasAny(args, wanted...) }
	lints := is("eslint", "prettier", "biome", "standard", "xo", "oxlint", "stylelint", "jshint", "tslint") ||
		is("deno") && has("fmt", "lint")
	checksTypes := is("tsc", "tsgo", "vue-tsc", "svelte-check") || is("astro", "deno") && has("check")
	rewrites := is("prettier") && has("-w") || is("jest", "vitest") && has("-u", "--update") ||
		is("deno") && has("fmt") && !has("--check")
	exercises := is("jest", "vitest", "mocha", "tsc", "eslint") ||
		is("npm", "pnpm", "yarn", "bun") && has("test", "ci", "install")
	return discover.Lints.If(lints) | discover.ChecksTypes.If(checksTypes) | discover.ChecksFormat.If(is("biome")) |
		discover.Rewrites.If(rewrites) | discover.Exercises.If(exercises) | discover.Watches.If(watches(words)) |
		discover.WatchesOutsideCI.If(watchesOutsideCI(words)) | discover.FansOut.If(fansOut(words))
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
	case "tap", "next", "tsc", "vue-tsc", "mocha", "vitest", "ava",
		"rollup", "webpack", "babel", "tsx", "vite", "cypress":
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
		return discover.HasAny(words, "--workspaces", "-ws", "--ws", "-r", "--recursive", "workspaces") ||
			picksPackages(words)
	}
	return false
}

// picksPackages reports whether a command that fans out does so to some packages only.
func picksPackages(words []string) bool {
	return slices.ContainsFunc(words[1:], func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return discover.HasAny([]string{flag}, "--filter", "-F", "--workspace", "workspace",
			"--prefix", "--cwd", "-C", "--dir", "--scope", "--ignore", "--since", "--affected", "affected",
			"--projects", "--include", "--exclude", "--from") ||
			flag == "-w" && words[0] == "npm" || flag == "-p" && words[0] == "nx"
	}) || words[0] == "nx" && !discover.HasAny(words, "run-many")
}
