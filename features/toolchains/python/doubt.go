package python

import (
	"cmp"
	"io/fs"
	"path/filepath"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

func prepare(_ shell.Launchers, root string, check protocol.Check, _ fs.FS) protocol.Check {
	dropDoubtfulBytecode(filepath.Join(root, filepath.FromSlash(check.Cwd)), check)
	return check
}

func doubt(p toolchains.Pass) string {
	lastFailed := func(_ []string, flag string) bool { return flag == "--lf" || flag == "--last-failed" }
	doubt := cmp.Or(p.PicksByChange(lastFailed),
		toolchains.AgentMustCount("python")(p), p.EndedEarly("pytest"))
	if doubt == "" && p.AgentOutput != "" {
		doubt = bytecodeDoubt(filepath.Join(p.Root, filepath.FromSlash(p.Check.Cwd)), p.Check)
	}
	if doubt == "" && p.Check.Ecosystem == "python" {
		doubt = pythonDoubt(p.Root, p.Check, p.Files)
	}
	return doubt
}
