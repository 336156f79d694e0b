package cargo

import (
	"path/filepath"
	"slices"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

func trials() toolchains.Trials {
	return toolchains.Trials{
		// Build in a cache folder. A trial must not write to the user's target folder, and one inside
		// the scratch copy would be deleted after each trial.
		Redirect: func(to toolchains.Scratch, check protocol.Check) protocol.Check {
			return toolchains.WithEnv(check, "CARGO_TARGET_DIR", filepath.Join(to.Cache, "cargo"))
		},
		BuildOnly: func(check protocol.Check) (protocol.Check, bool) {
			words := toolchains.SoleCommand(check, "cargo")
			if !builds(words) || task(words) != "test" {
				return check, false
			}
			check.Argv = slices.Insert(slices.Clone(words), slices.Index(words, "test")+1, "--no-run")
			check.Command = shell.Join(check.Argv...)
			return check, true
		},
		Installs: func(words []string) bool { return words[0] == "cargo" && slices.Contains(words, "install") },
		// Cargo stops at the first test program that fails, unless it is told not to.
		RanEverything: func(run toolchains.Pass) bool {
			return run.EndsWith(func(words []string) bool {
				return words[0] == "cargo" && slices.Contains(words, "--no-fail-fast")
			})
		},
	}
}
