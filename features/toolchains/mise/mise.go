// Package mise is the toolchain of mise's tasks.
package mise

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	skipper := wrapper.Skipper{
		Command: []string{"mise", "run"}, Read: read,
		Skipped: output.Pattern("up-to-date, skipping", `^\[(.+?)\] +sources up-to-date, skipping$`),
	}
	return toolchains.Toolchain{
		Ecosystems: []discover.Ecosystem{{
			Name: "mise", Manifests: manifests(), Find: find, Link: wrapper.Link("mise", manifests()...),
			Launcher: shell.LaunchedBy("mise exec", "mise x"),
			Folders:  protocol.Folders{BuildFiles: []string{"mise.toml"}},
		}},
		Dialect: output.Dialect{
			TaskStart: output.Pattern("] $ ", `^\[([^\]]+)\] \$ `),
			Absences: []output.Absence{
				{
					Kind: output.MissingSetup, Name: "mise",
					Pattern: output.Pattern("not trusted", `^mise ERROR Config files? .* not trusted`),
				},
			},
		},
		Runners: []toolchains.Runner{{
			Names: []string{"mise"}, Task: task, Settings: append(manifests(), "mise.lock"),
			Plain: "-f --force -q --quiet -r --raw --no-timings", Valued: "-j --jobs", Folder: "-C --cd",
			Install: "install mise, or add its folder to PATH",
		}},
		Problem: problem, Prepare: skipper.Prepare, Observe: skipper.Observe, Doubt: skipper.Doubt,
	}
}

// task reads `mise run test`, `mise r test` and `mise test` alike.
func task(args []string) (task string, rest []string) {
	_, args = toolchains.Optional("run", "r")(args)
	return toolchains.FirstWordTask(args)
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind == output.MissingSetup && missing.Name == "mise" {
		return "mise does not trust its settings here: read them, then run `mise trust`" + toolchains.In(p.Cwd)
	}
	return ""
}
