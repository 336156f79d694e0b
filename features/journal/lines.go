package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLine bounds a record. Anything longer is damage.
const maxLine = 64 << 20

// appendLine adds one record to a file.
func appendLine(path string, record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if len(line) > maxLine {
		return fmt.Errorf("%s: a record of %d MiB is over the limit of %d MiB; add generated files to .gitignore", path,
			len(line)>>20, maxLine>>20)
	}
	const flags = os.O_RDWR | os.O_APPEND | os.O_CREATE
	f, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			f, err = os.OpenFile(path, flags, 0o600)
		}
	}
	if err != nil {
		return cannotWrite(err)
	}
	// A torn line must not swallow the record that follows it.
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		var last [1]byte
		if _, err := f.ReadAt(last[:], info.Size()-1); err != nil || last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err = f.Write(append(line, '\n'))
	return cannotWrite(errors.Join(err, f.Close()))
}

// appendOrMarkDamaged adds a record whose loss must be noticed. If the write fails, it leaves a
// torn line instead, by extending the file, which works even on a full disk. The caller holds the
// file's lock.
func appendOrMarkDamaged(path string, record any) error {
	err := appendLine(path, record)
	if err != nil {
		if info, statErr := os.Stat(path); statErr == nil {
			_ = os.Truncate(path, info.Size()+1) // the first error says what is wrong
		}
	}
	return err
}

// readBack gives visit the file's records, newest first and no further back
// than the offset from, until it returns false. A line that cannot be read
// arrives as nil. A missing file has no records.
func readBack[T any](path string, from int64, visit func(*T) bool) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	end := info.Size()
	if from > end {
		from = 0
	}
	var rest []byte // the end of a line whose start has not been read yet
	for size := int64(4 << 10); end > from; size = min(4*size, 4<<20) {
		start := max(from, end-size)
		chunk := make([]byte, end-start, end-start+int64(len(rest)))
		if _, err := f.ReadAt(chunk, start); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		rest, end = append(chunk, rest...), start
		for {
			cut := bytes.LastIndexByte(rest, '\n')
			if cut < 0 && end > from && len(rest) <= maxLine {
				break
			}
			if line := bytes.TrimSpace(rest[cut+1:]); len(line) > 0 && !visit(decode[T](line)) {
				return nil
			}
			rest = rest[:max(cut, 0)]
			if cut < 0 {
				break
			}
		}
	}
	return nil
}

func decode[T any](line []byte) *T {
	record := new(T)
	if line[0] != '{' || json.Unmarshal(line, record) != nil {
		return nil
	}
	return record
}
