package dotnet

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/protocol"
)

//go:embed observer.targets
var observer string

// importVariable names a file that MSBuild imports into every project.
const importVariable = "CustomAfterMicrosoftCommonTargets"

// observe has every project that the run builds import observer.targets.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	dir, err := x.WriteObserver("dotnet", "observer.targets", observer, nil)
	targets := filepath.Join(dir, "observer.targets")
	var changed strings.Builder
	for _, file := range x.Changed {
		changed.WriteString(x.Abs(file) + "\n")
	}
	// An import that is newer than a project's assembly would have every project compiled again.
	longAgo := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	err = errors.Join(err, os.Chtimes(targets, longAgo, longAgo),
		os.WriteFile(filepath.Join(dir, "changed"), []byte(changed.String()), 0o600))
	// The user's own import is kept. That of a Proofmark around this one would import itself.
	if next := x.Getenv(importVariable); next != "" && filepath.Base(next) != filepath.Base(targets) {
		x.Setenv("PROOFMARK_MSBUILD_NEXT", next)
	}
	x.Setenv(importVariable, targets)
	return func(_ context.Context, ended toolchains.Ended) toolchains.Record { return record(x, dir, ended) }, err
}

func expect(_ *toolchains.Execution, words []string) toolchains.Expected {
	if !builds(words) {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: "dotnet", Fix: "run it without `--no-build`, or give the check `paths`"}
}

func record(x *toolchains.Execution, dir string, ended toolchains.Ended) (r toolchains.Record) {
	inputs := map[string][]string{} // by assembly
	for _, file := range toolchains.FilesEndingIn(dir, ".log") {
		log := readLog(depfile.Text(file))
		project, inside := x.Rel(log.project)
		if !inside {
			continue
		}
		r.Runners, r.Languages = []string{"dotnet"}, []string{"dotnet"}
		r.Loaded = append(r.Loaded, log.inputs...)
		r.Opened = append(append(r.Opened, log.settings...), path.Join(path.Dir(project), "packages.lock.json"))
		inputs[strings.ToLower(log.assembly)] = log.inputs
	}
	for _, file := range toolchains.FilesEndingIn(dir, ".trx") {
		addTests(&r, readReport(depfile.Text(file)), inputs)
	}
	commands := x.Commands()
	if ended.Status != protocol.RunPassed || len(r.Runners) == 0 || !slices.ContainsFunc(commands, builds) {
		return r
	}
	unreported := slices.ContainsFunc(commands, runsTests) && len(r.Results) == 0
	switch {
	case unreported && ended.Tests == nil:
		r.Missing = "dotnet ran no tests: check that the test project refers to Microsoft.NET.Test.Sdk"
	case unreported && ended.Tests.Passed > 0:
		// Microsoft.Testing.Platform writes no report unless the project has a package for it.
		// No test file could then be proven by observing, so the check proves its folder.
		return toolchains.Record{Unobservable: true}
	}
	for _, folder := range (toolchains.Place{Cwd: x.Check.Cwd}).Folders() {
		for _, name := range []string{"global.json", "nuget.config", "NuGet.config", "NuGet.Config"} {
			r.Opened = append(r.Opened, path.Join(folder, name))
		}
	}
	return r
}

// buildLog is what observer.targets wrote of one project, with absolute paths.
type buildLog struct {
	project, assembly string
	inputs, settings  []string
}

func readLog(text string) (log buildLog) {
	for line := range strings.Lines(text) {
		switch kind, file, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); kind {
		case "project":
			log.project = file
		case "assembly":
			log.assembly = file
		case "input":
			log.inputs = append(log.inputs, file)
		case "setting":
			log.settings = append(log.settings, file)
		}
	}
	return log
}
