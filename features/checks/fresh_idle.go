package checks

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains/recipes"
	"proofmark/protocol"
)

// makeDoubt finds a pass in which make ran no recipe. A folder named test or
// build is enough for that, unless the target is phony.
func makeDoubt(root string, check protocol.Check, files fs.FS, outcome protocol.Outcome) string {
	target, isMake := strings.CutPrefix(check.Command, "make ")
	if !isMake || strings.Contains(target, " ") || outcome.Tests != nil {
		return ""
	}
	for line := range strings.Lines(outcome.Excerpt) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "make: ") && !strings.HasPrefix(line, "make[") {
			return ""
		}
	}
	phony, needs := recipes.MakeTarget(files, check.Cwd, target)
	test := check.Kind == protocol.KindTest
	if _, err := os.Stat(filepath.Join(root, check.Cwd, target)); err == nil && !phony && (test || !needs) {
		return "make takes the file or folder `" + target + "` for the finished target: add `.PHONY: " + target + "` to the Makefile"
	}
	if test && containsAny(outcome.Excerpt, target+"' is up to date", "Nothing to be done for '"+target, "Nothing to be done for `"+target) {
		return "make had nothing to do, so no test ran: make the targets that run the tests .PHONY"
	}
	return ""
}

// countingRunner names a runner of the check that ends every finished run with
// its counts. Without them, a test has ended the process, or none was started.
func countingRunner(check protocol.Check, files fs.FS) string {
	commands, _ := workOf(check)
	project := testFile{check: check, files: files}
	for _, words := range commands {
		runner := words[0]
		if !among("pytest jest vitest mocha", runner) || slices.Contains(words, "--version") {
			continue
		}
		// The output may be another reporter's, or may have gone elsewhere.
		text := ""
		if runner != "pytest" {
			settings := project.settings("package.json", runner+".config.", "vite.config.", ".mocharc")
			text = strings.Join(settings, " ") + check.Command + " " + check.Script
		}
		if !containsAny(text, "reporter", " -R ", "--json") && !containsAny(strings.ReplaceAll(check.Command+check.Script, "2>&1", ""), ">", "|") {
			return runner
		}
	}
	return ""
}
