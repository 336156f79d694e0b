package golang

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// prepare turns Go's test cache off where it cannot see all that the tests depend on.
func prepare(_ shell.Launchers, _ string, check protocol.Check, files fs.FS) protocol.Check {
	if !runsGoTest(check) || strings.Contains(check.Command+check.Script, "-count") ||
		len(scanGo(check, files).uncacheable()) == 0 {
		return check
	}
	if check.Ecosystem == "go" {
		check.Argv = slices.Insert(slices.Clone(check.Argv), 2, "-count=1")
		return check
	}
	return toolchains.WithEnv(check, "GOFLAGS", strings.TrimSpace(toolchains.Getenv(check, "GOFLAGS")+" -count=1"))
}

func doubt(p toolchains.Pass) string {
	switch check := p.Check; {
	case check.Kind != protocol.KindTest || !runsGoTest(check):
	case p.AgentOutput != "" || p.Uncounted() && check.Ecosystem == "go":
		return goDoubt(check, p.Files, p.Outcome, p.AgentOutput)
	case p.Uncounted() && runsOnlyGo(check):
		scan := scanGo(check, p.Files)
		if !scan.tooLarge && !slices.ContainsFunc(slices.Collect(maps.Keys(scan.packages)), scan.surelyTests) {
			return "plain `go test` prints ok even when every test skips: add -v to the check's command"
		}
	}
	return ""
}
