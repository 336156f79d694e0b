package secrets

import (
	"errors"
	"io"
	"strings"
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
	var out strings.Builder
	text, at := w.held, 0
	// next holds where each spelling is found next, so that the text is searched once for each.
	next := make([]int, len(w.all))
	for i := range next {
		next[i] = -1
	}
	for {
		first, undecided := 0, len(text)
		for i, s := range w.all {
			if next[i] < at {
				if next[i] = at + strings.Index(text[at:], s.value); next[i] < at {
					next[i] = len(text)
				}
			}
			if next[i] < next[first] {
				first = i
			}
			if !last {
				undecided = min(undecided, len(text)-overlap(text[at:], s.value))
			}
		}
		if next[first] >= undecided {
			w.held = text[undecided:]
			_, err := io.WriteString(w.to, out.String()+text[at:undecided])
			return err
		}
		out.WriteString(text[at:next[first]] + w.all[first].name)
		at = next[first] + len(w.all[first].value)
	}
}
