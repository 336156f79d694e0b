package execute

import (
	"bufio"
	"fmt"
	"io"
)

const (
	// MaxLog is how much output is saved, in bytes. Of longer output, the start and the last logTail bytes
	// are kept.
	MaxLog  = 16 << 20
	logTail = 1 << 20
)

// cappedLog passes on the head of an output as it comes, and its tail on close.
// After an error from its writer it discards the rest.
type cappedLog struct {
	w        *bufio.Writer
	headRoom int
	tailSize int
	tail     []byte
	// beyond counts the bytes after the head.
	beyond int64
}

func newCappedLog(w io.Writer, headSize, tailSize int) *cappedLog {
	if w == nil {
		w = io.Discard
	}
	return &cappedLog{w: bufio.NewWriterSize(w, 64<<10), headRoom: headSize, tailSize: tailSize}
}

func (l *cappedLog) Write(data []byte) (int, error) {
	head := min(len(data), l.headRoom)
	_, _ = l.w.Write(data[:head])
	l.headRoom -= head
	l.beyond += int64(len(data) - head)
	if l.tail = append(l.tail, data[head:]...); len(l.tail) > 2*l.tailSize {
		l.trim()
	}
	return len(data), nil
}

func (l *cappedLog) trim() {
	l.tail = append(l.tail[:0], l.tail[max(0, len(l.tail)-l.tailSize):]...)
}

func (l *cappedLog) flush() { _ = l.w.Flush() }

func (l *cappedLog) close() {
	l.trim()
	if omitted := l.beyond - int64(len(l.tail)); omitted > 0 {
		fmt.Fprintf(l.w, "\n[proofmark: %d bytes of output are left out here]\n", omitted)
	}
	_, _ = l.w.Write(l.tail)
	l.flush()
}
