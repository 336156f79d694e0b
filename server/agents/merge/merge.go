// Package merge puts Proofmark's part into a file that belongs to someone
// else, and takes it out again. Every edit is a pure function of the file's
// bytes. It keeps all that is not Proofmark's as it was, with the file's
// byte-order mark, line endings and indents; it changes nothing when applied
// twice; and it refuses a file that it cannot parse.
package merge

import (
	"bytes"
	"errors"
	"strings"

	"proofmark/features/charset"
)

// Edit is Proofmark's part of one file. Nil bytes stand for a file that does
// not exist, both going in and coming out.
type Edit interface {
	// Apply returns the file with exactly this part, in place of any older one.
	Apply(file []byte) ([]byte, error)
	// Remove returns the file without Proofmark's part, and nil if that was all of it.
	Remove(file []byte) ([]byte, error)
}

// text is a file's content, apart from how it is encoded.
type text struct {
	original      []byte
	body, newline string
}

func decode(file []byte) (text, error) {
	if bytes.IndexByte(file, 0) >= 0 {
		return text{}, errors.New("it is not UTF-8 text (UTF-16, perhaps)")
	}
	t := text{original: file, body: string(charset.Decode(file)), newline: "\n"}
	if first, _, _ := strings.Cut(t.body, "\n"); strings.HasSuffix(first, "\r") {
		t.newline = "\r\n"
	}
	return t, nil
}

// with returns the file with another body.
func (t text) with(body string) []byte { return charset.EncodeLike(t.original, []byte(body)) }

// native gives lines the file's own endings.
func (t text) native(lines string) string { return strings.ReplaceAll(lines, "\n", t.newline) }

// appended adds lines at the end, after a blank one.
func (t text) appended(lines string) []byte {
	body := t.body
	if body != "" {
		if !strings.HasSuffix(body, "\n") {
			body += t.newline
		}
		body += t.newline
	}
	return t.with(body + t.native(lines))
}

// replaced puts lines in place of a range, unless only their endings differ.
func (t text) replaced(start, end int, lines string) []byte {
	if strings.TrimSpace(strings.ReplaceAll(t.body[start:end], "\r\n", "\n")) == strings.TrimSpace(lines) {
		return t.with(t.body)
	}
	return t.with(t.body[:start] + t.native(lines) + t.body[end:])
}

// without cuts a range out, with the blank line that appended put before it.
func (t text) without(start, end int) text {
	before := t.body[:start]
	if strings.HasSuffix(before, "\n"+t.newline) {
		before = strings.TrimSuffix(before, t.newline)
	}
	t.body = before + t.body[end:]
	return t
}

// orNothing is the file, or nil when only white space is left.
func (t text) orNothing() []byte {
	if strings.TrimSpace(t.body) == "" {
		return nil
	}
	return t.with(t.body)
}
