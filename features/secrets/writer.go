package secrets

import (
	"errors"
	"io"
)

// writer holds back the end of what it is given while that may be the start of a secret.
type writer struct {
	to   io.WriteCloser
	all  []spelling
	held string
}

// NewWriter hides secrets in a stream, however it is split into writes. Close closes to.
func NewWriter(to io.WriteCloser, secrets map[string]string) io.WriteCloser {
	if all := spellings(secrets); len(all) > 0 {
		return &writer{to: to, all: all}
	}
	return to
}

func (w *writer) Write(data []byte) (int, error) {
	w.held += string(data)
	return len(data), w.pass(false)
}

func (w *writer) Close() error { return errors.Join(w.pass(true), w.to.Close()) }

func (w *writer) pass(last bool) error {
	var text string
	text, w.held = replace(w.held, w.all, !last)
	_, err := io.WriteString(w.to, text)
	return err
}
