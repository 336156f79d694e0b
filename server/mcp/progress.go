package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/protocol"
	"proofmark/server/render"
)

// heartbeat is how often a long call says that it is still at work. Some
// clients give up on a call that is silent.
const heartbeat = 5 * time.Second

// progress tells the client how a call is going, if it asked to be told.
type progress struct {
	notify func(sdk.ProgressNotificationParams)
	quit   chan struct{}
	done   sync.WaitGroup

	mu      sync.Mutex
	sent    int
	running []string
}

func startProgress(ctx context.Context, request *sdk.CallToolRequest) *progress {
	p := &progress{quit: make(chan struct{})}
	token := request.Params.GetProgressToken()
	if token == nil {
		return p
	}
	p.notify = func(params sdk.ProgressNotificationParams) {
		params.ProgressToken = token
		_ = request.Session.NotifyProgress(ctx, &params) // a client that has gone cancels the call
	}
	p.done.Go(func() {
		began, ticker := time.Now(), time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-p.quit:
				return
			case <-ticker.C:
				p.mu.Lock()
				what := strings.Join(p.running, ", ")
				if what == "" {
					what = request.Params.Name
				}
				p.send(fmt.Sprintf("%s: running for %d s", what, int(time.Since(began).Seconds())))
				p.mu.Unlock()
			}
		}
	})
	return p
}

func (p *progress) stop() {
	close(p.quit)
	p.done.Wait()
}

// update reports a check's start or end.
func (p *progress) update(event protocol.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if event.Trial != "" {
		p.running = []string{event.Trial}
		p.send(event.Trial)
		return
	}
	if event.Run == nil {
		p.running = append(p.running, event.Check.ID)
		p.send(event.Check.ID + ": started")
		return
	}
	p.running = slices.DeleteFunc(p.running, func(id string) bool { return id == event.Check.ID })
	p.send(event.Check.ID + ": " + render.Outcome(event.Run.Outcome))
}

func (p *progress) send(message string) {
	if p.notify != nil {
		p.sent++
		p.notify(sdk.ProgressNotificationParams{Progress: float64(p.sent), Message: render.Clean(message)})
	}
}
