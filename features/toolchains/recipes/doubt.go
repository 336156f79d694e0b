package recipes

import (
	"os"
	"path/filepath"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// doubt finds a pass in which make ran no recipe. A folder named test or
// build is enough for that, unless the target is phony.
func doubt(p toolchains.Pass) string {
	root, check, files, outcome := p.Root, p.Check, p.Files, p.Outcome
	target, isMake := strings.CutPrefix(check.Command, "make ")
	if !isMake || strings.Contains(target, " ") || outcome.Tests != nil {
		return ""
	}
	for line := range strings.Lines(outcome.Excerpt) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "make: ") && !strings.HasPrefix(line, "make[") {
			return ""
		}
	}
	phony, needs := MakeTarget(files, check.Cwd, target)
	test := check.Kind == protocol.KindTest
	if _, err := os.Stat(filepath.Join(root, check.Cwd, target)); err == nil && !phony && (test || !needs) {
		return "make takes the file or folder `" + target + "` for the finished target: add `.PHONY: " + target +
			"` to the Makefile"
	}
	if test && discover.ContainsAny(outcome.Excerpt, target+"' is up to date", "Nothing to be done for '"+target,
		"Nothing to be done for `"+target) {
		return "make had nothing to do, so no test ran: make the targets that run the tests .PHONY"
	}
	return ""
}
