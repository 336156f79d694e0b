package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/tidwall/gjson"
)

// client matches the browser's answers to commands. rod's own decodes each answer twice before its
// caller does, and a page's tree is megabytes; this one hands the result over unread.
type client struct {
	pipe *running
	// events must be received from. It is closed when the pipe ends, as is ended.
	events chan *cdp.Event
	ended  chan struct{}

	mu      sync.Mutex
	last    int
	waiting map[int]chan []byte
}

func newClient(pipe *running) *client {
	c := &client{pipe: pipe, events: make(chan *cdp.Event), ended: make(chan struct{}), waiting: map[int]chan []byte{}}
	go c.read()
	return c
}

func (c *client) read() {
	defer close(c.events)
	defer close(c.ended)
	for {
		message, err := c.pipe.Read()
		if err != nil {
			return
		}
		// An answer begins with its id.
		if !bytes.HasPrefix(message, []byte(`{"id":`)) {
			if event := new(cdp.Event); json.Unmarshal(message, event) == nil {
				c.events <- event
			}
			continue
		}
		c.mu.Lock()
		select {
		case c.waiting[int(gjson.GetBytes(message, "id").Int())] <- message:
		default:
		}
		c.mu.Unlock()
	}
}

// call sends a command, even if ctx has ended, and returns its result. A refusal is a *cdp.Error.
func (c *client) call(ctx context.Context, session, method string, params any) ([]byte, error) {
	answer := make(chan []byte, 1)
	c.mu.Lock()
	c.last++
	id := c.last
	c.waiting[id] = answer
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	command, err := json.Marshal(cdp.Request{ID: id, SessionID: session, Method: method, Params: params})
	if err == nil {
		err = c.pipe.Send(command)
	}
	if err != nil {
		return nil, err
	}
	select {
	case message := <-answer:
		if result := resultOf(message); len(result) > 0 {
			return result, nil
		}
		return nil, &cdp.Error{Message: gjson.GetBytes(message, "error.message").Str}
	case <-c.ended:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// resultOf returns the result in an answer, which is empty for a refusal.
func resultOf(message []byte) []byte {
	result := gjson.GetBytes(message, "result")
	return message[result.Index:][:len(result.Raw)]
}
