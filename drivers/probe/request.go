package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// request makes the probed code run.
type request struct {
	URL     string            `json:"url" jsonschema:"A path such as /cart, or a loopback URL"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

// send makes the request of args, and returns a line about the answer. It
// notes the request's form for a replay, and a 5xx, in result.
func (d *driver) send(ctx context.Context, args readArgs, result *drivers.Result) (string, error) {
	r := *args.Request
	d.noteSecrets(r)
	if err := d.sync(ctx); err != nil {
		return "", err
	}
	address, own, err := d.session.address(ctx, r.URL, d.runtime)
	if err != nil {
		return "", err
	}
	if own && !strings.HasPrefix(r.URL, "/") {
		// The port may be another next time.
		r.URL, args.Request = address.RequestURI(), &r
		result.Replay, _ = json.Marshal(args)
	}
	if r.Method = strings.ToUpper(cmp.Or(r.Method, "GET")); args.Request.Method == "" && r.Body != "" {
		r.Method = "POST"
	}
	status, body, err := d.session.roundTrip(ctx, address, own, r)
	if err != nil {
		return "",
			errors.New(d.masker.mask(fmt.Sprintf("the request %s %s failed: %v", r.Method, address.RequestURI(), err)))
	}
	answer := Exchange{Method: r.Method, URL: address.RequestURI(), Status: status}
	if answer.serverError() {
		result.Errors = append(result.Errors, protocol.ObservedError{Text: answer.summary()})
	}
	return strings.TrimSpace(d.masker.mask(answer.summary()) + " " + d.masker.value(Variable{Value: body})), nil
}

func (d *driver) noteSecrets(r request) {
	d.secrets.Scan(r.URL + "\n" + r.Body)
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		if strings.EqualFold(name, "cookie") {
			d.secrets.Add(name, r.Headers[name])
		}
		d.secrets.Guess(name, r.Headers[name])
	}
	for _, secret := range d.secrets.All() {
		d.masker.learn(secret)
	}
}

// address resolves a request's URL, and says whether it is the target's own server.
func (s *session) address(ctx context.Context, given string, r Runtime) (address *url.URL, own bool, err error) {
	address, err = url.Parse(given)
	if err != nil || address.User != nil || address.Host == "" && !strings.HasPrefix(given, "/") {
		return nil, false, errors.New(
			"request.url is a path such as /cart, or a URL such as http://localhost:3000/cart, with no user in it")
	}
	base, noBase := s.base(ctx, r)
	if address.Host == "" {
		if noBase != nil {
			return nil, false, noBase
		}
		return base.ResolveReference(address), true, nil
	}
	loopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	own = noBase == nil && address.Scheme == base.Scheme &&
		(address.Host == base.Host || loopback && address.Port() == base.Port())
	if !loopback && !own {
		return nil, false, fmt.Errorf("%s is neither the app nor on loopback: a request here only makes local code run",
			address.Host)
	}
	return address, own, nil
}

// base returns the app's URL, or that of the one port on which the process serves.
func (s *session) base(ctx context.Context, r Runtime) (*url.URL, error) {
	if s.app.URL != "" {
		return url.Parse(s.app.URL)
	}
	// Behind a forwarded port, the target's pid means another process here.
	all, err := s.machine.Processes(ctx)
	pid := s.target.PID()
	if err != nil || !slices.ContainsFunc(all, func(p Process) bool { return p.PID == pid && r.Runs(p) }) {
		return nil, errors.New("the process's own port cannot be seen from here: give request.url in full")
	}
	sockets, err := s.machine.Sockets(ctx, pid)
	if err != nil {
		return nil, err
	}
	ports := keep(sockets.Listening, func(port int) bool { return port != s.port })
	if len(ports) != 1 {
		return nil, fmt.Errorf("the process listens on %s %v: give request.url in full",
			toolset.Count(len(ports), "port"), ports)
	}
	return &url.URL{Scheme: "http", Host: "localhost:" + strconv.Itoa(ports[0])}, nil
}

// roundTrip follows no redirect and uses no proxy, so the request stays on the machine.
func (s *session) roundTrip(
	ctx context.Context, address *url.URL, own bool, r request,
) (status int, body string, err error) {
	ctx, cancel := context.WithTimeout(ctx, AnswerLimit)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, r.Method, address.String(), strings.NewReader(r.Body))
	if err != nil {
		return 0, "", err
	}
	if json.Valid([]byte(r.Body)) {
		out.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Headers {
		out.Header.Set(name, value)
	}
	out.Host = cmp.Or(out.Header.Get("Host"), out.Host)
	transport := &http.Transport{DisableKeepAlives: true}
	if own && s.machine.Container != "" {
		transport.DialContext = func(ctx context.Context, _, host string) (net.Conn, error) {
			return s.machine.dial(ctx, portOf(host, 10))
		}
	}
	answer, err := transport.RoundTrip(out)
	if err != nil {
		return 0, "", err
	}
	defer answer.Body.Close()
	// The status stands even if the body breaks off.
	start, _ := io.ReadAll(io.LimitReader(answer.Body, longestLine))
	return answer.StatusCode, string(start), nil
}
