// Package bug keeps a small log of the faults that nobody can be told of when they happen, for
// `proofmark doctor` to show. All processes and workspaces share it.
//
// A fault that could change a badge is never just logged: return it. Log the names of files and
// checks, and never a command, a prompt or output, which may hold secrets.
package bug

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmark/features/workspace"
)

const (
	// maxLogBytes is the size at which the log replaces its one predecessor.
	maxLogBytes  = 128 << 10
	maxLineBytes = 1000
)

// PanicVariable makes Report panic in a built program, as it does in a test binary.
const PanicVariable = "PROOFMARK_PANIC_ON_BUG"

// Log notes an error that the work goes on without, such as a cache that cannot
// be written. doing names the work: "save the stat cache". A nil error is no fault.
func Log(doing string, err error) {
	if err != nil {
		write(doing + ": " + err.Error())
	}
}

// Report notes that something happened which the code holds to be impossible.
// It panics under test. Otherwise it returns, and the caller takes the safe way.
func Report(format string, args ...any) {
	_, file, line, _ := runtime.Caller(1)
	message := fmt.Sprintf("bug at %s/%s:%d: %s", filepath.Base(filepath.Dir(file)), filepath.Base(file), line,
		fmt.Sprintf(format, args...))
	write(message)
	if testing.Testing() || os.Getenv(PanicVariable) != "" {
		panic(message)
	}
}

// Recent returns up to count of the newest lines that were logged after since, oldest first.
func Recent(count int, since time.Time) []string {
	path, ok := logFile()
	if !ok {
		return nil
	}
	older, _ := os.ReadFile(path + ".old") // Most machines have neither file.
	newer, _ := os.ReadFile(path)
	lines := slices.DeleteFunc(strings.Split(string(older)+string(newer), "\n"), func(line string) bool {
		stamp, _, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339, stamp)
		return err != nil || at.Before(since)
	})
	return lines[max(0, len(lines)-count):]
}

func logFile() (string, bool) {
	dir, err := workspace.StateDir()
	// A test with no home of its own stays out of the developer's log.
	return filepath.Join(dir, "faults.log"), err == nil && (!testing.Testing() || os.Getenv("PROOFMARK_HOME") != "")
}

// write drops its own errors, since there is nowhere left to report them.
func write(message string) {
	path, ok := logFile()
	if !ok || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return
	} else if err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(path, path+".old")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	message = strings.Join(strings.Fields(message), " ")
	fmt.Fprintln(file, time.Now().UTC().Format(time.RFC3339),
		strings.ToValidUTF8(message[:min(len(message), maxLineBytes)], ""))
}
