// Package nox is the toolchain of nox, which runs a Python project's tests in an environment of its own.
// Python's observer follows it there, and compares the installed copy of the project with the workspace.
package nox

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

const manifest = "noxfile.py"

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	skipped := wrapper.SkippedEnvironment{
		Program: "nox", Line: output.Pattern(" skipped", `^nox > (?:Session|\*) .* skipped`),
		Why: "nox skipped a session, and no test was counted: run nox by hand to see why",
	}
	missing := wrapper.MissingInterpreter{
		Line: output.Pattern(" interpreter ",
			`^nox > (?:Session .* (?:failed|aborted): Python interpreter (\S+) not found|`+
				`RuntimeError: failed to find interpreter for .*python_spec='(.+)')`),
		Failed: output.Pattern("nox > Session ", `^nox > Session .* (?:failed|aborted|raised exception)\b`),
		Fix:    "add a check that names a session which runs here",
	}
	environments := wrapper.Environments{
		Ecosystem: "nox", Folder: ".nox", OwnFiles: []string{manifest},
		Tested: "python", Language: "python", Interpreter: "python",
	}
	return toolchains.Toolchain{
		Ecosystems: []discover.Ecosystem{{
			Name: "nox", Manifests: []string{manifest}, Find: find, Link: environments.Link,
			// Python's own files mark the project.
			Folders: protocol.Folders{BuildFiles: []string{}},
		}},
		Dialect: output.Dialect{
			Formats: []output.Format{
				output.ExitRelay(output.Pattern("nox > Command ", `^nox > Command .* failed with exit code (\d+):?$`)),
				missing.Format(),
			},
			Absences: []output.Absence{
				missing.Absence(),
				{
					Kind:    output.MissingProgram,
					Pattern: output.Pattern("nox > Program ", `^nox > Program (\S+) not found\.$`),
				},
			},
		},
		Runners: []toolchains.Runner{{
			Names: []string{"nox"}, Task: wrapper.PickedBy("-s", "-e", "--session", "--sessions"), Observed: true,
			Settings: []string{manifest},
			Plain:    "-v --verbose --nocolor --no-color --non-interactive -x --stop-on-first-error",
			Install:  "run `python -m pip install nox`",
		}},
		Observe: skipped.Observe, Expect: toolchains.ExpectNothing, Doubt: skipped.Doubt, Problem: missing.Problem,
	}
}
