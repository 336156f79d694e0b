// Package taskfile is the toolchain of Task, whose tasks are in a Taskfile.yml.
package taskfile

import (
	"context"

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
		Ecosystems: []discover.Ecosystem{{
			Name: "task", Manifests: manifests(), Find: find, Link: wrapper.LinkFiles("task", filesOf),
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
		Prepare: skipper.Prepare, Observe: observe(skipper), Doubt: skipper.Doubt,
	}
}

// observe adds to the skipper's work a record of the included files whose tasks the check runs. Their
// names are the project's choice, so Runner.Settings cannot list them.
func observe(skipper wrapper.Skipper) func(context.Context, *toolchains.Execution) (toolchains.Reader, error) {
	return func(ctx context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
		_, err := skipper.Observe(ctx, x)
		files := filesOf(discover.Lookup(x.Files), x.Check)
		if files == nil {
			return nil, err
		}
		return func(context.Context, toolchains.Ended) toolchains.Record {
			return toolchains.Record{Reach: protocol.Reach{Opened: files}, Passive: true}
		}, err
	}
}
