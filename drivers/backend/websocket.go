package backend

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/coder/websocket"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

const maxSockets = 8

// socket is an open WebSocket. One goroutine reads it until it closes.
type socket struct {
	id      string
	conn    *websocket.Conn
	changed chan struct{} // signalled after a message
	done    chan struct{}
	err     error // why it closed; set before done

	mu     sync.Mutex
	unread items
}

func (s *socket) read() {
	defer close(s.done)
	defer s.conn.CloseNow() //nolint:errcheck // s.err says why it ended.
	for {
		_, data, err := s.conn.Read(context.Background())
		if err != nil {
			s.err = err
			return
		}
		message := string(data)
		if !utf8.Valid(data) {
			message = "base64:" + base64.StdEncoding.EncodeToString(data)
		}
		s.mu.Lock()
		kept := s.unread.add(message)
		s.mu.Unlock()
		if !kept {
			s.err = fmt.Errorf("more than %d messages or %d MiB were waiting", maxItems, maxAnswer>>20)
			return
		}
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (s *socket) closed() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// await takes the unread messages once they are enough, or when no more can come.
func (s *socket) await(ctx context.Context, enough func(*items) bool) (got items, err error) {
	for {
		closed, late := s.closed(), context.Cause(ctx)
		s.mu.Lock()
		met := enough(&s.unread)
		if met || closed || late != nil {
			got, s.unread = s.unread, items{}
		}
		s.mu.Unlock()
		switch {
		case met:
			return got, nil
		case closed:
			return got, fmt.Errorf("the socket closed: %w", s.err)
		case late != nil:
			return got, late
		}
		select {
		case <-s.changed:
		case <-s.done:
		case <-ctx.Done():
		}
	}
}

type websocketArgs struct {
	endpoint
	Protocols []string          `json:"protocols,omitempty"`
	Send      []json.RawMessage `json:"send,omitempty" jsonschema:"texts or JSON"`
	Receive   *int              `json:"receive,omitempty" jsonschema:"messages to wait for; default 1"`
	Close     bool              `json:"close,omitempty"`
	Expect    expectation       `json:"expect,omitzero"`
	saving
}

func (d *driver) websocket(ctx context.Context, a websocketArgs) (result drivers.Result, err error) {
	d.noteCookies((&http.Request{Header: a.header()}).Cookies())
	wanted := 1
	if a.Receive != nil {
		wanted = *a.Receive
	} else if a.Close && len(a.Send) == 0 && !a.Expect.given() {
		wanted = 0
	}
	if wanted < 0 || wanted > maxItems {
		return result, fmt.Errorf("receive is %d; give 0 to %d", wanted, maxItems)
	}
	location, err := d.locate(ctx, a.URL, a.App, "ws", "wss", "http", "https")
	if err != nil {
		return result, err
	}
	ctx, cancel, err := a.Bound(ctx)
	if err != nil {
		return result, err
	}
	defer cancel()

	address := location.String()
	s := d.sockets[address]
	// A socket that has closed is still good for its last messages.
	if s == nil || s.closed() && (len(a.Send) > 0 || len(s.unread.list) == 0) {
		if s, err = d.dial(ctx, address, a, &result); err != nil {
			return result, err
		}
	}
	if a.Close {
		defer d.closeSocket(address)
	}
	result.Subject, result.Server = s.id, address
	for _, message := range a.Send {
		if err := s.conn.Write(ctx, websocket.MessageText, []byte(payload(message))); err != nil {
			return result, unanswered(ctx, "cannot send to "+a.URL, err)
		}
	}

	// Further messages can only make a "lacks" fail, so check it once the other expectations are
	// met.
	awaited := a.Expect
	awaited.Lacks = ""
	got, err := s.await(ctx, func(got *items) bool {
		return len(got.list) >= wanted && (!awaited.given() || len(awaited.unmet(got.text(), got.array())) == 0)
	})
	result.Text = strings.TrimSpace(fmt.Sprintf("WebSocket %s: sent %d, received %d\n%s", a.URL, len(a.Send),
		len(got.list), got.text()))
	unmet := a.Expect.unmet(got.text(), got.array())
	if err != nil {
		return conclude(result, append(unmet, fmt.Sprintf("waiting for %s: %v", toolset.Count(wanted, "message"), err)))
	}
	if len(got.list) > 0 {
		result.Shows, result.Expectation = []string{showsCall}, a.Expect.given()
	}
	return conclude(result, append(unmet, d.save(a.saving, got.array())...))
}

func (d *driver) dial(ctx context.Context, address string, a websocketArgs, result *drivers.Result) (*socket, error) {
	for other, s := range d.sockets {
		if other == address || len(d.sockets) == maxSockets && s.closed() {
			d.closeSocket(other)
		}
	}
	if len(d.sockets) == maxSockets {
		return nil,
			errors.New(toolset.Count(maxSockets, "socket") + " are open, which is the limit; end one with close")
	}
	//nolint:bodyclose // The library closes the handshake's body.
	conn, response, err := websocket.Dial(ctx, address, &websocket.DialOptions{
		HTTPClient: d.client(a.connection), HTTPHeader: a.header(), Subprotocols: a.Protocols,
	})
	if response != nil {
		result.Errors = serverError(response)
	}
	if err != nil {
		return nil, unanswered(ctx, "cannot open "+a.URL, err)
	}
	conn.SetReadLimit(maxAnswer)
	s := &socket{id: rand.Text(), conn: conn, changed: make(chan struct{}, 1), done: make(chan struct{})}
	d.sockets[address] = s
	go s.read()
	return s, nil
}

func (d *driver) closeSocket(address string) {
	if s := d.sockets[address]; s != nil {
		_ = s.conn.Close(websocket.StatusNormalClosure, "") // It is closed even if the server does not agree in time.
		<-s.done
		delete(d.sockets, address)
	}
}
