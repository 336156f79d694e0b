package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// resolveURL makes args.URL absolute, starting the app that a path refers to.
func (s *step) resolveURL(ctx context.Context) error {
	given := strings.TrimSpace(s.args.URL)
	scheme, _, _ := strings.Cut(strings.ToLower(given), ":")
	switch {
	case given == "" && s.args.App == "":
		return errors.New("give a url, such as http://localhost:3000/, or a path of the project's app, such as /")
	case scheme == "about" && given == "about:blank", scheme == "data":
		return nil
	case scheme == "file":
		parsed, err := url.Parse(given)
		if err == nil {
			_, err = toolset.Inside(s.host.Root, strings.TrimPrefix(filepath.FromSlash(parsed.Path), `\`))
		}
		return err
	case scheme == "http", scheme == "https":
		s.args.URL = scheme + given[len(scheme):]
		return nil
	case strings.HasPrefix(given, "localhost:"), strings.HasPrefix(given, "127.0.0.1:"):
		s.args.URL = "http://" + given
		return nil
	}
	path, err := url.Parse(given)
	if err != nil || path.Scheme != "" || path.Host != "" {
		return fmt.Errorf("cannot open %q; give an http(s) URL, or a path of the project's app",
			toolset.Clip(given, 100))
	}
	if s.host.App == nil {
		return errors.New("no app is set up; give a full URL, or add the app to the setting apps")
	}
	app, err := s.host.App(ctx, s.args.App)
	if err != nil {
		return err
	}
	base, err := url.Parse(app.URL)
	if err != nil || !isWeb(app.URL) {
		return fmt.Errorf("the app %q has no http(s) address; give it a ready URL in the setting apps", app.Name)
	}
	// The app's URL may be that of a health check.
	s.args.URL = base.ResolveReference(&url.URL{Path: "/"}).ResolveReference(path).String()
	return nil
}

func (s *step) navigate(ctx context.Context) error {
	if s.args.Go != "" {
		return s.travel(ctx)
	}
	t := s.tab
	s.leave(ctx)
	if t.life.Err() != nil {
		if err := s.attach(ctx, true); err != nil {
			return err
		}
		t = s.tab
	}
	before := t.state()
	s.log.startNewPage()
	mark := s.log.lastRequest()
	s.chrome.locked(func() { t.navigating = true })
	defer t.chrome.locked(func() { t.navigating = false })

	went, err := proto.PageNavigate{URL: s.args.URL}.Call(t.in(ctx))
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", toolset.Clip(s.args.URL, 200), err)
	}
	if went.ErrorText != "" {
		// The error page is still to come, and would race with the next call.
		_ = s.finishLoading(ctx)
		return fmt.Errorf("cannot load %s: %s; %s", toolset.Clip(s.args.URL, 200), went.ErrorText,
			advice(went.ErrorText))
	}
	if went.LoaderID == "" { // Only the fragment changed, so the old code is still running.
		if err := errors.Join(s.finishLoading(ctx), proto.PageReload{IgnoreCache: true}.Call(t.in(ctx))); err != nil {
			return err
		}
	}
	if err := t.in(ctx).await(func() bool { return t.page.document > before.document }); err != nil {
		return err
	}
	if err := s.settle(ctx, mark); err != nil {
		return err
	}
	page := t.state()
	if page.unreachable {
		return fmt.Errorf("the page went on to %s, which did not load; see bdt_console", toolset.Clip(page.url, 200))
	}
	if s.say("Loaded %s", s.describe(ctx)); page.served {
		s.result.Text += fmt.Sprintf(" (%d)", page.status)
	}
	s.show(showsNavigation, page)
	return nil
}

// leave takes the lines that the page ran. A page that has hung since the last
// call would hold up the next one, which shares its process, so it is closed.
func (s *step) leave(ctx context.Context) {
	page := s.tab.state()
	if page.document == 0 {
		return
	}
	if page.loading {
		s.tab.post(proto.PageStopLoading{})
	}
	soon, cancel := context.WithTimeout(ctx, 2*s.limits.probe)
	defer cancel()
	if _, err := (proto.RuntimeEvaluate{Expression: "0"}).Call(s.tab.in(soon)); err == nil {
		s.collectLines(soon, s.tab, false)
	} else if ctx.Err() == nil && soon.Err() != nil {
		s.log.hang(page.url)
		_ = s.Close()
	}
}

func advice(netError string) string {
	switch {
	case strings.Contains(netError, "CONNECTION_REFUSED"):
		return "nothing listens there, so start the app or check the port"
	case strings.Contains(netError, "ABORTED"):
		return "the answer was a download or had no content"
	case strings.Contains(netError, "RESPONSE_CODE"):
		return "the server answered with an error and no page"
	case strings.Contains(netError, "CERT_"):
		return "a self-signed certificate is accepted only on localhost"
	case strings.Contains(netError, "UNSAFE_PORT"):
		return "browsers refuse this port, so serve the app on another"
	}
	return "check the address and the server's log"
}

// travel goes back or forward. That shows nothing: the page may not be loaded afresh.
func (s *step) travel(ctx context.Context) error {
	history, err := proto.PageGetNavigationHistory{}.Call(s.tab.in(ctx))
	if err != nil {
		return err
	}
	to := history.CurrentIndex + 1
	if s.args.Go == "back" {
		to -= 2
	}
	if to < 0 || to >= len(history.Entries) {
		return fmt.Errorf("there is no page to go %s to", s.args.Go)
	}
	s.collectLines(ctx, s.tab, false)
	s.say("Went %s.", s.args.Go)
	return s.act(ctx, func() error {
		return proto.PageNavigateToHistoryEntry{EntryID: history.Entries[to].ID}.Call(s.tab.in(ctx))
	})
}

// describe returns the page's address and title.
func (s *step) describe(ctx context.Context) string {
	text := toolset.Clip(s.tab.state().url, 200)
	if title := s.title(ctx); title != "" {
		text += fmt.Sprintf(" %q", toolset.Clip(title, 80))
	}
	return text
}

func (s *step) title(ctx context.Context) string {
	answer, err := proto.RuntimeEvaluate{Expression: "document.title"}.Call(s.tab.in(ctx))
	if err != nil || answer.Result.Type != proto.RuntimeRemoteObjectTypeString {
		return ""
	}
	return answer.Result.Value.Str()
}

// act does something to the page, waits for what follows from it, and says where it led.
func (s *step) act(ctx context.Context, action func() error) error {
	before, mark := s.tab.state(), s.log.lastRequest()
	err := action()
	if err == nil {
		err = s.settle(ctx, mark)
	}
	if errors.Is(context.Cause(s.tab.life), errTabClosed) {
		return nil // A button that closes its window did its job.
	}
	if err != nil {
		return err
	}
	if after := s.tab.state(); after.unreachable {
		s.log.note("Now at %s, which did not load.", toolset.Clip(after.url, 200))
	} else if after.document != before.document || after.url != before.url {
		s.log.note("Now at %s", s.describe(ctx))
	}
	if s.tool.acts && s.tool.name != "bdt_evaluate" {
		s.result.Text += s.tellChanges(ctx)
	}
	return nil
}

// settle waits for the page's queued work, for a navigation under way, and a
// little for the requests after mark, whose errors belong in this reply.
func (s *step) settle(ctx context.Context, mark int) error {
	t := s.tab
	idle := func() bool {
		for _, r := range t.pending {
			if r.number > mark && r.awaited() {
				return false
			}
		}
		return true
	}
	if err := s.finishLoading(ctx); err != nil {
		return err
	}
	soon, cancel := context.WithTimeout(ctx, s.limits.settle)
	defer cancel()
	for quiet := false; !quiet && soon.Err() == nil && t.life.Err() == nil; {
		// This fails if the page is leaving, and never ends if its timers are off.
		_, _ = proto.RuntimeEvaluate{
			Expression: "new Promise(done => setTimeout(done))", AwaitPromise: true,
		}.Call(t.in(soon))
		t.chrome.catchUp()
		t.chrome.locked(func() { quiet = idle() && t.page.parsed })
		if err := s.finishLoading(ctx); err != nil {
			return err
		}
		_ = t.in(soon).await(idle)
	}
	if soon.Err() != nil { // A slow request is no fault, but a page that has stopped answering is.
		if _, err := (proto.RuntimeEvaluate{Expression: "0"}).Call(t.in(ctx)); ctx.Err() != nil {
			return err
		}
	}
	return errors.Join(ctx.Err(), context.Cause(t.life))
}

// finishLoading waits for the document, and for a while for what it refers to.
func (s *step) finishLoading(ctx context.Context) error {
	t := s.tab
	if err := t.in(ctx).await(func() bool { return t.page.parsed }); err != nil {
		return err
	}
	soon, cancel := context.WithTimeout(ctx, s.limits.load)
	defer cancel()
	if err := t.in(soon).await(func() bool { return !t.page.loading }); err != nil && ctx.Err() == nil &&
		t.life.Err() == nil {
		s.log.note("Parts of the page were still loading after %v; see bdt_network.", s.limits.load)
		t.chrome.locked(func() { t.page.loading = !t.page.parsed }) // Later calls need not wait again.
	}
	return errors.Join(ctx.Err(), context.Cause(t.life))
}
