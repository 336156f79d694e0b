package cycles

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/secrets"
	"proofmark/features/toolchains"
	"proofmark/features/watch"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// closeLimit is how long Close waits for a call that was told to end.
const closeLimit = 10 * time.Second

// Setup is what a call needs of the workspace. It may differ from call to call.
type Setup struct {
	Settings protocol.Settings
	Root     string
	// Dir is where drivers keep the files that their replies name.
	Dir string
	// Env is as in drivers.Host.
	Env map[string]string
	// Ensure returns an app, running the current code.
	Ensure func(context.Context, protocol.App) (apps.Running, error)
	// Up, if set, returns an app that is running, and starts nothing.
	Up func(protocol.App) (apps.Running, bool)
	// ChangedSince, if set, lists the files that make a cycle due and were last changed after a moment.
	ChangedSince func(cycle string, moment time.Time) []string
	// Changed, if set, lists the files of the current change.
	Changed func() []string

	toolchains toolchains.Set
	replaying  bool
}

// NewSetup prepares the folder for drivers' files. The caller sets Ensure.
func NewSetup(ws workspace.Workspace, settings protocol.Settings, running *apps.Pool) (Setup, error) {
	setup := Setup{
		Settings: settings, Root: ws.Root, Dir: filepath.Join(ws.State, "output"), Up: running.Up,
		toolchains: running.Toolchains,
	}
	if err := ws.Prepare(); err != nil {
		return setup, err
	}
	return setup, os.MkdirAll(setup.Dir, 0o700)
}

// DriverPool holds one driver for each platform that has been used. The zero value
// is ready, and is safe for concurrent use.
type DriverPool struct {
	Secrets secrets.Params
	values  values
	readers appReaders

	mu     sync.Mutex
	leases map[string]*Lease
	closed bool
}

// Lease is the right to use one platform's driver.
type Lease struct {
	platform drivers.Platform
	secrets  *secrets.Params
	values   *values
	taken    chan struct{}

	// driver is nil until a call needs it, and host is what it was opened with.
	driver drivers.Driver
	host   drivers.Host
	// current is the call in progress, for the driver's requests.
	current *activeCall
	// appSnapshot is the snapshot of the app that the driver last targeted.
	appSnapshot string
	// serverProblems holds what is wrong with the server of each page and socket, by Subject.
	serverProblems map[string]serverProblem
	// readers follows the apps, and programs follows those that the driver started, by Subject.
	// observerDirs lists the folders of their observers.
	readers      *appReaders
	programs     map[string]*watch.Reader
	observerDirs []string
}

// Find returns a tool by its name, with its platform.
func Find(platforms []drivers.Platform, name string) (drivers.Platform, drivers.Tool, bool) {
	platform, ok := platformOf(platforms, name)
	if !ok {
		return platform, drivers.Tool{}, false
	}
	tools := platform.Tools()
	i := slices.IndexFunc(tools, func(t drivers.Tool) bool { return t.Name == name })
	if i < 0 {
		return platform, drivers.Tool{}, false
	}
	return platform, tools[i], true
}

func platformOf(platforms []drivers.Platform, tool string) (drivers.Platform, bool) {
	i := slices.IndexFunc(platforms, func(p drivers.Platform) bool { return strings.HasPrefix(tool, p.Prefix) })
	if i < 0 {
		return drivers.Platform{}, false
	}
	return platforms[i], true
}

// Acquire waits until no other call uses the platform. The caller must Release the lease.
func (p *DriverPool) Acquire(ctx context.Context, platform drivers.Platform) (*Lease, error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, errors.New("no call is made while Proofmark is ending")
	}
	if p.leases == nil {
		p.leases = map[string]*Lease{}
	}
	lease := p.leases[platform.Name]
	if lease == nil {
		lease = &Lease{
			readers: &p.readers, programs: map[string]*watch.Reader{},
			platform: platform, secrets: &p.Secrets, values: &p.values, taken: make(chan struct{}, 1),
			serverProblems: map[string]serverProblem{},
		}
		p.leases[platform.Name] = lease
	}
	p.mu.Unlock()
	select {
	case lease.taken <- struct{}{}:
		return lease, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the last %s call to end: %w", platform.Name, ctx.Err())
	}
}

// Release lets the next call use the platform.
func (l *Lease) Release() { <-l.taken }

// CloseDriver closes a platform's driver, so that another can attach to its program.
func (p *DriverPool) CloseDriver(ctx context.Context, platform drivers.Platform) {
	if lease, err := p.Acquire(ctx, platform); err == nil {
		defer lease.Release()
		_ = lease.close() // The replay will say if the program is still held.
	}
}

// Close closes every driver. The calls in progress should have been cancelled.
func (p *DriverPool) Close() error {
	p.mu.Lock()
	leases := slices.Collect(maps.Values(p.leases))
	p.leases, p.closed = nil, true
	p.mu.Unlock()
	return errors.Join(iter.Mapper[*Lease, error]{MaxGoroutines: len(leases)}.Map(leases, func(lease **Lease) error {
		select {
		case (*lease).taken <- struct{}{}:
			return (*lease).close()
		case <-time.After(closeLimit):
			return fmt.Errorf("a %s call did not end within %s", (*lease).platform.Name, closeLimit)
		}
	})...)
}

// open makes sure that there is a driver with the settings as they are now.
func (l *Lease) open(setup Setup) {
	host := drivers.Host{
		Root: setup.Root, Dir: setup.Dir, Options: setup.Settings.Platforms[l.platform.Name].Options,
		Lines: true, Watch: l.watchProgram, Env: setup.Env, Replaying: setup.replaying,
		Secret: func(text string) bool { return l.secrets.Redact(text) != text },
		App:    func(ctx context.Context, name string) (drivers.App, error) { return l.current.app(ctx, name) },
	}
	if l.driver != nil && !maps.Equal(host.Options, l.host.Options) {
		_ = l.close() // The new driver does not depend on it.
	}
	if l.driver == nil {
		l.driver, l.host = l.platform.Open(host), host
	}
}

func (l *Lease) close() (err error) {
	defer l.forgetPrograms()
	driver := l.driver
	if l.driver, l.appSnapshot = nil, ""; driver == nil {
		return nil
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault in closing the %s driver: %v", l.platform.Name, fault)
		}
	}()
	return driver.Close()
}
