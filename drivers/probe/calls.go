package probe

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrClosed is the error of a request on a connection that has ended.
var ErrClosed = errors.New("the debugger closed the connection")

// Calls matches a debugger's answers to the requests that wait for them. It is
// safe for concurrent use.
type Calls[A any] struct {
	// Done is closed by End.
	Done chan struct{}

	mu      sync.Mutex
	last    int
	waiting map[int]chan A
}

// NewCalls returns the calls of a new connection.
func NewCalls[A any]() *Calls[A] {
	return &Calls[A]{Done: make(chan struct{}), waiting: map[int]chan A{}}
}

// Do has send write a request with a new id, and waits for its answer.
func (c *Calls[A]) Do(ctx context.Context, send func(id int) error) (answer A, err error) {
	reply := make(chan A, 1)
	c.mu.Lock()
	c.last++
	id := c.last
	c.waiting[id] = reply
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()

	if err := send(id); err != nil {
		// The reader is about to say how the connection ended.
		select {
		case <-c.Done:
		case <-time.After(time.Second):
		}
		return answer, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	select {
	case answer = <-reply:
		return answer, nil
	case <-c.Done:
		return answer, ErrClosed
	case <-ctx.Done():
		return answer, ctx.Err()
	case <-time.After(AnswerLimit):
		return answer, fmt.Errorf(
			"the process did not answer in %s: it may be stopped, or inside a long native call. Try again", AnswerLimit)
	}
}

// Answer hands an answer to its request, if that still waits.
func (c *Calls[A]) Answer(id int, answer A) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.waiting[id] <- answer:
	default:
	}
}

// End fails every request, now and later. The connection's reader calls it once.
func (c *Calls[A]) End() { close(c.Done) }
