package lsp

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"proofmark/features/engine"
	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/setup"
)

const (
	// maxStateAge is how long a State is used to answer requests if nothing is known to have
	// changed.
	maxStateAge = 2 * time.Second
	// burst is how long to wait for the events that come together with one.
	burst = 15 * time.Millisecond
	// During a flood of events, the pause between refreshes is floodRest times as long as the last
	// refresh took.
	floodRest = 4
	// While a Verified is shown, the State is also refreshed on a timer, since not every folder can
	// be watched. That takes one part in idleRest of the time, and is at least idleGap apart.
	idleRest = 300
	idleGap  = 5 * time.Second
)

// followedWorkspace is a workspace that the server follows.
type followedWorkspace struct {
	s        *server
	engine   *engine.Engine
	follower *live.Follower
	ctx      context.Context
	close    context.CancelFunc
	// users counts the requests in progress. The server's mu guards it.
	users int

	// These wake the publisher: to refresh at once, to refresh soon, and to publish without a
	// refresh.
	urgent, lazy, edited chan struct{}
	// looking holds a token during a refresh.
	looking chan struct{}

	mu       sync.Mutex
	last     stateOrError
	outdated time.Time

	sent published
	// lastUnexecuted is where proofmark.nextUnexecuted last went.
	lastUnexecuted atomic.Pointer[protocol.Span]
	// reviewed is where proofmark.nextReview last went.
	reviewed atomic.Pointer[reviewStop]
	// older is how many turns the status lists beyond the usual.
	older atomic.Int32
	// receiptSaved says that the branch's receipt was opened as a file, which is then kept current.
	receiptSaved atomic.Bool
}

// stateOrError is a State, or why there is none.
type stateOrError struct {
	state       *live.State
	err         error
	hooks       []setup.ClientHealth
	began, done time.Time
}

// follow starts to follow a workspace.
func (s *server) follow(e *engine.Engine) *followedWorkspace {
	one := func() chan struct{} { return make(chan struct{}, 1) }
	p := &followedWorkspace{
		s: s, engine: e, follower: live.Follow(e), urgent: one(), lazy: one(), edited: one(), looking: one(),
		outdated: time.Now(),
	}
	p.ctx, p.close = context.WithCancel(s.ctx)
	s.work.Go(p.watch)
	s.work.Go(p.keepPublishing)
	return p
}

func (p *followedWorkspace) project() setup.Project {
	return setup.Project{Engine: p.engine, Agents: p.s.Agents, Platforms: p.s.Platforms}
}

// watch listens for changes. While it cannot, it refreshes the workspace now and then.
func (p *followedWorkspace) watch() {
	for logged := false; ; logged = true {
		err := p.follower.Watch(p.ctx, p.invalidate)
		if err != nil && !logged {
			p.s.log.Printf("%s: cannot watch for changes, and will look every %s: %v", p.engine.Workspace().Root,
				idleGap, err)
		}
		p.invalidate(false)
		if !p.pause(idleGap, nil) {
			return
		}
	}
}

// pause waits, unless cut short. It reports false once the workspace is closed.
func (p *followedWorkspace) pause(d time.Duration, cut <-chan struct{}) bool {
	select {
	case <-p.ctx.Done():
		return false
	case <-cut:
	case <-time.After(d):
	}
	return true
}

// invalidate notes that something has changed, so that no request is answered from an earlier
// State.
func (p *followedWorkspace) invalidate(urgent bool) {
	p.mu.Lock()
	p.outdated = time.Now()
	p.mu.Unlock()
	if urgent {
		signal(p.urgent)
	} else {
		signal(p.lazy)
	}
}

// recheck asks for a refresh soon, though nothing is known to have changed.
func (p *followedWorkspace) recheck() { signal(p.lazy) }

// republish tells the editor what the last State means for its buffers as they are now.
func (p *followedWorkspace) republish() { signal(p.edited) }

func (p *followedWorkspace) latest() (last stateOrError, outdated time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last, p.outdated
}

// since returns a State computed after a moment and after every known change. It fails only if ctx
// ends.
func (p *followedWorkspace) since(ctx context.Context, moment time.Time) (stateOrError, error) {
	last, outdated := p.latest()
	// A file's time may come from another machine's clock.
	if moment.Before(outdated) || moment.After(time.Now()) {
		moment = outdated
	}
	if last.began.After(moment) {
		return last, nil
	}
	select {
	case p.looking <- struct{}{}:
		defer func() { <-p.looking }()
	case <-ctx.Done():
		return stateOrError{}, ctx.Err()
	}
	if last, _ = p.latest(); last.began.After(moment) {
		return last, nil
	}
	last = p.refresh()
	p.mu.Lock()
	p.last = last
	p.mu.Unlock()
	p.republish()
	return last, nil
}

// current returns a recent State, or why there is none.
func (p *followedWorkspace) current(ctx context.Context) (*live.State, error) {
	last, err := p.since(ctx, time.Now().Add(-maxStateAge))
	if err != nil {
		return nil, err
	}
	return last.state, last.err
}

func (p *followedWorkspace) refresh() (o stateOrError) {
	o.began = time.Now()
	defer func() {
		if fault := recover(); fault != nil {
			p.s.log.Printf("%v\n%s", fault, debug.Stack())
			o.state, o.err = nil, fmt.Errorf("a fault in Proofmark: %v", fault)
		}
		o.done = time.Now()
	}()
	o.state, o.err = p.follower.Refresh(p.ctx)
	o.hooks, _ = setup.Health(p.project()) // with no answer, they count as missing
	return o
}

// keepPublishing tells the editor of every change, until the workspace is closed.
func (p *followedWorkspace) keepPublishing() {
	defer p.withdraw()
	var again <-chan time.Time
	for {
		last, _ := p.latest()
		var moment time.Time
		select {
		case <-p.ctx.Done():
			return
		case <-p.urgent:
		case <-p.edited:
		case <-p.lazy:
			moment = time.Now()
			p.pause(time.Until(last.done.Add(floodRest*last.done.Sub(last.began))), p.urgent)
		case moment = <-again:
		}
		if !p.pause(burst, nil) {
			return
		}
		p.follower.LearnIgnored(p.ctx)
		last, err := p.since(p.ctx, moment)
		if err != nil || p.ctx.Err() != nil {
			return
		}
		again = nil
		// Poll in these cases, since no event comes when a check's process dies or a fault is
		// fixed.
		if verified := p.publish(last); verified || last.err != nil || len(last.state.Status.Running) > 0 ||
			last.state.Branch.Settling {
			again = time.After(max(idleGap, idleRest*last.done.Sub(last.began)))
		}
	}
}
