package node

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// prepare turns Turborepo's cache off where it cannot see all that a task depends on.
func prepare(_ shell.Launchers, _ string, check protocol.Check, files fs.FS) protocol.Check {
	if turboMayReplay(check, files) {
		return toolchains.WithEnv(check, "TURBO_FORCE", "true")
	}
	return check
}

func doubt(p toolchains.Pass) string {
	if doubt := cmp.Or(p.PicksByChange(picksByChange), endedEarly(p)); doubt != "" {
		return doubt
	}
	switch {
	case p.Check.Kind == protocol.KindTest && nodeTestsAreEmpty(p):
		return "node:test counts a file with no test in it as a pass, and no test file has one"
	case strings.Contains(p.AgentOutput, "cache hit, ") && turboMayReplay(p.Check, p.Files):
		return "Turborepo replayed it from a cache that does not see every file that it uses: run `proofmark verify`"
	case p.Check.Ecosystem == "node" ||
		toolchains.Mentions(p.Check, "npm", "pnpm", "yarn", "npx", "bun", "bunx", "node"):
		return nodeDoubt(p.Root, p.Check, p.Files)
	}
	return ""
}

func picksByChange(words []string, flag string) bool {
	flags := []string{
		"--onlyChanged", "--changedSince", "--lastCommit", "--onlyFailures", "--only-changed", "--last-failed",
	}
	return slices.Contains(flags, flag) ||
		flag == "--changed" && slices.Contains(words, "vitest") || flag == "-o" && slices.Contains(words, "jest")
}

// endedEarly doubts a pass whose output lacks the runner's counts, unless a custom reporter may explain that.
func endedEarly(p toolchains.Pass) string {
	doubt := p.EndedEarly("jest", "vitest", "mocha")
	if doubt == "" {
		return ""
	}
	text := p.Check.Command + " " + p.Check.Script
	for _, pattern := range []string{"package.json", "jest.config.*", "vite*.config.*", ".mocharc*"} {
		names, _ := fs.Glob(p.Files, path.Join(p.Check.Cwd, pattern)) // With none found, the doubt stands.
		for _, name := range names {
			text += discover.Text(p.Files, name)
		}
	}
	if discover.ContainsAny(text, "reporter", " -R ", "--json") {
		return ""
	}
	return doubt
}
