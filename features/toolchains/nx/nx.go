// Package nx is the toolchain of Nx projects that have a project.json.
package nx

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

var taskStart = output.Pattern("> nx run ", `^> nx run (([@\w./-]+)):`)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Ecosystems: []discover.Ecosystem{{
			Name: "nx", Manifests: []string{"project.json"}, Find: find, Link: link,
			// A project.json marks only a part of a project.
			Folders: protocol.Folders{BuildFiles: []string{}},
		}},
		Dialect: output.Dialect{PrefixStarts: []*output.LinePattern{taskStart}, Absences: []output.Absence{
			{
				Kind: output.MissingSetup, Name: "nx",
				Pattern: output.Pattern("Cannot find configuration", `NX +Cannot find configuration for task `),
			},
		}},
		Runners: []toolchains.Runner{{
			Names: []string{"nx"}, Task: task, FromAbove: true, Observed: true,
			Settings: []string{"nx.json", "project.json"},
			Plain:    "--skip-nx-cache --skipNxCache --skip-remote-cache --verbose --no-cloud --no-tui --tui=false",
			Valued:   "--output-style --outputStyle",
			Install:  "install the workspace's packages",
		}},
		Problem: problem, Prepare: prepare, Doubt: doubt, Expect: toolchains.ExpectNothing,
	}
}

// task reads `nx test app` and `nx run app:test` alike.
func task(args []string) (task string, rest []string) {
	switch {
	case len(args) < 2 || strings.HasPrefix(args[1], "-"):
		return toolchains.FirstWordTask(args)
	case args[0] == "run":
		return args[1], args[2:]
	}
	return args[1] + ":" + args[0], args[2:]
}

// workspaceOf returns the nearest folder, from dir upwards, that has an nx.json.
func workspaceOf(dir string, has func(dir, name string) bool) (string, bool) {
	folders := discover.Ancestors(dir)
	if i := slices.IndexFunc(folders, func(above string) bool { return has(above, "nx.json") }); i >= 0 {
		return folders[i], true
	}
	return "", false
}

// prepare turns the cache off for every check of a workspace, since any script may call Nx. The cache
// sees only a task's declared inputs, and a replay leaves no record. The daemon would outlive the run.
func prepare(_ shell.Launchers, _ string, check protocol.Check, files fs.FS) protocol.Check {
	has := func(dir, name string) bool { return discover.Exists(files, path.Join(dir, name)) }
	if _, found := workspaceOf(check.Cwd, has); !found {
		return check
	}
	words := toolchains.SoleCommand(check, "npx")
	if check.Ecosystem == "nx" && words != nil && usesVitestExecutor(check) {
		check = toolchains.WithWords(check, append(words, "--reporter=default")...)
	}
	return toolchains.WithEnv(toolchains.WithEnv(check, "NX_SKIP_NX_CACHE", "true"), "NX_DAEMON", "false")
}

// usesVitestExecutor reports whether a check's target is Nx's executor for Vitest. It prints no
// test's result unless it is given a reporter.
func usesVitestExecutor(check protocol.Check) bool {
	return toolchains.Mentions(check, "vite:test", "vitest:test")
}

func doubt(p toolchains.Pass) string {
	text := output.Plain(p.AgentOutput + p.Outcome.Excerpt)
	switch {
	case discover.ContainsAny(text, "Nx read the output from the cache", "[local cache]", "[remote cache]",
		"[existing outputs match the cache"):
		return "Nx replayed it from its cache, so nothing ran: run `proofmark verify`"
	case strings.Contains(text, " No tasks were run") && strings.Contains(text, "NX "):
		return "Nx found no task to run: correct the check's target or projects"
	case p.Outcome.Tests == nil && usesVitestExecutor(p.Check):
		return "Nx's executor did not print which tests ran: add `reporters: ['default']` to Vitest's settings"
	}
	return ""
}

func problem(_ toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind == output.MissingSetup && missing.Name == "nx" {
		return "Nx has no such target: `npx nx show projects` lists the projects, " +
			"and `proofmark checks add` replaces the check"
	}
	return ""
}
