package output

import (
	"bufio"
	"errors"
	"io"
)

// CopyPlain copies saved output as Plain text, with constant memory.
func CopyPlain(w io.Writer, r io.Reader) error {
	in, out := bufio.NewReaderSize(r, 1<<20), bufio.NewWriter(w)
	for {
		line, err := in.ReadSlice('\n')
		if _, err := out.WriteString(Plain(string(line))); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
