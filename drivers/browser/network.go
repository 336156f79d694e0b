package browser

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// maxBody bounds a response body that the browser keeps for bdt_network.
const maxBody = 4 << 20

// traffic is what the pages have sent to servers.
type traffic struct {
	// wrote marks a request that is meant to change data, or an answer that set a cookie, since the last call.
	wrote bool
	// asked marks any request during this call other than for a static file. After an action, even
	// a GET may come from a link that deletes something.
	asked bool
}

// request is one line of the network log. chrome.mu guards its changing fields.
type request struct {
	number      int
	tab         *tab
	id          proto.NetworkRequestID
	loader      proto.NetworkLoaderID
	method, url string
	kind, sent  string
	status      int
	stubbed     bool
	// collected says that its body has been compared with the workspace.
	collected bool
	// outcome is "" until the request has ended.
	outcome string
}

// awaited says whether the page is likely to change when the request ends.
func (r *request) awaited() bool {
	// No end is reported for a fetch whose body is not read, nor for a worker's script, which has no loader.
	return r.kind == "XHR" || r.kind == "Fetch" && r.status == 0 || r.kind == "Script" && r.loader != "" ||
		r.kind == "Document"
}

// isIcon says whether the browser, and not the page, asked for it.
func (r *request) isIcon() bool {
	address, _, _ := strings.Cut(r.url, "?")
	return r.kind == "Other" && slices.Contains([]string{".ico", ".png", ".svg", ".gif"}, path.Ext(address))
}

func (r *request) String() string {
	status := "…"
	if r.status != 0 {
		status = strconv.Itoa(r.status)
	}
	if r.stubbed {
		status += " (stubbed)"
	}
	if r.outcome == "" {
		status += " (not finished)"
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s %s %s %s %s", r.number, r.method, toolset.Clip(r.url, 300), status,
		strings.ToLower(r.kind), r.outcome))
}

// networkEvent holds the fields that the Network events have in common.
type networkEvent struct {
	RequestID                  proto.NetworkRequestID
	LoaderID                   proto.NetworkLoaderID
	Type, ErrorText            string
	Canceled                   bool
	Request                    struct{ Method, URL, PostData string }
	Response, RedirectResponse struct {
		Status  int
		Headers map[string]string
	}
	EncodedDataLength float64
}

func (t *tab) handleNetwork(event *cdp.Event) {
	e := decode[networkEvent](event)
	r := t.pending[e.RequestID]
	if event.Method == "Network.requestWillBeSent" {
		if r != nil {
			r.status, r.outcome = e.RedirectResponse.Status, "redirected"
			delete(t.pending, e.RequestID)
		}
		if isWeb(e.Request.URL) {
			r = &request{
				tab: t, id: e.RequestID, loader: e.LoaderID, method: e.Request.Method,
				url: toolset.Clip(e.Request.URL, maxLine), kind: e.Type, sent: e.Request.PostData,
			}
			t.chrome.log.addRequest(r)
			sent := &t.chrome.traffic
			sent.wrote = sent.wrote || !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, r.method)
			sent.asked = sent.asked ||
				!r.isIcon() && !slices.Contains([]string{"Script", "Stylesheet", "Image", "Font", "Media"}, r.kind)
			t.pending[e.RequestID] = r
		}
		return
	}
	if r == nil {
		return
	}
	switch event.Method {
	case "Network.responseReceived":
		// A failure that the agent set up with a stub is not the project's.
		r.status, r.stubbed = e.Response.Status, e.Response.Headers[stubHeader] != ""
		if !r.stubbed && (r.status >= 500 || r.status >= 400 && !r.isIcon()) {
			t.requestFailed(r, strconv.Itoa(r.status))
		}
	case "Network.loadingFinished":
		r.outcome = fmt.Sprintf("%.0f B", e.EncodedDataLength)
		delete(t.pending, e.RequestID)
	case "Network.loadingFailed":
		r.outcome = strings.TrimPrefix(e.ErrorText, "net::")
		if r.outcome == "" {
			r.outcome = "blocked"
		}
		delete(t.pending, e.RequestID)
		if ownNavigation := t.navigating && string(r.id) == string(r.loader); !e.Canceled && r.status < 400 &&
			!r.isIcon() && !ownNavigation {
			t.requestFailed(r, r.outcome)
		}
	}
}

func (t *tab) requestFailed(r *request, how string) {
	keys := []string{how}
	if parsed, err := url.Parse(r.url); err == nil && len(parsed.Path) > 2 {
		keys = append(keys, parsed.Path)
	}
	// Without the query, one failing endpoint is one error, and no token is in it.
	address, _, _ := strings.Cut(r.url, "?")
	t.chrome.log.fault(fmt.Sprintf("%s %s failed: %s", r.method, toolset.Clip(address, 200), how), keys...)
}

func (s *step) network(ctx context.Context) error {
	var lines []string
	var chosen request
	s.chrome.catchUp()
	s.chrome.locked(func() {
		for _, r := range s.log.allRequests() {
			if line := r.String(); strings.Contains(line, s.args.Filter) {
				lines = append(lines, line)
			}
			if r.number == s.args.Request {
				chosen = *r
			}
		}
	})
	if s.args.Request == 0 {
		s.say("%s\n%s", toolset.Count(len(lines), "request"), strings.Join(lines, "\n"))
		return nil
	}
	if chosen.tab == nil {
		return fmt.Errorf("there is no request %d; bdt_network without it lists them", s.args.Request)
	}
	// A request's number means nothing in another session.
	s.args.Filter, _, _ = strings.Cut(chosen.url, "?")
	s.args.Request, s.rewritten = 0, true
	if s.say("%s", &chosen); chosen.sent != "" {
		s.result.Text += "\nSent:\n" + chosen.sent
	}
	switch body, err := (proto.NetworkGetResponseBody{RequestID: chosen.id}).Call(chosen.tab.in(ctx)); {
	case err != nil || chosen.outcome == "redirected":
		s.result.Text += fmt.Sprintf("\nNo body is kept: it is unfinished, over %d MiB, or from an earlier page.",
			maxBody>>20)
	case body.Base64Encoded:
		s.result.Text += "\nThe body is not text."
	default:
		s.result.Text += "\nReceived:\n" + body.Body
	}
	return ctx.Err()
}
