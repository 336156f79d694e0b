package node

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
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

const dryRun = "Mocha only listed the tests: take `dry-run` out of its options"

func doubt(p toolchains.Pass) string {
	if doubt := cmp.Or(p.PicksByChange(picksByChange), endedEarly(p), reportsNoTest(p)); doubt != "" {
		return doubt
	}
	switch {
	case p.ByAgent && toolchains.Mentions(p.Check, "mocha") && asksForDryRun(p):
		return dryRun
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
	runners := []string{"jest", "vitest", "mocha"}
	// The observer says more of these, where there is one.
	for _, words := range toolchains.Commands(p.Launchers, p.Check) {
		if p.ByAgent && (words[0] == "tape" || slices.Contains(words, "--test") ||
			discover.HasAny(words[:1], "bun", "deno") && len(words) > 1 && words[1] == "test") {
			runners = append(runners, words[0])
		}
	}
	doubt := p.EndedEarly(runners...)
	if doubt == "" {
		return ""
	}
	options := optionsText(p, "package.json", "jest.config.*", "vite*.config.*", ".mocharc*")
	if discover.ContainsAny(options, "reporter", " -R ", "--json") {
		return ""
	}
	return doubt
}

var dryRunSetting = output.Pattern("dry", `dry(?:-r|R)un["']?\s*:\s*true`)

// asksForDryRun reads Mocha's options, for a run that had no observer. Its output is like that of a real run.
func asksForDryRun(p toolchains.Pass) bool {
	return toolchains.Mentions(p.Check, "--dry-run") ||
		dryRunSetting.Match(optionsText(p, "package.json", ".mocharc*")) != nil
}

// optionsText joins a check's command and script with the files of its folder that match the patterns.
func optionsText(p toolchains.Pass, patterns ...string) string {
	text := p.Check.Command + " " + p.Check.Script
	for _, pattern := range patterns {
		names, _ := fs.Glob(p.Files, path.Join(p.Check.Cwd, pattern)) // The patterns are well formed.
		for _, name := range names {
			text += discover.Text(p.Files, name)
		}
	}
	return text
}

// reportsNoTest doubts the agent's run of node:test if that lists a file of tests in place of its tests,
// as it does for one whose process ended with status 0 before any of them had.
func reportsNoTest(p toolchains.Pass) string {
	for line := range strings.Lines(p.AgentOutput) {
		m := nodeBareFile.Match(output.Plain(strings.TrimRight(line, "\r\n")))
		if m == nil || !namedAsTest(m[1]) {
			continue
		}
		file := path.Join(p.Check.Cwd, filepath.ToSlash(m[1]))
		if rel, err := filepath.Rel(p.Root, m[1]); err == nil {
			file = filepath.ToSlash(rel)
		}
		if strings.Contains(discover.Text(p.Files, file), "node:test") {
			return "no test of " + file + " was reported, so its run may have ended early: " +
				"look for an exit call in the code under test"
		}
	}
	return ""
}
