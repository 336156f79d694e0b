package toolset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

// The time that a call may take unless it asks for another, and the most that it may ask for.
const (
	DefaultTimeout = 10 * time.Second
	MaxTimeout     = 2 * time.Minute
)

// Timeout is embedded in the arguments of a tool that waits.
type Timeout struct {
	TimeoutMs int `json:"timeoutMs,omitempty"`
}

// Bound returns a context that ends at the limit, with a cause that states it.
func (t Timeout) Bound(ctx context.Context) (context.Context, context.CancelFunc, error) {
	if t.TimeoutMs < 0 || int64(t.TimeoutMs) > MaxTimeout.Milliseconds() {
		return nil, nil, fmt.Errorf("timeoutMs is %d; give 1 to %d", t.TimeoutMs, MaxTimeout.Milliseconds())
	}
	limit := DefaultTimeout
	if t.TimeoutMs > 0 {
		limit = time.Duration(t.TimeoutMs) * time.Millisecond
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("timed out after %s (timeoutMs sets the limit)", limit))
	return ctx, cancel, nil
}

// Pause waits between two looks at something that gives no signal when it
// changes. It reports false if ctx ended first.
func Pause(ctx context.Context, interval time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(interval):
		return true
	}
}

// Inside returns the real path of a file or folder that exists in the
// workspace. The path is absolute or relative to root.
func Inside(root, path string) (string, error) {
	full := filepath.FromSlash(path)
	if !filepath.IsAbs(full) {
		full = filepath.Join(root, full)
	}
	full, err := filepath.EvalSymlinks(full)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w; give a path from the workspace's root", path, fs.ErrNotExist)
	} else if err != nil {
		return "", err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", err
	}
	if rel, err := filepath.Rel(root, full); err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the workspace; give a path inside it", path)
	}
	return full, nil
}
