package guidance

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"proofmark/features/charset"
)

const maxFileBytes = 256 << 10

// readMessage reads the standing message's file. The settings give an absolute
// path only where the user may name a file outside the workspace.
func readMessage(root, name string) (string, error) {
	if filepath.IsAbs(name) {
		return read(name)
	}
	return readInside(root, name)
}

// readInside reads a file of the workspace, following links only within it.
func readInside(root, name string) (string, error) {
	file := filepath.Join(root, filepath.FromSlash(name))
	if _, err := os.Stat(file); err != nil {
		return "", cause(err)
	}
	file, err := filepath.EvalSymlinks(file)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", cause(err)
	}
	if rel, err := filepath.Rel(root, file); err != nil || !filepath.IsLocal(rel) {
		return "", errors.New("it leads out of the workspace; put a copy inside")
	}
	return read(file)
}

func read(file string) (string, error) {
	// Opening a pipe would wait for ever, so look first.
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", cause(err)
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return "", errors.New("it is larger than 256 KiB; split it between the folders that it is about")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", cause(err)
	}
	return plainText(data)
}

// cause strips the absolute path from an error, and counts a path through a
// plain file as missing.
func cause(err error) error {
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		return fs.ErrNotExist
	}
	if located, ok := errors.AsType[*fs.PathError](err); ok {
		return located.Err
	}
	return err
}

// plainText gives the same text for a file however an editor saved it. Control
// characters go, since the text is also shown in terminals.
func plainText(data []byte) (string, error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(charset.Decode(data)))
	if strings.Contains(text, "\x1b[") {
		text = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`).ReplaceAllString(text, "")
	}
	odd := 0
	clean := strings.Map(func(r rune) rune {
		control := unicode.IsControl(r) && r != '\n' && r != '\t'
		if control || r == unicode.ReplacementChar {
			odd++
		}
		if control {
			return -1
		}
		return r
	}, text)
	// A few odd bytes are accents in an old encoding; many are not text.
	if strings.Contains(text, "\x00") || odd > 4+len(text)/5 {
		return "", errors.New("it is binary; save it as UTF-8 text")
	}
	return strings.TrimSpace(clean), nil
}
