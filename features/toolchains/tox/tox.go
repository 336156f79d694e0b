// Package tox is the toolchain of tox, which runs a Python project's tests in an environment of its own.
// Python's observer follows it there, and compares the installed copy of the project with the workspace.
package tox

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	skipped := wrapper.SkippedEnvironment{
		Program: "tox", Line: output.Pattern("SKIP", `^\S+: SKIP \(|^SKIPPED: `),
		Why: "tox skipped an environment, and no test was counted: install its Python, or choose another with `-e`",
	}
	missing := wrapper.MissingInterpreter{
		Line: output.Pattern("could not find python interpreter ",
			`^\S+: (?:failed with|skipped because) could not find python interpreter .*specs?(?:\(s\):)? (.+)`),
		Failed: output.Pattern(": FAIL ", `^ *\S+: FAIL code `),
		Fix:    "add a check that chooses another environment with `-e`",
	}
	environments := wrapper.Environments{
		Ecosystem: "tox", Folder: ".tox", OwnFiles: []string{"tox.ini", "tox.toml"},
		Tested: "python", Language: "python", Interpreter: "python",
	}
	return toolchains.Toolchain{
		Ecosystems: []discover.Ecosystem{{
			Name: "tox", Manifests: manifests(), Find: find,
			Link:    environments.Link,
			Folders: protocol.Folders{BuildFiles: []string{"tox.ini"}},
		}},
		Dialect: output.Dialect{
			Formats: []output.Format{
				output.ExitRelay(output.Pattern(": exit ", `^\S+: exit (\d+) \([\d.]+ seconds\) `)),
				missing.Format(),
			},
			Absences: []output.Absence{missing.Absence()},
		},
		Runners: []toolchains.Runner{{
			Names: []string{"tox"}, Task: task, Observed: true, Settings: []string{"tox.{ini,toml}"},
			Plain: "-q -v -vv -r --recreate", Valued: "--colored", Install: "run `python -m pip install tox`",
		}},
		Observe: skipped.Observe, Expect: toolchains.ExpectNothing, Doubt: skipped.Doubt, Problem: missing.Problem,
	}
}

func task(args []string) (task string, rest []string) {
	_, args = toolchains.Optional("run", "r")(args)
	return wrapper.PickedBy("-e")(args)
}
