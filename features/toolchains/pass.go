package toolchains

import (
	"io/fs"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Pass is a run that passed, as a toolchain's Doubt sees it.
type Pass struct {
	Root  string
	Check protocol.Check
	// Files is the snapshot after the run.
	Files   fs.FS
	Outcome protocol.Outcome
	// ByAgent marks a run in the agent's own shell, which nothing prepared or observed, and
	// AgentOutput is what that printed.
	ByAgent     bool
	AgentOutput string
	// Launchers are those of every toolchain. They are filled in before a toolchain is asked.
	Launchers shell.Launchers
}

// Commands lists the check's commands, without their launchers.
func (p Pass) Commands() [][]string { return Commands(p.Launchers, p.Check) }

// Runs reports whether the check starts one of these programs.
func (p Pass) Runs(programs ...string) bool { return Runs(p.Launchers, p.Check, programs...) }

// Uncounted reports whether a test check's output held no counts.
func (p Pass) Uncounted() bool { return p.Check.Kind == protocol.KindTest && p.Outcome.Tests == nil }

// AgentMustCount is the Doubt of ecosystems whose runner always prints counts, unless the agent's
// command line hid them.
func AgentMustCount(ecosystems ...string) func(Pass) string {
	return func(p Pass) string {
		if p.ByAgent && p.Uncounted() && slices.Contains(ecosystems, p.Check.Ecosystem) {
			return p.NoCounts()
		}
		return ""
	}
}

// NoCounts is the doubt about output that lacks the counts which its runner prints.
func (p Pass) NoCounts() string {
	return "its output shows no test counts: run `" + p.Check.Command + "` with its whole output"
}

// EndedEarly is the doubt about a pass with no test counts, if the check names one of
// these runners. Each of them prints its counts at the end of every finished run.
func (p Pass) EndedEarly(runners ...string) string {
	text := strings.ReplaceAll(p.Check.Command+p.Check.Script, "2>&1", "")
	// The output may have gone elsewhere.
	if !p.Uncounted() || discover.ContainsAny(text, ">", "|", "--version") {
		return ""
	}
	for _, runner := range runners {
		if p.Runs(runner) {
			return runner + " printed no test counts, so its run may have ended early: " +
				"look for an exit call in the code under test"
		}
	}
	return ""
}

// PicksByChange is the doubt about a test check with one of the flags by which a
// runner picks tests by its own idea of what changed, which need not be the turn's.
func (p Pass) PicksByChange(picks func(words []string, flag string) bool) string {
	for _, words := range p.Commands() {
		for _, word := range words {
			if flag, _, _ := strings.Cut(word, "="); p.Check.Kind == protocol.KindTest && picks(words, flag) {
				return "with `" + flag + "` it runs only the tests of some changes: add a check that runs them all"
			}
		}
	}
	return ""
}
