package cursor

import (
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"mvdan.cc/sh/v3/syntax"

	"proofmark/protocol"
)

// native gives a path of the payload as the system spells it. Cursor writes a
// Windows folder as "/c:/src", and pipes its payload through PowerShell 5.1,
// which reads the UTF-8 as text in the system's code page.
func native(path string) string {
	if rest, ok := strings.CutPrefix(path, "/"); ok && len(filepath.VolumeName(rest)) == len("c:") {
		path = rest
	}
	if !strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf || r == '?' }) || exists(path) {
		return path
	}
	for _, page := range []*charmap.Charmap{
		charmap.Windows1252, charmap.Windows1250, charmap.Windows1251, charmap.Windows1253, charmap.Windows1254,
		charmap.CodePage437, charmap.CodePage850,
	} {
		if mended, ok := undecode(path, page); ok && mended != path {
			return mended
		}
	}
	return path
}

// undecode returns the UTF-8 text whose bytes read as garbled in a code page.
func undecode(garbled string, page *charmap.Charmap) (string, bool) {
	var text []byte
	for _, r := range garbled {
		b, ok := page.EncodeRune(r)
		if !ok && r >= 0xa0 {
			return "", false
		} else if !ok {
			b = byte(r) // Windows passes the bytes that a page lacks on as control characters
		}
		text = append(text, b)
	}
	return string(text), utf8.Valid(text)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// locate is native for a payload whose first root may be garbled for good, as
// with "Jos??". The environment has that folder unharmed.
func (p payload) locate(path string) string {
	path = native(path)
	if len(p.Roots) == 0 || p.projectDir == "" {
		return path
	}
	root := filepath.Clean(native(p.Roots[0]))
	rest, inside := strings.CutPrefix(filepath.Clean(path)+string(filepath.Separator), root+string(filepath.Separator))
	if !inside || exists(root) {
		return path
	}
	return filepath.Join(p.projectDir, rest)
}

// shellFolder says how a line bears on the folder of Cursor's shell, which may
// keep it from one call to the next. The line starts in dir, if the call names one.
func shellFolder(line, dir, root string) protocol.ShellFolder {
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
