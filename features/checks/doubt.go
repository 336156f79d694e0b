package checks

import (
	"io/fs"

	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// Prepare returns the check as it must run on these files for a pass to be
// trusted, for example with a cache turned off. Its Definition stays the same.
func Prepare(set toolchains.Set, root string, check protocol.Check, files fs.FS) protocol.Check {
	launchers := set.Launchers()
	for _, toolchain := range set {
		if toolchain.Prepare != nil {
			check = toolchain.Prepare(launchers, root, check, files)
		}
	}
	return check
}

// Doubt says why a pass cannot be trusted, and what to do about it. It returns "" for one that can.
func Doubt(set toolchains.Set, pass toolchains.Pass) string {
	pass.Launchers = set.Launchers()
	if pass.Outcome.Tests == nil && judge.Proves(pass.Check) && ignoresFailure(set, pass.Check, pass.Files) {
		return "its script can succeed although a command in it fails, and its output counts no test: " +
			"let that exit status through"
	}
	for _, toolchain := range set {
		if toolchain.Doubt != nil {
			if doubt := toolchain.Doubt(pass); doubt != "" {
				return doubt
			}
		}
	}
	return ""
}
