package browser

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

var (
	errBrowserEnded = errors.New("the browser crashed or was closed")
	errPageCrashed  = errors.New("the page crashed")
	errTabClosed    = errors.New("the tab was closed")
)

// chrome is a connection to a running browser. Its goroutines are the client's
// reader and listen, which end with the pipe, and one for each script that
// lines.go is reading, which ends with its tab.
type chrome struct {
	running *running
	client  *client
	host    drivers.Host
	log     *pageLog
	// life ends with the browser; its cause says why.
	life context.Context
	die  context.CancelCauseFunc
	// barrier is received from between events.
	barrier chan struct{}
	workers sync.WaitGroup

	// mu guards what follows, and every tab's page state.
	mu sync.Mutex
	// changed is closed, and replaced, after each event.
	changed chan struct{}
	tabs    []*tab
	current *tab
	opened  int
	view    viewport
	stubs   []stub
	traffic traffic
	answer  *proto.PageHandleJavaScriptDialog
}

func startChrome(host drivers.Host, log *pageLog, view viewport, stubs []stub) (*chrome, error) {
	o, err := readOptions(host.Root, host.Options)
	if err != nil {
		return nil, err
	}
	c := &chrome{
		host: host, log: log, view: view, stubs: stubs, barrier: make(chan struct{}), changed: make(chan struct{}),
	}
	if c.running, err = launch(o); err != nil {
		return nil, err
	}
	c.life, c.die = context.WithCancelCause(context.Background())
	c.client = newClient(c.running)
	c.workers.Go(c.listen)
	// New pages wait for us, so that a pop-up's first error is seen.
	c.post("", proto.TargetSetAutoAttach{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true, Filter: proto.TargetTargetFilter{{Type: "page"}},
	})
	c.post("", proto.BrowserSetDownloadBehavior{
		Behavior: proto.BrowserSetDownloadBehaviorBehaviorDeny, EventsEnabled: true,
	})
	return c, nil
}

func (c *chrome) close() error {
	c.die(context.Canceled)
	err := c.running.end()
	c.workers.Wait()
	return err
}

// post sends a command, in order, without waiting for its answer.
func (c *chrome) post(session proto.TargetSessionID, command proto.Request) {
	ended, end := context.WithCancel(context.Background())
	end()
	_, _ = c.client.call(ended, string(session), command.ProtoReq(), command)
}

// session is what rod's commands are called on.
type session struct {
	chrome *chrome
	id     proto.TargetSessionID
	// A command ends with either of ctx and life.
	ctx, life context.Context
}

// Call sends a command and waits for its answer.
func (s session) Call(_ context.Context, _, method string, params any) ([]byte, error) {
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	answer, err := s.chrome.client.call(ctx, string(s.id), method, params)
	var refusal *cdp.Error
	switch {
	case err == nil:
		return answer, nil
	case errors.As(err, &refusal):
		s.chrome.catchUp() // The refusal may follow from a crash or a closed tab.
		return nil, refused(refusal.Message)
	case s.ctx.Err() != nil:
		return nil, context.Cause(s.ctx)
	case ctx.Err() == nil: // The pipe broke.
		s.chrome.lost()
	}
	return nil, context.Cause(s.life)
}

// refused is the browser's answer to a command that it could not carry out,
// most often because the page changed under it.
type refused string

func (r refused) Error() string { return "the browser says: " + string(r) }

// into is for answers of which rod's types would decode far more than is needed.
func (s session) into(answer any, command proto.Request) error {
	data, err := s.Call(s.ctx, "", command.ProtoReq(), command)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

func (c *chrome) in(ctx context.Context) session { return session{chrome: c, ctx: ctx, life: c.life} }

func (c *chrome) lost() {
	if c.life.Err() == nil {
		c.log.fault(errBrowserEnded.Error(), "crash", "browser died", "browser closed")
		c.die(errBrowserEnded)
	}
}

func (c *chrome) listen() {
	defer c.lost()
	for {
		select {
		case <-c.barrier:
		case event, open := <-c.client.events:
			if !open {
				return
			}
			c.mu.Lock()
			c.handle(event)
			close(c.changed)
			c.changed = make(chan struct{})
			c.mu.Unlock()
		}
	}
}

// catchUp returns once the events that came before the last answer have been handled.
func (c *chrome) catchUp() {
	select {
	case c.barrier <- struct{}{}:
	case <-c.life.Done():
	}
}

// await waits for a condition on what mu guards.
func (s session) await(condition func() bool) error {
	s.chrome.catchUp()
	for {
		s.chrome.mu.Lock()
		met, changed := condition(), s.chrome.changed
		s.chrome.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		case <-s.life.Done():
			return context.Cause(s.life)
		}
	}
}

func (c *chrome) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// decode reads an event. A field whose type has changed since rod was written is left empty.
func decode[T any](event *cdp.Event) (params T) {
	_ = json.Unmarshal(event.Params, &params)
	return params
}

func (c *chrome) handle(event *cdp.Event) {
	switch event.Method {
	case "Target.attachedToTarget":
		c.adopt(decode[proto.TargetAttachedToTarget](event))
	case "Target.detachedFromTarget":
		if t := c.tabOf(decode[proto.TargetDetachedFromTarget](event).SessionID); t != nil {
			c.drop(t, errTabClosed)
		}
	case "Browser.downloadWillBegin":
		c.log.note("A download of %q began; it was not saved.",
			toolset.Clip(decode[proto.BrowserDownloadWillBegin](event).SuggestedFilename, 80))
	default:
		if t := c.tabOf(proto.TargetSessionID(event.SessionID)); t != nil {
			t.handle(event)
		}
	}
}

func (c *chrome) tabOf(id proto.TargetSessionID) *tab {
	return c.tabWhere(func(t *tab) bool { return t.session == id })
}

func (c *chrome) tabWhere(match func(*tab) bool) *tab {
	if i := slices.IndexFunc(c.tabs, match); i >= 0 {
		return c.tabs[i]
	}
	return nil
}

func (c *chrome) drop(t *tab, why error) {
	t.die(why)
	c.tabs = slices.DeleteFunc(c.tabs, func(other *tab) bool { return other == t })
	if c.current != t {
		return
	}
	if c.current = nil; len(c.tabs) > 0 {
		c.current = c.tabs[len(c.tabs)-1]
		c.log.note("Tab %d is gone; now in tab %d.", t.number, c.current.number)
	}
}

func (c *chrome) currentTab() *tab {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

func (c *chrome) openTab(ctx context.Context) (*tab, error) {
	created, err := proto.TargetCreateTarget{URL: "about:blank"}.Call(c.in(ctx))
	if err != nil {
		return nil, err
	}
	var opened *tab
	err = c.in(ctx).await(func() bool {
		if opened = c.tabWhere(func(t *tab) bool { return t.target == created.TargetID }); opened != nil {
			c.current = opened
		}
		return opened != nil
	})
	return opened, err
}
