package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/features/journal"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/features/watch"
	"proofmark/protocol"
)

const (
	// maxLog is the size in bytes at which a running app's log is emptied.
	maxLog = 32 << 20
	// logEnd is how much of the log an error shows, in bytes.
	logEnd = 1500
	// portLimit is how long a port has to come free, as after its last user was killed.
	portLimit = 2 * time.Second
	// firstMoment is how long an app with no ready URL is watched for an early exit.
	firstMoment = 500 * time.Millisecond
	// A shell exits with these for a program that it cannot run or find.
	exitCannotRun, exitNotFound = 126, 127
)

// start starts an app and waits until it is ready. release is called when it has ended.
func (p *Pool) start(ctx context.Context, app protocol.App, code Code, release func()) (Running, error) {
	_, _ = os.Remove(p.file(app.Name, "stop")), os.Remove(p.file(app.Name, "json"))
	info := Running{
		Name: app.Name, URL: app.Ready, Definition: definition(app),
		Watch: p.file(app.Name, journal.NewRunID()+".watch"),
	}
	err := portFree(ctx, app)
	var tree *process.Tree
	if err == nil {
		tree, info.Log, err = p.launch(app, info.Watch, release)
	}
	if err != nil {
		release()
		return info, drivers.Obstructed(err)
	}
	if err = p.await(ctx, app, tree, info); err == nil {
		info.PID, info.Fingerprint = tree.PID(), code.Settled()
		err = p.leave(info)
	}
	if err != nil {
		tree.End()
	}
	return info, err
}

func (p *Pool) launch(app protocol.App, watched string, release func()) (*process.Tree, string, error) {
	earlier, _ := filepath.Glob(p.file(app.Name, "*.watch")) // They only take up room.
	for _, dir := range earlier {
		_ = os.RemoveAll(dir)
	}
	line := app.Command
	if app.Args != nil {
		line = shell.Join(slices.Concat([]string{app.Command}, app.Args)...)
	}
	process.UseLoginPath() // An observer may add to the PATH.
	observers, err := watch.Install(p.Toolchains, watched, p.ws.Root, line, func(name string) string {
		return cmp.Or(app.Env[name], os.Getenv(name))
	})
	if err != nil {
		return nil, "", err
	}
	check := protocol.Check{Command: app.Command, Env: map[string]string{}}
	maps.Copy(check.Env, app.Env)
	maps.Copy(check.Env, observers)
	if app.Args != nil {
		check.Argv = slices.Concat([]string{app.Command}, app.Args)
	}
	dir := filepath.Join(p.ws.Root, filepath.FromSlash(app.Cwd))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, "", fmt.Errorf(
			"the app %s cannot start: its cwd %s is not a folder; correct it in the setting apps", app.Name, app.Cwd)
	}
	cmd, err := toolchains.Command(dir, check)
	if err != nil {
		return nil, "", fmt.Errorf("the app %s cannot start: %s: %w; install it, or correct the setting apps", app.Name,
			app.Command, err)
	}
	path := p.store.OutputPath("app-" + journal.NewRunID())
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, "", err
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, "", err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, "", errors.New("no app is started while Proofmark is ending")
	}
	tree, err := process.Start(cmd)
	if err != nil {
		return nil, "", fmt.Errorf("the app %s cannot start: %w", app.Name, err)
	}
	p.keepers.Go(func() {
		defer release()
		p.supervise(app.Name, tree, path)
		_ = os.RemoveAll(watched)
	})
	return tree, path, nil
}

// supervise returns when the app has ended: by itself, on request, or with the pool.
func (p *Pool) supervise(name string, tree *process.Tree, log string) {
	ticker := time.NewTicker(2 * pollInterval)
	defer ticker.Stop()
	for asked := false; !asked; {
		select {
		case <-tree.Done():
			tree.Wait()
			return
		case <-p.life.Done():
			asked = true
		case <-ticker.C:
			_, err := os.Stat(p.file(name, "stop"))
			asked = err == nil
			if info, err := os.Stat(log); err == nil && info.Size() > maxLog {
				_ = os.Truncate(log, 0)
			}
		}
	}
	_ = os.Remove(p.file(name, "json"))
	tree.End()
}

// await waits until the app answers.
func (p *Pool) await(ctx context.Context, app protocol.App, tree *process.Tree, info Running) error {
	limit, log := p.readyLimit, info.Log
	if app.Ready == "" {
		limit = firstMoment
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// What the app runs to answer the readiness request belongs neither to its start nor to any
	// cycle.
	markStarted := sync.OnceFunc(func() { _ = info.Reader(p.ws.Root).MarkStarted(ctx) })
	defer markStarted()
	ready := func() bool {
		if app.Ready == "" || !accepts(limited, app.Ready) {
			return false
		}
		markStarted()
		return answers(limited, app.Ready)
	}
	for delay := 5 * time.Millisecond; !ready(); delay = min(2*delay, pollInterval) {
		select {
		case <-tree.Done():
			code := tree.Wait()
			err := fmt.Errorf("the app %s exited with code %d before it was ready. %s", app.Name, code, logTail(log))
			if code == exitCannotRun || code == exitNotFound {
				return drivers.Obstructed(err)
			}
			return err
		case <-limited.Done():
			if ctx.Err() != nil || app.Ready == "" {
				return ctx.Err()
			}
			return fmt.Errorf(
				"the app %s did not answer at %s within %s, and was ended; check `ready` in the setting apps. %s",
				app.Name, app.Ready, limit, logTail(log))
		case <-time.After(delay):
		}
	}
	return nil
}

// portFree makes sure that whatever answers at the app's address will be the app.
func portFree(ctx context.Context, app protocol.App) error {
	for deadline := time.Now().Add(portLimit); app.Ready != "" && accepts(ctx, app.Ready); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return fmt.Errorf(
				"the app %s cannot start: another program already listens on %s; end it, or give the app another port",
				app.Name, Address(app.Ready))
		}
	}
	return ctx.Err()
}

// logTail gives the end of a log, and its path.
func logTail(path string) string {
	log, err := os.Open(path)
	if err != nil {
		return "Its log cannot be read: " + err.Error()
	}
	defer log.Close()
	_, cut := log.Seek(-logEnd, io.SeekEnd)
	var end strings.Builder
	_ = output.CopyPlain(&end, io.LimitReader(log, logEnd))
	text := end.String()
	if _, rest, ok := strings.Cut(text, "\n"); ok && cut == nil && strings.TrimSpace(rest) != "" {
		text = rest
	}
	if text = strings.TrimSpace(text); text == "" {
		return "It printed nothing."
	}
	return "The end of its log (" + path + "):\n" + text
}
