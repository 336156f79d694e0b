package python

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/google/go-dap"

	"proofmark/drivers/probe"
)

// adapter is a connection that speaks the Debug Adapter Protocol.
type adapter struct {
	conn  net.Conn
	calls *probe.Calls[message]
	// initialized is closed when the adapter is ready to be configured.
	initialized chan struct{}
	writing     sync.Mutex
	left        sync.Once
}

// message is read loosely, since go-dap refuses debugpy's own events.
type message struct {
	Type, Event, Message string
	RequestSeq           int `json:"request_seq"`
	Success              bool
	Body                 json.RawMessage
}

type request struct {
	dap.Request
	Arguments any `json:"arguments"`
}

func dial(ctx context.Context, link probe.Link) (*adapter, error) {
	conn, err := link.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return &adapter{conn: conn, calls: probe.NewCalls[message](), initialized: make(chan struct{})}, nil
}

// read passes on events, in order, until the connection ends. handle must not wait for a call.
func (a *adapter) read(handle func(event string, body json.RawMessage)) {
	defer a.conn.Close()
	ready := sync.OnceFunc(func() { close(a.initialized) })
	for reader := bufio.NewReader(a.conn); ; {
		data, err := dap.ReadBaseMessage(reader)
		var m message
		switch {
		case err != nil || json.Unmarshal(data, &m) != nil:
			return
		case m.Type == "response":
			a.calls.Answer(m.RequestSeq, m)
		case m.Event == "initialized":
			ready()
		default:
			handle(m.Event, m.Body)
		}
	}
}

// call decodes the answer's body into result, unless that is nil.
func (a *adapter) call(ctx context.Context, command string, arguments, result any) error {
	answer, err := a.calls.Do(ctx, func(id int) error {
		a.writing.Lock()
		defer a.writing.Unlock()
		_ = a.conn.SetWriteDeadline(time.Now().Add(probe.AnswerLimit))
		header := dap.Request{ProtocolMessage: dap.ProtocolMessage{Seq: id, Type: "request"}, Command: command}
		return dap.WriteProtocolMessage(a.conn, &request{header, arguments})
	})
	switch {
	case err != nil:
		return err
	case !answer.Success:
		return errors.New(probe.LastLine(answer.Message))
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Body, result)
}

// attach makes the handshake. The attach request is answered only after the
// configuration, and a program that waited for a debugger starts then.
func (a *adapter) attach(ctx context.Context, settings map[string]any, configure func() error) error {
	hello := dap.InitializeRequestArguments{
		ClientID: "proofmark", AdapterID: "debugpy", PathFormat: "path", LinesStartAt1: true, ColumnsStartAt1: true,
	}
	if err := a.call(ctx, "initialize", hello, nil); err != nil {
		return errors.Join(errors.New("no debugpy answers there"), err)
	}
	attached := make(chan error, 1)
	go func() { attached <- a.call(ctx, "attach", settings, nil) }()
	select {
	case <-a.initialized:
	case err := <-attached:
		return errors.Join(errors.New("debugpy refused; it serves one debugger at a time, so disconnect any other"),
			err)
	}
	err := configure()
	if err = cmp.Or(err, a.call(ctx, "configurationDone", struct{}{}, nil)); err != nil {
		return err
	}
	return <-attached
}

// forgetting is the time that debugpy is given to forget a client whose socket it has closed. It needs a few
// milliseconds, and shows nothing when it is done. If the next client comes sooner, debugpy 1.8 writes to that
// socket, and the error ends its thread that accepts clients: the process cannot be debugged again.
const forgetting = 300 * time.Millisecond

// leave has debugpy drop the breakpoints and resume, as it also does when the
// socket closes. It lets the adapter close first: one that writes to a closed
// socket exits, and the process cannot be debugged again.
func (a *adapter) leave() {
	a.left.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), leaveLimit)
		defer cancel()
		_ = a.call(ctx, "disconnect", map[string]any{"terminateDebuggee": false}, nil)
		select {
		case <-a.calls.Done:
		case <-ctx.Done():
		}
		a.conn.Close()
		time.Sleep(forgetting)
	})
}
