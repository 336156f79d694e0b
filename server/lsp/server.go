// Package lsp is the language server: it shows on the code which turn wrote it and whether it was
// proven. Editors only display what it computes.
//
// One server serves a window's folders, and finds a file's workspace from its path. Each workspace
// has one goroutine that watches and one that publishes (workspace.go); one more asks the editor to
// refresh its lenses. Notifications are handled in order and never wait for the editor or for git;
// requests overlap. No message ends the server but exit. When the editor goes, all of these end,
// and so do the checks that they started.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/render"
)

// requestFailed is LSP's code for a request that was understood and did not succeed.
const requestFailed jsonrpc2.Code = -32803

// answerWait is how long the editor may take over a request that needs no person.
const answerWait = 5 * time.Second

// fetchWait is how long the editor may take to fetch its lenses before it is reminded.
const fetchWait = 2 * time.Second

// Config is what the server gets from main.
type Config struct {
	Agents []agents.Agent
	engine.Dependencies
	Version string
	In      io.Reader
	Out     io.Writer
	// Log gets the faults that no request can be told of.
	Log io.Writer
}

type server struct {
	Config
	// ctx ends when the editor goes.
	ctx  context.Context
	stop context.CancelFunc
	conn jsonrpc2.Conn
	log  *log.Logger
	// work counts the goroutines that outlive a message.
	work    sync.WaitGroup
	methods map[string]handler
	editor  atomic.Pointer[editor]
	refresh chan struct{}
	// lensesFetched says that the editor has asked for lenses since it was last told to.
	lensesFetched atomic.Bool

	mu sync.Mutex
	// folders are the window's, as the editor names them.
	folders    []string
	workspaces []*followedWorkspace
	documents  map[uri.URI]*document
	// cancels ends the work behind each progress token.
	cancels map[string]context.CancelFunc
}

// Serve speaks LSP until the editor says exit, its input ends, or ctx does.
func Serve(ctx context.Context, config Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	word := config.Wording
	config.Wording = func(reason protocol.Reason) string { return render.ForEditor(word(reason)) }
	s := &server{
		Config: config, ctx: ctx, stop: stop, log: log.New(config.Log, "proofmark: ", 0),
		refresh:   make(chan struct{}, 1),
		documents: map[uri.URI]*document{}, cancels: map[string]context.CancelFunc{},
	}
	s.methods = s.handlers()
	// A read of standard input cannot be interrupted, but one of a pipe can.
	in, feed := io.Pipe()
	go func() {
		_, _ = io.Copy(feed, config.In)
		stop()
	}()
	s.conn = jsonrpc2.NewConn(lenientStream{jsonrpc2.NewStream(stream{in, config.Out}), s.log},
		jsonrpc2.WithCodec(codec{}))
	s.conn.Go(ctx, s.logNotificationErrors(lsp.CancelHandler(s.handle)))
	s.work.Go(func() { s.refreshLenses(s.askForRefresh) })

	var err error
	select {
	case <-ctx.Done():
	case <-s.conn.Done():
		if err = s.conn.Err(); ctx.Err() != nil {
			err = nil
		}
	}
	stop()
	_ = in.Close()
	_ = s.conn.Close() // waits for the handlers, so that cancelled checks are on record
	s.work.Wait()
	if err != nil {
		return fmt.Errorf("the editor's messages cannot be read: %w", err)
	}
	return nil
}

type handler func(ctx context.Context, params []byte) (any, error)

func (s *server) handlers() map[string]handler {
	return map[string]handler{
		"initialize":                          request(s.initialize),
		"initialized":                         notification(s.initialized),
		"shutdown":                            notification(s.shutdown),
		"textDocument/didOpen":                notification(s.didOpen),
		"textDocument/didChange":              notification(s.didChange),
		"textDocument/didSave":                notification(s.didSave),
		"textDocument/didClose":               notification(s.didClose),
		"textDocument/codeLens":               request(s.codeLens),
		"textDocument/hover":                  request(s.hover),
		"textDocument/codeAction":             request(s.codeAction),
		"workspace/executeCommand":            request(s.executeCommand),
		"workspace/didChangeWatchedFiles":     notification(s.didChangeWatchedFiles),
		"workspace/didChangeWorkspaceFolders": notification(s.didChangeWorkspaceFolders),
		"window/workDoneProgress/cancel":      notification(s.cancelProgress),
		"proofmark/status":                    request(s.status),
		"proofmark/marks":                     request(s.marks),
		"proofmark/diff":                      request(s.diff),
	}
}

// request adapts a typed handler. Missing parameters are the zero ones.
func request[P, R any](handle func(context.Context, P) (R, error)) handler {
	return func(ctx context.Context, raw []byte) (any, error) {
		var params P
		if len(raw) > 0 && string(raw) != "[]" { // Lua cannot tell an empty object from an empty array
			if err := lsp.Unmarshal(raw, &params); err != nil {
				return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "bad parameters: %v", err)
			}
		}
		return handle(ctx, params)
	}
}

func notification[P any](handle func(P) error) handler {
	return request(func(_ context.Context, params P) (any, error) { return nil, handle(params) })
}

// logNotificationErrors logs the error of a notification, on which the library would end the connection.
func (s *server) logNotificationErrors(handle jsonrpc2.Handler) jsonrpc2.Handler {
	return func(ctx context.Context, r *jsonrpc2.Request) (any, error) {
		result, err := handle(ctx, r)
		if err != nil && !r.IsCall() {
			s.log.Printf("%s: %v", r.Method(), err)
			return nil, nil
		}
		return result, err
	}
}

// handle answers one message.
func (s *server) handle(ctx context.Context, r *jsonrpc2.Request) (result any, err error) {
	call := r.IsCall()
	if call {
		jsonrpc2.Async(ctx)
	}
	defer func() {
		if fault := recover(); fault != nil {
			s.log.Printf("%s: %v\n%s", r.Method(), fault, debug.Stack())
			err = jsonrpc2.Errorf(jsonrpc2.InternalError, "a fault in Proofmark: %v", fault)
		}
		_, coded := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			result, err = nil, lsp.ErrRequestCancelled
		case !coded:
			result, err = nil, jsonrpc2.NewError(requestFailed, render.Notice(render.ForEditor(err.Error())))
		}
	}()
	method, known := s.methods[r.Method()]
	switch {
	case r.Method() == "exit":
		s.stop()
		return nil, nil
	case !known && !call:
		return nil, nil
	case !known:
		return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "Proofmark has no method %q", r.Method())
	case s.editor.Load() == nil && r.Method() != "initialize":
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	}
	// Copy the parameters, since the connection reuses a notification's bytes.
	return method(ctx, append([]byte(nil), r.Params()...))
}

func (s *server) notify(method string, params any) {
	if err := s.conn.Notify(s.ctx, method, params); err != nil && s.ctx.Err() == nil {
		s.log.Printf("%s: %v", method, err)
	}
}

// call makes a request that the editor answers by itself.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	_, err := s.conn.Call(ctx, method, params, result)
	return err
}

// refreshLenses asks the editor to fetch its lenses again, once for any number of reasons. If it
// does not, it is reminded once: VS Code drops a pending fetch when the text loses the focus, and
// would go on showing the old badge.
func (s *server) refreshLenses(ask func()) {
	var reminder <-chan time.Time
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.refresh:
			s.lensesFetched.Store(false)
			reminder = time.After(fetchWait)
		case <-reminder:
			if s.lensesFetched.Load() {
				continue
			}
		}
		ask()
	}
}

func (s *server) askForRefresh() {
	if s.editor.Load().refreshes {
		_ = s.call(s.ctx, "workspace/codeLens/refresh", nil, nil) // the next change asks again
	}
}

// signal wakes the receiver of a channel with room for one, and never waits.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
