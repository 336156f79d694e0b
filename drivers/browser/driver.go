package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// limits bound every wait.
type limits struct {
	// start is for the browser's start, and call for all that a call does after it.
	start, call time.Duration
	// target is how long an element has to appear and be ready, and an expectation to be met.
	target time.Duration
	// load is the wait for a page's images and the like, once its document is in.
	load time.Duration
	// settle is the wait for the requests that an action caused.
	settle time.Duration
	// probe is how long a page has to show that it is not hung.
	probe time.Duration
}

type driver struct {
	host    drivers.Host
	limits  limits
	log     *pageLog
	secrets toolset.Secrets
	view    viewport
	// chrome is nil until a call needs it, and again once it has died.
	chrome *chrome
	// refs counts the refs given out, so that an old one never names a new element.
	refs int
	// typed holds the latest texts that were filled in.
	typed []string
	// namesakes holds the texts that a replay typed while the page already showed them, and
	// whether it has written since.
	namesakes map[string]bool
	stubs     []stub
	// shot is the recording's latest picture, if it is not known to be done.
	shot *shot
}

func newDriver(host drivers.Host) *driver {
	return &driver{
		host: host, log: &pageLog{}, view: viewport{width: defaultWidth, height: defaultHeight},
		namesakes: map[string]bool{},
		limits: limits{
			start: 45 * time.Second, call: 30 * time.Second, target: 5 * time.Second,
			load: 5 * time.Second, settle: time.Second, probe: 3 * time.Second,
		},
	}
}

// step is one call.
type step struct {
	*driver
	tool   tool
	args   arguments
	tab    *tab
	result drivers.Result
	// rewritten says that args now holds the form to replay.
	rewritten bool
	// filling holds what a fill is to type, while args withholds it.
	filling []field
}

func (d *driver) Call(ctx context.Context, name string, raw json.RawMessage) (drivers.Result, error) {
	all := tools()
	i := slices.IndexFunc(all, func(t tool) bool { return t.name == name })
	if i < 0 {
		return drivers.Result{}, fmt.Errorf("the browser has no tool %q", name)
	}
	s := &step{driver: d, tool: all[i]}
	due := d.pauseRecording(!s.tool.readOnly || name == "bdt_screenshot")
	d.takeTraffic(func(sent *traffic) { sent.asked = false })
	err := s.perform(ctx, raw)
	d.takeTraffic(func(sent *traffic) {
		for text, wrote := range d.namesakes {
			d.namesakes[text] = wrote || sent.wrote
		}
		s.result.Harmless, sent.wrote = !sent.wrote && (!s.tool.acts || !sent.asked), false
	})
	var notes []string
	s.result.Errors, notes = d.log.unreported()
	if n := len(s.result.Errors); n > 0 && name != "bdt_console" {
		first := s.result.Errors[0].Text
		first = toolset.Clip(first, 160) + toolset.Clip(s.inSource(ctx, d.log.origin(first)), 200)
		notes = append(notes, fmt.Sprintf("%s (see bdt_console), first: %s", toolset.Count(n, "new error"), first))
	}
	if s.rewritten {
		s.result.Replay, _ = json.Marshal(s.args)
	}
	told := []string{s.args.URL, s.args.Expression}
	if s.tab != nil {
		// A page goes on running the code that it was loaded with.
		page := s.tab.state()
		s.result.Subject, s.result.Stubbed, told = string(page.loader), page.stubbed, append(told, page.url)
		if page.served {
			s.result.Server = page.url
		}
	}
	if err != nil {
		if notes != nil {
			err = fmt.Errorf("%w\n%s", err, strings.Join(notes, "\n"))
		}
		r := s.result
		s.result = drivers.Result{
			Errors: r.Errors, Replay: r.Replay, Server: r.Server, Subject: r.Subject, Stubbed: r.Stubbed,
			Harmless: r.Harmless,
		}
	} else {
		// Notes go after the summary, where cutting a long reply cannot lose them.
		lines := strings.SplitN(s.result.Text, "\n", 2)
		s.result.Text = toolset.Clip(strings.Join(slices.Insert(lines, 1, notes...), "\n"), drivers.MaxText)
		if name == "bdt_network" || name == "bdt_console" || name == "bdt_evaluate" {
			told = append(told, s.result.Text)
		}
	}
	for _, sighting := range s.result.Errors {
		told = append(told, sighting.Text)
	}
	for _, text := range told {
		d.secrets.Scan(text)
	}
	s.result.Secrets = d.secrets.All()
	s.record(err != nil, due)
	return s.result, err
}

func (d *driver) takeTraffic(use func(*traffic)) {
	if d.chrome != nil {
		d.chrome.catchUp()
		d.chrome.locked(func() { use(&d.chrome.traffic) })
	}
}

func (s *step) perform(ctx context.Context, raw json.RawMessage) error {
	name := s.tool.name
	if err := s.read(s.tool, raw); err != nil {
		return fmt.Errorf("bad arguments for %s: %w", name, err)
	}
	if name == "bdt_navigate" && s.args.Go == "" {
		// An app's start has a limit of its own.
		if err := s.resolveURL(ctx); err != nil {
			return err
		}
	}
	if err := s.attach(ctx, s.tool.opens); err != nil {
		return err
	}
	limit := s.limits.call + time.Duration(s.args.TimeoutMs)*time.Millisecond
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := s.tool.run(s, bounded)
	switch {
	case err == nil, s.tab == nil: // A navigation may have failed to replace a hung browser.
		return err
	case ctx.Err() != nil:
		s.tab.post(proto.PageStopLoading{})
		return ctx.Err()
	case s.tab.life.Err() != nil:
		return fmt.Errorf("%w; open the page again with bdt_navigate", context.Cause(s.tab.life))
	case bounded.Err() != nil:
		return s.recover(ctx, limit)
	}
	return err
}

// read refuses an argument that the tool does not take: a misspelt
// expectation would otherwise pass without having been checked.
func (s *step) read(t tool, raw json.RawMessage) error {
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil
	}
	var given map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(raw, &s.args), json.Unmarshal(raw, &given))
	if t.name == "bdt_fill" {
		s.withholdText()
	}
	if err != nil {
		return err
	}
	var known []string
	for field := range strings.FieldsSeq(t.fields) {
		name, _, _ := strings.Cut(strings.TrimSuffix(field, "!"), ":")
		known = append(known, name)
	}
	for name := range given {
		if !slices.Contains(known, name) {
			return fmt.Errorf("it takes no %q, only [%s]", name, strings.Join(known, ", "))
		}
	}
	if s.args.TimeoutMs < 0 || s.args.TimeoutMs > maxTimeoutMs {
		return fmt.Errorf("timeoutMs must be between 0 and %d", maxTimeoutMs)
	}
	return nil
}

// attach finds the call's tab. With open, it starts a browser and a tab if there is none.
func (s *step) attach(ctx context.Context, open bool) error {
	lost := errors.New("no page is open")
	if s.chrome != nil && s.chrome.life.Err() != nil {
		lost = context.Cause(s.chrome.life)
		_ = s.Close()
	}
	if s.chrome != nil {
		if s.tab = s.chrome.currentTab(); s.tab != nil {
			return nil
		}
	}
	if !open {
		return fmt.Errorf("%w; open a page with bdt_navigate", lost)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.limits.start, fmt.Errorf("no answer in %v", s.limits.start))
	defer cancel()
	var err error
	if s.chrome == nil {
		if s.chrome, err = startChrome(s.host, s.log, s.view, s.stubs); err != nil {
			return drivers.Obstructed(err)
		}
	}
	if s.tab, err = s.chrome.openTab(ctx); err != nil {
		running := s.chrome.running
		_ = s.Close()
		s.log.forget(errBrowserEnded.Error())
		return drivers.Obstructed(
			fmt.Errorf("%s did not start (%w); check it, or name another browser in the setting browser.executable\n%s",
				running.path, err, running.outputTail()))
	}
	return nil
}

// recover finds out why a call ran out of time, and makes the next one possible.
func (s *step) recover(ctx context.Context, limit time.Duration) error {
	answers := func() bool {
		ctx, cancel := context.WithTimeout(ctx, s.limits.probe)
		defer cancel()
		_, err := proto.RuntimeEvaluate{Expression: "0"}.Call(s.tab.in(ctx))
		return err == nil
	}
	page := s.tab.state()
	s.tab.post(proto.PageStopLoading{})
	if answers() {
		if page.loading {
			return fmt.Errorf("the page was still loading after %v, and was stopped; "+
				"check that the server ends its response (see bdt_network)", limit)
		}
		return fmt.Errorf("gave up after %v; the page still answers, so try a smaller step", limit)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.log.hang(page.url)
	s.tab.post(proto.RuntimeTerminateExecution{})
	if answers() {
		return fmt.Errorf("the page hung for %v, so its running script was stopped; look for an endless loop", limit)
	}
	_ = s.Close()
	return fmt.Errorf("the page hung for %v, so the browser was closed; bdt_navigate starts a new one", limit)
}

func (d *driver) Close() error {
	if d.chrome == nil {
		return nil
	}
	if due := d.pauseRecording(true); due != nil {
		due.take()
	}
	err := d.chrome.close()
	d.chrome = nil
	return err
}

func (s *step) say(format string, args ...any) { s.result.Text = fmt.Sprintf(format, args...) }

// show records evidence, if the page that the call looked at was a served one.
func (s *step) show(what string, before pageState) {
	if before.served && s.tab.state().served {
		s.result.Shows = []string{what}
		return
	}
	s.log.note("This is not a page from an http(s) server, so it is no evidence.")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func deref(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
