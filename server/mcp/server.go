// Package mcp is the MCP server, through which an agent verifies its work: `verify`, `verdict`,
// `scenario`, and the tools of each enabled platform.
//
// A reply is text under MaxReply bytes, with a picture as an item of its own. It never has
// structured content, which clients show in place of the text. Whatever goes wrong in a call is a
// tool error, and the next call works. Nothing that a call starts outlives Serve.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/server/agents"
)

// instructions must fit the 250 characters that some clients show.
const instructions = "Proves your changes. After your last edit call `verify` (action: run) and fix what fails. " +
	"If it says a cycle is due, exercise the change with that platform's tools, then call `verdict`."

// Config is what Serve needs.
type Config struct {
	// Engine is that of the folder in which the server was started.
	Engine *engine.Engine
	engine.Dependencies
	Agents  []agents.Agent
	Version string
	In      io.Reader
	Out     io.Writer
}

type server struct {
	Config
	sdk *sdk.Server
	// life ends when the client has gone.
	life context.Context
	// outsideProject says that Engine's folder is not a project. The tools on offer then follow the
	// settings of the last call's workspace.
	outsideProject bool
	offering       atomic.Pointer[engine.Engine]

	mu sync.Mutex
	// listed holds the names of the tools on offer, by platform; the server's own are under "".
	listed     map[string][]string
	workspaces map[string]*workspaceTools // by root
}

// tool is one tool with the function that answers it.
type tool struct {
	drivers.Tool
	answer func(context.Context, call) (reply, error)
}

// Serve answers a client until its input ends or ctx does.
func Serve(ctx context.Context, config Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{Config: config, life: ctx, listed: map[string][]string{}, workspaces: map[string]*workspaceTools{}}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "proofmark", Version: config.Version}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
	})
	s.outsideProject = outsideProject(s.Engine)
	s.offering.Store(s.Engine)
	s.offer(s.Engine, "", false)
	s.sdk.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/list" {
				e := s.offering.Load()
				s.offer(e, e.ActiveSession(), true)
			}
			return next(ctx, method, request)
		}
	})
	err := s.sdk.Run(ctx, &sdk.IOTransport{Reader: input{config.In, cancel}, Writer: output{config.Out}})
	if ctx.Err() != nil {
		err = nil
	}
	cancel()
	return errors.Join(err, s.close())
}

// input reports the end of the client's stream, so that calls in progress are cancelled.
type input struct {
	io.Reader
	ended func()
}

func (in input) Read(p []byte) (int, error) {
	n, err := in.Reader.Read(p)
	if err != nil {
		in.ended()
	}
	return n, err
}

func (input) Close() error { return nil }

type output struct{ io.Writer }

func (output) Close() error { return nil }

// offer lists the tools that the settings allow. With withdraw, it also takes
// back those that they no longer do; a call of one meanwhile is told why.
func (s *server) offer(e *engine.Engine, session string, withdraw bool) {
	own, platforms := e.Offered(session)
	groups := map[string]func() []tool{}
	if own {
		groups[""] = ownTools
	}
	for _, platform := range platforms {
		groups[platform.Name] = func() []tool { return platformTools(platform) }
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for group, names := range s.listed {
		if withdraw && groups[group] == nil {
			s.sdk.RemoveTools(names...)
			delete(s.listed, group)
		}
	}
	for group, tools := range groups {
		if s.listed[group] == nil {
			for _, t := range tools() {
				s.add(t)
				s.listed[group] = append(s.listed[group], t.Name)
			}
		}
	}
}

func (s *server) add(t tool) {
	spec := &sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema}
	if t.ReadOnly {
		spec.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
	}
	s.sdk.AddTool(spec, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		c := call{request: request}
		r, err := s.handle(ctx, t, request, &c)
		if q, asks := errors.AsType[question](err); asks {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{q.id: q.ask}}, nil
		}
		return r.result(err, c.save), nil
	})
}

func (s *server) handle(ctx context.Context, t tool, request *sdk.CallToolRequest, c *call) (r reply, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			r, err = reply{}, fmt.Errorf("internal fault in %s: %v", t.Name, fault)
		}
	}()
	if c.args, err = engine.CheckArguments(t.Tool, request.Params.Arguments); err != nil {
		return r, err
	}
	if err := s.identify(ctx, c); err != nil {
		return r, err
	}
	// A platform may have been enabled since the list was asked for.
	if t.Name == "verify" {
		s.offer(c.Engine, c.session, false)
	}
	c.progress = startProgress(ctx, request)
	defer c.progress.stop()
	return t.answer(ctx, *c)
}

// typed adapts a function that takes its arguments as a struct.
func typed[A any](answer func(context.Context, call, A) (reply, error)) func(context.Context, call) (reply, error) {
	return func(ctx context.Context, c call) (reply, error) {
		var args A
		if err := json.Unmarshal(c.args, &args); err != nil {
			return reply{}, err
		}
		return answer(ctx, c, args)
	}
}

func (s *server) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, p := range s.workspaces {
		errs = append(errs, p.Close())
	}
	return errors.Join(errs...)
}
