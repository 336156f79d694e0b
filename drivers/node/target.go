package node

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"proofmark/drivers/probe"
	"proofmark/drivers/toolset"
)

//go:embed hooks.js
var hooksSource string

const (
	// hooks is how an expression in the target reaches what hooks.js returns.
	hooks = `globalThis[Symbol.for("proofmark")]`
	// binding is the function through which the hooks report.
	binding = "__proofmarkReport"
	// loader is require, which a newer Node does not give to a debugger that it waited for.
	loader = `typeof require === "function" ? require : ` +
		`process.getBuiltinModule("module").createRequire(process.execPath)`
	// identity is null until the process has booted.
	identity   = `globalThis.process?.pid ? {pid: process.pid, started: Date.now() - process.uptime() * 1000} : null`
	renewEvery = 2 * time.Second
	leaveLimit = 5 * time.Second
)

// target owns three kinds of goroutine, which all end with the connection: the
// reader, the lease's renewer, and one for each pause or spent probe.
type target struct {
	*inspector
	store   *probe.Store
	scripts *scripts
	pid     int
	// token tells this connection's hooks from those of a later one.
	token string
	// live is false while V8 replays the console messages from before the connection.
	live    atomic.Bool
	workers sync.WaitGroup

	// mu is held through a pause, so that a Sync after it sees its hit.
	mu     sync.Mutex
	probes map[int]armed
}

func attach(ctx context.Context, link probe.Link) (probe.Target, error) {
	c, err := dial(ctx, link)
	if err != nil {
		return nil, err
	}
	t := &target{
		inspector: c, store: link.Store, scripts: newScripts(link), token: rand.Text(), probes: map[int]armed{},
	}
	t.workers.Go(func() {
		c.read(t.handle)
		t.store.End("has exited, or closed its inspector")
		c.calls.End()
	})
	if err := t.start(ctx, link); err != nil {
		t.Close()
		return nil, err
	}
	t.workers.Go(t.renew)
	return t, nil
}

func (t *target) start(ctx context.Context, link probe.Link) error {
	// A process that waits for a debugger stays at its first line until the hooks are in.
	t.mu.Lock()
	defer t.mu.Unlock()
	var process struct {
		PID     int
		Started float64
	}
	for {
		if err := t.evaluate(ctx, identity, &process); err != nil {
			return err
		}
		if process.PID != 0 {
			break
		}
		// It knows its pid only once it is let go.
		if err := cmp.Or(t.call(ctx, "Debugger.enable", nil, nil),
			t.call(ctx, "Runtime.runIfWaitingForDebugger", nil, nil)); err != nil {
			return err
		}
		toolset.Pause(ctx, 20*time.Millisecond)
	}
	if t.pid = process.PID; link.PID != 0 && link.PID != t.pid {
		return fmt.Errorf("process %d answers there. Start yours with --inspect-port=0", t.pid)
	}
	t.scripts.loadedSince(time.UnixMilli(int64(process.Started)))
	for _, method := range []string{"Runtime.enable", "Debugger.enable"} {
		// V8 would otherwise keep the text of every script that is collected.
		if err := t.call(ctx, method, object{"maxScriptsCacheSize": 0}, nil); err != nil {
			return err
		}
	}
	t.live.Store(true)
	t.scripts.loadedSince(time.Time{})
	options := object{"token": t.token, "binding": binding, "opened": link.Opened, "mostMisses": probe.MostMisses}
	return cmp.Or(
		t.call(ctx, "NodeRuntime.notifyWhenWaitingForDisconnect", object{"enabled": true}, nil),
		t.call(ctx, "Runtime.addBinding", object{"name": binding}, nil),
		t.evaluate(ctx, "(()=>{"+hooksSource+"\ninstall("+loader+", "+literal(options)+
			")})()\n//# sourceURL=proofmark:hooks", nil),
		t.call(ctx, "Runtime.runIfWaitingForDebugger", nil, nil),
	)
}

func (t *target) handle(method string, params json.RawMessage) {
	switch method {
	case "Debugger.scriptParsed":
		t.scripts.add(decode[parsed](params))
	case "Debugger.paused":
		t.workers.Go(func() { t.paused(decode[pause](params)) })
	case "Runtime.consoleAPICalled":
		line := decode[consoleCall](params).line()
		line.Earlier = !t.live.Load()
		t.store.Add(probe.Event{Log: line})
	case "Runtime.bindingCalled":
		event := decode[probe.Event]([]byte(decode[struct{ Payload string }](params).Payload))
		if spent := t.store.Add(event); spent != 0 {
			// It fails only with the connection, which takes the breakpoint along.
			t.workers.Go(func() { _ = t.Disarm(context.Background(), spent) })
		}
	case "NodeRuntime.waitingForDisconnect":
		// An exiting process waits for its debugger to leave.
		t.store.End("has exited")
		_ = t.socket.CloseNow()
	}
}

// decode keeps what it can read: an event of another shape only lacks fields.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func (t *target) renew() {
	ticker := time.NewTicker(renewEvery)
	defer ticker.Stop()
	for {
		select {
		case <-t.calls.Done:
			return
		case <-ticker.C:
			// The next tool call meets and reports whatever fails here.
			_ = t.beat(context.Background())
			// The inspector holds every object that was logged.
			_ = t.call(context.Background(), "Runtime.releaseObjectGroup", object{"objectGroup": "console"}, nil)
		}
	}
}

// beat renews the hooks' lease, and learns of files that are no scripts, such as JSON. If the
// lease is lost, it ends the connection.
func (t *target) beat(ctx context.Context) error {
	var answer *struct {
		Required []string
		Since    float64
	}
	if err := t.evaluate(ctx, hooks+"?.beat("+literal(t.token)+")", &answer); err != nil {
		return err
	}
	if answer == nil {
		return t.giveUp()
	}
	t.scripts.require(answer.Required, time.UnixMilli(int64(answer.Since)))
	return nil
}

// lostLease reports whether the hooks no longer belong to this connection, and ends it if so. Unlike
// beat it lists no modules, so it is cheap enough for every pause.
func (t *target) lostLease(ctx context.Context) bool {
	var holds bool
	if err := t.evaluate(ctx, "!!"+hooks+"?.holds?.("+literal(t.token)+")", &holds); err != nil || holds {
		return false
	}
	_ = t.giveUp()
	return true
}

func (t *target) giveUp() error {
	t.store.End("was taken over by another connection, or let this one lapse")
	return t.socket.CloseNow()
}

func (t *target) PID() int { return t.pid }

func (t *target) Sync(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.scripts.settle()
	return t.beat(ctx)
}

// Close waits for the process to shut an inspector that was opened for it, so
// that the next connection does not meet a closing port.
func (t *target) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveLimit)
	defer cancel()
	var closing bool
	if t.call(ctx, "Debugger.disable", nil, nil) == nil &&
		t.evaluate(ctx, hooks+"?.leave("+literal(t.token)+")", &closing) == nil && closing {
		select {
		case <-t.calls.Done:
		case <-ctx.Done():
		}
	}
	_ = t.socket.CloseNow()
	t.workers.Wait()
	t.scripts.settle()
}
