package agents

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"proofmark/protocol"
)

// ShellFolder says how a line bears on the folder of a client's shell, which may
// keep it from one call to the next. The line starts in dir, if the call names one.
func ShellFolder(line, dir, root string) protocol.ShellFolder {
	folder, ends := protocol.ShellFolder{Assumed: dir == ""}, dir
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil { // PowerShell's, perhaps
		return protocol.ShellFolder{Assumed: dir == "", Leaves: true}
	}
	first := true
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if _, sub := node.(*syntax.Subshell); sub {
			first = false
			return false
		} else if !isCall || len(call.Args) == 0 {
			return true
		}
		switch strings.ToLower(call.Args[0].Lit()) {
		case "cd", "pushd", "popd", "chdir", "set-location", "push-location", "sl":
			last := call.Args[len(call.Args)-1]
			ends = strings.Trim(line[last.Pos().Offset():last.End().Offset()], `"'`)
			folder.Assumed = folder.Assumed && (!first || !filepath.IsAbs(ends))
		}
		first = false
		return false
	})
	folder.Returns = ends != "" && filepath.Clean(ends) == filepath.Clean(root)
	folder.Leaves = ends != "" && ends != "." && !folder.Returns
	return folder
}
