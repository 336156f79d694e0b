// Package apps keeps the project's servers running on the current code.
//
// Any process on the workspace may ask for an app. It gets the one that is running if that started
// on files which are still fresh; otherwise the app is ended and started again. An app ends with
// the process that started it. A server that the developer has started on the app's port is used,
// and never ended.
//
// Processes share an app through two locks and a file in the state folder that describes it. One
// lock lets one process at a time decide; the starter holds the other for as long as the app runs.
// No process signals another's app: it leaves a request, and the starter ends the app.
package apps

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/features/journal"
	"proofmark/features/toolchains"
	"proofmark/features/watch"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const (
	// ReadyLimit is how long an app has to answer.
	ReadyLimit = 90 * time.Second
	// handoverLimit is how long another process has to end its app.
	handoverLimit = 20 * time.Second
	pollInterval  = 50 * time.Millisecond
)

// Running is an app that is up. Its starter stores it in the state folder for other processes.
type Running struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
	PID  int    `json:"pid"`
	// Log is the absolute path of its output, and differs for each start.
	Log string `json:"log"`
	// Fingerprint is the snapshot on which it started.
	Fingerprint string `json:"fingerprint"`
	Definition  string `json:"definition"`
	// Watch is the folder in which its observers log.
	Watch string `json:"watch,omitempty"`
	// External marks a server that someone else has started. It has no log, snapshot or observer.
	External bool `json:"-"`
}

// watchLimit is how long a process of an app has to say what it ran.
const watchLimit = 5 * time.Second

// Reader returns a new reader of what the app runs.
func (r Running) Reader(root string) *watch.Reader { return watch.NewReader(r.Watch, root, watchLimit) }

// Code tells the pool about the workspace's files.
type Code struct {
	// Fresh reports whether an app that started on an older snapshot still runs the current code.
	Fresh func(started string) bool
	// Now, if set, is the current snapshot, from which an app that is still fresh is dated.
	Now string
	// Settled is asked once an app is ready. It returns the snapshot to date the
	// app from, which may include what the app wrote as it started.
	Settled func() string
}

// Pool starts apps for one process. It is safe for concurrent use.
type Pool struct {
	// Toolchains observe the programs that they build.
	Toolchains toolchains.Set

	ws         workspace.Workspace
	store      *journal.Store
	readyLimit time.Duration

	// life ends at Close, and keepers counts the apps that have not ended yet.
	life    context.Context
	end     context.CancelFunc
	mu      sync.Mutex
	keepers sync.WaitGroup
}

// Open returns a pool that has started nothing.
func Open(ws workspace.Workspace, set ...toolchains.Toolchain) *Pool {
	p := &Pool{Toolchains: set, ws: ws, store: journal.Open(ws.State), readyLimit: ReadyLimit}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends the apps that this pool started, and returns when they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.keepers.Wait()
}

// Ensure returns the app, running the current code. An error that is not the
// code's doing is a drivers.Obstacle.
func (p *Pool) Ensure(ctx context.Context, app protocol.App, code Code) (Running, error) {
	unlock, err := p.store.Lock(ctx, "app "+app.Name)
	if err != nil {
		return Running{}, drivers.Obstructed(err)
	}
	defer unlock()
	release, free := p.store.TryLock("app running " + app.Name)
	if !free {
		info, err := p.readRunning(app.Name)
		if err == nil && info.Definition == definition(app) && code.Fresh(info.Fingerprint) && accepts(ctx, app.Ready) {
			if code.Now == "" || code.Now == info.Fingerprint {
				return info, nil
			}
			info.Fingerprint = code.Now
			return info, p.leave(info)
		}
		if release, err = p.takeOver(ctx, app.Name); err != nil {
			return Running{}, drivers.Obstructed(err)
		}
	} else if theirs, found := p.externalServer(ctx, app); found {
		release()
		return theirs, nil
	}
	return p.start(ctx, app, code, release)
}

// externalServer finds the developer's own server on an app's port. A replay never uses that, since
// it holds the developer's data.
func (p *Pool) externalServer(ctx context.Context, app protocol.App) (Running, bool) {
	if app.Ready == "" || strings.HasSuffix(app.Name, replaySuffix) || !accepts(ctx, app.Ready) {
		return Running{}, false
	}
	// The app of a Proofmark that was killed takes a moment to end.
	if info, err := p.readRunning(app.Name); err == nil && process.Alive(info.PID) ||
		Serving(ctx, p.ws.Root, app.Ready).Foreign != "" {
		return Running{}, false
	}
	theirs := Running{Name: app.Name, URL: app.Ready, External: true}
	if found := listenersAt(app.Ready); len(found) > 0 {
		theirs.PID = found[0].pid
	}
	return theirs, true
}

func (p *Pool) leave(info Running) error {
	data, _ := json.Marshal(info) // It holds only strings and a number.
	return workspace.WriteFile(p.file(info.Name, "json"), data, 0o600)
}

// Up returns an app if some Proofmark process is running it, on whatever code.
func (p *Pool) Up(app protocol.App) (Running, bool) {
	info, err := p.readRunning(app.Name)
	return info, err == nil && process.Alive(info.PID)
}

// StoppedByProofmark reports whether Proofmark has ended an app since returning it, as when its
// starter exited. It reports false for an app that crashed.
func (p *Pool) StoppedByProofmark(app Running) bool {
	info, err := p.readRunning(app.Name)
	return !app.External && (err != nil || info.Log != app.Log)
}

// takeOver has the app's starter end it, and takes the starter's lock.
func (p *Pool) takeOver(ctx context.Context, name string) (release func(), err error) {
	if err := workspace.WriteFile(p.file(name, "stop"), nil, 0o600); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, handoverLimit)
	defer cancel()
	if release, err = p.store.Lock(limited, "app running "+name); err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the app %s runs old code, and the Proofmark process that started it did not end it in %s; "+
			"end that process", name, handoverLimit)
	}
	return release, err
}

func (p *Pool) readRunning(name string) (info Running, err error) {
	data, err := os.ReadFile(p.file(name, "json"))
	return info, errors.Join(err, json.Unmarshal(data, &info))
}

// file names one of an app's files. An app's name may hold anything.
func (p *Pool) file(name, extension string) string {
	return filepath.Join(p.ws.State, "apps", fmt.Sprintf("%.8x.%s", sha256.Sum256([]byte(name)), extension))
}

func definition(app protocol.App) string {
	data, _ := json.Marshal(app) // It holds only strings.
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}
