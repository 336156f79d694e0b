// Package tox is the toolchain of tox, which runs a Python project's tests in an environment of its own.
// Python's observer follows it there, and compares the installed copy of the project with the workspace.
package tox

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/wrapper"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Name: "tox",
		Ecosystems: []discover.Ecosystem{{
			Name: "tox", Manifests: manifests(), Find: find, Link: wrapper.LinkPython("tox", ".tox", "tox.ini", "tox.toml"),
		}},
		Dialect: output.Dialect{
			Formats: []output.Format{output.ExitRelay(output.Pattern(": exit ", `^\S+: exit (\d+) \([\d.]+ seconds\) `))},
		},
		Runners: []toolchains.Runner{{
			Names: []string{"tox"}, Task: task, Observed: true, Settings: []string{"tox.{ini,toml}"},
			Plain: "-q -v -vv -r --recreate", Valued: "--colored", Install: "run `python -m pip install tox`",
		}},
		Doubt: doubt,
	}
}

func task(args []string) (task string, rest []string) {
	_, args = toolchains.Optional("run", "r")(args)
	return wrapper.PickedBy("-e")(args)
}

// doubt finds a pass in which tox ran nothing, as when the environment is for another platform.
func doubt(p toolchains.Pass) string {
	if toolchains.Runs(p.Check, "tox") && p.Outcome.Tests == nil && discover.ContainsAny(p.Outcome.Excerpt, ": SKIP (", "SKIPPED: ") {
		return "tox skipped an environment, and no test was counted: install its Python, or choose another with `-e`"
	}
	return ""
}
