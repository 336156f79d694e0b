// Package taskfile is the toolchain of Task, whose tasks are in a Taskfile.yml.
package taskfile

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	skipper := wrapper.Skipper{
		Command: []string{"task"}, Read: read,
		Skipped: output.Pattern("is up to date", `^task: Task "(.+)" is up to date$`),
	}
	return toolchains.Toolchain{
		Name: "taskfile",
		Ecosystems: []discover.Ecosystem{{
			Name: "task", Manifests: manifests(), Find: find, Link: wrapper.Link("task", manifests()...),
			Folders: protocol.Folders{BuildFiles: []string{"Taskfile.yml"}},
		}},
		Dialect: output.Dialect{
			TaskStart: output.Pattern("task: [", `^task: \[([^\]]+)\] `),
			Formats: []output.Format{
				output.ExitRelay(output.Pattern("Failed to run task",
					`^task: Failed to run task .*: exit status (\d+)$`)),
			},
			// Task has a shell of its own.
			Absences: []output.Absence{
				{
					Kind:    output.MissingProgram,
					Pattern: output.Pattern("executable file not found", `^"([^"]+)": executable file not found in `),
				},
			},
		},
		Runners: []toolchains.Runner{{
			Names: []string{"task", "go-task"}, Task: toolchains.FirstWordTask, Settings: manifests(),
			Plain: "-f --force -s --silent -v --verbose -x --exit-code --color=false", Valued: "-C --concurrency",
			Folder:  "-d --dir",
			Install: "install Task from https://taskfile.dev",
		}},
		Prepare: skipper.Prepare, Observe: skipper.Observe, Doubt: skipper.Doubt,
	}
}
