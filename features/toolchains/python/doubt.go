package python

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

func prepare(_ shell.Launchers, root string, check protocol.Check, _ fs.FS) protocol.Check {
	dropDoubtfulBytecode(filepath.Join(root, filepath.FromSlash(check.Cwd)), check)
	return check
}

// doubt says why a pass of a Python check cannot be trusted, or returns "".
func doubt(p toolchains.Pass) string {
	lastFailed := func(_ []string, flag string) bool { return flag == "--lf" || flag == "--last-failed" }
	doubt := cmp.Or(p.PicksByChange(lastFailed),
		toolchains.AgentMustCount("python")(p), p.EndedEarly("pytest"))
	if doubt == "" && p.ByAgent {
		doubt = cmp.Or(p.EndedEarly("unittest"), exited(p.AgentOutput))
	}
	if doubt == "" && p.AgentOutput != "" {
		doubt = bytecodeDoubt(filepath.Join(p.Root, filepath.FromSlash(p.Check.Cwd)), p.Check)
	}
	if doubt == "" && p.Check.Ecosystem == "python" {
		doubt = pythonDoubt(p.Root, p.Check, p.Files)
	}
	return doubt
}

// exited doubts a run that pytest.exit() ended, whose summary counts only the tests before that.
func exited(output string) string {
	if strings.Contains(output, "! _pytest.outcomes.Exit") {
		return "pytest.exit() ended it before its run was over: remove that call"
	}
	return ""
}
