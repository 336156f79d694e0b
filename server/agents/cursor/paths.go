package cursor

import (
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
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
