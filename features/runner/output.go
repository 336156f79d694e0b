package runner

import (
	"io"
	"os"

	"proofmark/features/secrets"
)

// Output is the file of a run's output. Secrets are hidden before they reach it.
type Output struct {
	io.WriteCloser
	file    *os.File
	secrets map[string]string
}

// CreateOutput opens the file for a run's output.
func (r Runner) CreateOutput(run string) (*Output, error) {
	file, err := r.Store.CreateOutput(run)
	if err != nil {
		return nil, err
	}
	known := r.Secrets()
	return &Output{secrets.NewWriter(file, known), file, known}, nil
}

// restart discards what was written. Errors are ignored: the outcome is read from the stream, so
// only the saved text can suffer.
func (o *Output) restart() {
	_ = o.file.Truncate(0)
	_, _ = o.file.Seek(0, io.SeekStart)
	o.WriteCloser = secrets.NewWriter(o.file, o.secrets)
}
