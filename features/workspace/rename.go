package workspace

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"
)

// renameLimit is how long a rename waits for a reader or a virus scanner to let go.
const renameLimit = 2 * time.Second

// Rename is os.Rename, which on Windows fails for as long as another process has either file open.
func Rename(from, to string) error {
	const sharingViolation = syscall.Errno(32)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		err := os.Rename(from, to)
		held := runtime.GOOS == "windows" && (errors.Is(err, fs.ErrPermission) || errors.Is(err, sharingViolation))
		if !held || time.Since(start) > renameLimit {
			return err
		}
	}
}
