package android

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

const maxRequests = 1000 // unread

// proxy is an HTTP proxy on loopback that notes each request. It tunnels HTTPS without opening it.
type proxy struct {
	port     string
	emulator bool
	server   *http.Server
	cancel   context.CancelFunc // ends the tunnels

	mu       sync.Mutex
	requests []string
	dropped  int
	errors   []protocol.ObservedError
}

func startProxy(emulator bool) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &proxy{port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), emulator: emulator, cancel: cancel}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:      &http.Transport{DialContext: p.dial, DisableKeepAlives: true, DisableCompression: true},
		ModifyResponse: p.answered,
		ErrorHandler:   p.failed,
		ErrorLog:       quiet,
	}
	p.server = &http.Server{
		ErrorLog: quiet, ReadHeaderTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				p.tunnel(ctx, w, r)
			} else {
				forward.ServeHTTP(w, r)
			}
		}),
	}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

func (p *proxy) close() {
	p.cancel()
	_ = p.server.Close()
}

func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// This is an emulator's name for the machine that it runs on.
	if port, ok := strings.CutPrefix(address, "10.0.2.2:"); ok && p.emulator {
		address = "127.0.0.1:" + port
	}
	return (&net.Dialer{Timeout: commandLimit}).DialContext(ctx, network, address)
}

func (p *proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	far, err := p.dial(ctx, "tcp", r.Host)
	if err != nil {
		p.failed(w, r, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	defer context.AfterFunc(ctx, func() { far.Close() })()
	p.note("CONNECT " + r.Host + " (encrypted)")
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}

func (p *proxy) answered(response *http.Response) error {
	request := response.Request
	p.note(fmt.Sprint(request.Method, " ", request.URL.Redacted(), " ", response.StatusCode))
	p.mu.Lock()
	defer p.mu.Unlock()
	if response.StatusCode >= 500 && len(p.errors) < maxCrashes {
		p.errors = append(p.errors, protocol.ObservedError{
			Text: toolset.Clip(fmt.Sprintf("%s %s%s answered %s", request.Method, request.URL.Host, request.URL.Path,
				response.Status), 300),
			Keys: []string{strconv.Itoa(response.StatusCode)},
		})
	}
	return nil
}

func (p *proxy) failed(w http.ResponseWriter, r *http.Request, err error) {
	p.note(fmt.Sprintf("%s %s failed: %v", r.Method, strings.TrimPrefix(r.URL.Redacted(), "//"), err))
	w.WriteHeader(http.StatusBadGateway)
}

func (p *proxy) note(request string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) == maxRequests {
		p.requests, p.dropped = p.requests[1:], p.dropped+1
	}
	p.requests = append(p.requests, toolset.Clip(request, 1000))
}

func (p *proxy) saw(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.requests, func(request string) bool { return strings.Contains(request, text) })
}

// report lists the unread requests; take marks them read.
func (p *proxy) report(take bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	head := toolset.Count(len(p.requests), "new request")
	if p.dropped > 0 {
		head += fmt.Sprintf("; %d older ones were not kept", p.dropped)
	}
	text := strings.Join(append([]string{head}, p.requests...), "\n")
	if take {
		p.requests, p.dropped = nil, 0
	}
	return text
}

func (p *proxy) takeErrors() []protocol.ObservedError {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen := p.errors
	p.errors = nil
	return seen
}
