package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"proofmark/drivers/probe"
)

// largestMessage allows for a script's inline source map.
const largestMessage = 128 << 20

// inspector is a connection that speaks the DevTools protocol.
type inspector struct {
	socket *websocket.Conn
	calls  *probe.Calls[message]
}

type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Message string }
}

type object = map[string]any

// remote is a value in the target.
type remote struct {
	Type, Subtype       string
	Value               json.RawMessage
	UnserializableValue string
	Description         string
	ObjectID            string
	Preview             *struct {
		Overflow   bool
		Properties []struct{ Name, Type, Value string }
	}
}

func client(dial func(context.Context) (net.Conn, error)) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DisableKeepAlives: true,
			DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// socketPath asks an inspector for the path of its WebSocket.
func socketPath(ctx context.Context, c *http.Client, port int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet,
		fmt.Sprintf("http://127.0.0.1:%d/json/list", port), nil)
	if err != nil {
		return "", err
	}
	answer, err := c.Do(request)
	if err != nil {
		return "", fmt.Errorf("no inspector answers there: %w", errors.Unwrap(err))
	}
	defer answer.Body.Close()
	var list []struct{ ID, Type string }
	if json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(&list) != nil || len(list) == 0 ||
		list[0].Type != "node" {
		return "", errors.New("what answers there is not a Node inspector")
	}
	return "/" + list[0].ID, nil
}

func dial(ctx context.Context, link probe.Link) (*inspector, error) {
	c := client(link.Dial)
	path, err := socketPath(ctx, c, link.Port)
	if err != nil {
		return nil, err
	}
	//nolint:bodyclose // the socket owns the body
	socket, _, err := websocket.Dial(ctx, fmt.Sprintf("ws://127.0.0.1:%d%s", link.Port, path),
		&websocket.DialOptions{HTTPClient: c})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(largestMessage)
	return &inspector{socket: socket, calls: probe.NewCalls[message]()}, nil
}

// read passes on events, in order, until the connection ends. handle must not wait for a call.
func (c *inspector) read(handle func(method string, params json.RawMessage)) {
	defer func() { _ = c.socket.CloseNow() }()
	for {
		_, data, err := c.socket.Read(context.Background())
		var m message
		if err != nil || json.Unmarshal(data, &m) != nil {
			return
		}
		if m.Method != "" {
			handle(m.Method, m.Params)
		} else {
			c.calls.Answer(m.ID, m)
		}
	}
}

// call decodes the answer into result, unless that is nil.
func (c *inspector) call(ctx context.Context, method string, params object, result any) error {
	answer, err := c.calls.Do(ctx, func(id int) error {
		if params == nil {
			params = object{}
		}
		// A cancelled write closes the socket, so the caller's context is not used.
		limited, cancel := context.WithTimeout(context.Background(), probe.AnswerLimit)
		defer cancel()
		return c.socket.Write(limited, websocket.MessageText,
			[]byte(literal(object{"id": id, "method": method, "params": params})))
	})
	switch {
	case err != nil:
		return err
	case answer.Error != nil:
		return errors.New(answer.Error.Message)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

// run calls a method that runs code, and decodes the code's value into result.
func (c *inspector) run(ctx context.Context, method string, params object, result any) error {
	var answer struct {
		Result           remote
		ExceptionDetails *struct{ Exception remote }
	}
	if err := c.call(ctx, method, params, &answer); err != nil {
		return err
	}
	if thrown := answer.ExceptionDetails; thrown != nil {
		text, _, _ := strings.Cut(thrown.Exception.String(), "\n")
		return errors.New(text)
	}
	if result == nil || answer.Result.Value == nil {
		return nil
	}
	return json.Unmarshal(answer.Result.Value, result)
}

func (c *inspector) evaluate(ctx context.Context, expression string, result any) error {
	// Only the command line API has require in an ES module.
	return c.run(ctx, "Runtime.evaluate",
		object{"expression": expression, "returnByValue": true, "silent": true, "includeCommandLineAPI": true}, result)
}

// literal writes a value as JSON, which is also JavaScript.
func literal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
