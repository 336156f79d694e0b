package node

import (
	"slices"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
)

// expect asks nothing of a check with Bun or Deno in it, which may stand in for Node, nor of bundlers, many of
// which are native programs.
func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	var expected bool
	switch words[0] {
	case "jest", "vitest", "mocha", "ava", "tape", "uvu", "tsc":
		expected = true
	case "node", "tsx", "ts-node":
		expected = slices.Contains(words, "--test") || !discover.HasAny(words, "--check", "-c") && x.IsTestScript(words)
	}
	if !expected || toolchains.Mentions(x.Check, "bun", "deno") {
		return toolchains.Expected{}
	}
	return toolchains.Expected{
		Runner: words[0], Fix: "let NODE_OPTIONS or PATH through to it, or give the check `paths`",
	}
}
