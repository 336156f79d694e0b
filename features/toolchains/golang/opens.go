package golang

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
)

// planLog returns the -exec flag that makes each test binary log the files that it opens, or "".
// That disables Go's test cache, so it is done only if a changed file is not source, not embedded
// and not in a package's testdata.
func planLog(x *toolchains.Execution, packages []listedPackage) string {
	embedded := map[string]bool{}
	for _, p := range packages {
		for _, file := range p.paths(p.EmbedFiles, p.TestEmbedFiles, p.XTestEmbedFiles) {
			embedded[file] = true
		}
		if p.named() && len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 {
			embedded[filepath.Join(p.Dir, "testdata")] = true
		}
	}
	unexplained := slices.ContainsFunc(x.Changed, func(file string) bool {
		isEmbedded := func(above string) bool { return embedded[x.Abs(above)] }
		return x.Languages.NeedsProof(file, nil, nil) && !x.Languages.IsSource(file) &&
			!slices.Contains([]string{"go", "make"}, x.Languages.Of(file)) &&
			discover.Exists(x.Files, file) && !slices.ContainsFunc(discover.Ancestors(file), isEmbedded)
	})
	script := filepath.Join(x.Scratch, "log-opens")
	text := fmt.Sprintf("#!/bin/sh\nlog=%s/$$\npwd >\"$log.dir\"\nprogram=$1\nshift\n"+
		"exec \"$program\" \"-test.testlogfile=$log.opens\" \"$@\"\n", shell.Join(x.Scratch))
	if !unexplained || runtime.GOOS == "windows" || strings.Contains(script, `"`) ||
		os.WriteFile(script, []byte(text), 0o700) != nil {
		return ""
	}
	return `-exec="` + script + `"`
}

// logOpens adds the flag from planLog to a check that is one `go test`.
func logOpens(x *toolchains.Execution, packages []listedPackage) {
	words := x.Parts[0].Argv
	line, flags := strings.Join(words, " "), []string{planLog(x, packages)}
	if flags[0] == "" || strings.Contains(line+x.Getenv("GOFLAGS"), "-exec") {
		return
	}
	if !strings.Contains(line, "-count") {
		flags = append(flags, "-count=1")
	}
	x.Parts[0].Argv = withPackages(words, nil, flags...)
}

// loggedOpens reads the logs. One that cannot be read adds no file.
func loggedOpens(x *toolchains.Execution) (opened []string) {
	for _, log := range toolchains.FilesEndingIn(x.Scratch, ".opens") {
		dir, _ := os.ReadFile(strings.TrimSuffix(log, ".opens") + ".dir")
		text, _ := os.ReadFile(log)
		opened = append(opened, readTestLog(strings.TrimSuffix(string(dir), "\n"), string(text))...)
	}
	return opened
}

// readTestLog lists the files that a test binary, started in dir, says that it opened.
func readTestLog(dir, log string) (opened []string) {
	for line := range strings.Lines(log) {
		line, whole := strings.CutSuffix(line, "\n")
		action, name, _ := strings.Cut(line, " ")
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if action == "chdir" {
			dir = name
		} else if action == "open" && whole && filepath.IsAbs(name) {
			opened = append(opened, name)
		}
	}
	return opened
}
