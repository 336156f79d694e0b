package browser

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// tab is one page of the browser.
type tab struct {
	chrome  *chrome
	number  int
	target  proto.TargetTargetID
	session proto.TargetSessionID
	life    context.Context
	die     context.CancelCauseFunc
	// refs belongs to the calls. The rest is guarded by chrome.mu.
	refs refTable

	page     pageState
	contexts map[proto.PageFrameID]proto.RuntimeExecutionContextID
	// pending holds the requests that have not ended.
	pending map[proto.NetworkRequestID]*request
	// navigating is set during bdt_navigate, which reports its own failure.
	navigating bool
	chooser    proto.DOMBackendNodeID
	scripts    scripts
}

// pageState is what is known of a tab's main frame.
type pageState struct {
	url string
	// document counts the documents that the tab has shown.
	document int
	loader   proto.NetworkLoaderID
	// served says that the document is an http(s) server's answer, and
	// unreachable that it is the browser's own error page.
	served, unreachable bool
	// loading lasts from the request for a navigation to the end of the load.
	// parsed is false from that request until the new document is in.
	loading, parsed bool
	status          int
	// stubbed says that a stub has answered one of its requests.
	stubbed bool
}

func (c *chrome) adopt(attached proto.TargetAttachedToTarget) {
	if attached.TargetInfo == nil {
		return
	}
	c.opened++
	t := &tab{
		chrome: c, number: c.opened, target: attached.TargetInfo.TargetID, session: attached.SessionID,
		page:     pageState{url: "about:blank", parsed: true},
		contexts: map[proto.PageFrameID]proto.RuntimeExecutionContextID{},
		pending:  map[proto.NetworkRequestID]*request{},
	}
	t.life, t.die = context.WithCancelCause(c.life)
	c.tabs = append(c.tabs, t)
	if attached.TargetInfo.OpenerID != "" {
		t.page.loading, t.page.parsed = true, false
		c.log.note("The page opened tab %d; bdt_tabs selects it.", t.number)
	}
	t.post(
		proto.PageEnable{}, proto.RuntimeEnable{}, proto.LogEnable{},
		proto.NetworkEnable{
			MaxTotalBufferSize: new(32 << 20), MaxResourceBufferSize: new(maxBody), MaxPostDataSize: new(maxLine),
		},
		proto.NetworkSetCacheDisabled{CacheDisabled: true}, proto.NetworkSetBypassServiceWorker{Bypass: true},
		proto.PageSetInterceptFileChooserDialog{Enabled: true}, proto.EmulationSetFocusEmulationEnabled{Enabled: true},
	)
	t.post(c.view.commands()...)
	if len(c.stubs) > 0 {
		t.post(intercept(c.stubs))
	}
	// The debugger tells of scripts and their source maps.
	t.post(proto.DebuggerEnable{}, proto.DebuggerSetSkipAllPauses{Skip: true})
	if c.host.Lines {
		t.watchLines()
	}
	t.post(proto.RuntimeRunIfWaitingForDebugger{})
}

func (t *tab) in(ctx context.Context) session {
	return session{chrome: t.chrome, id: t.session, ctx: ctx, life: t.life}
}

func (t *tab) post(commands ...proto.Request) {
	for _, command := range commands {
		t.chrome.post(t.session, command)
	}
}

func (t *tab) state() (page pageState) {
	t.chrome.catchUp()
	t.chrome.locked(func() { page = t.page })
	return page
}

// mainFrame has the id of its target.
func (t *tab) mainFrame() proto.PageFrameID { return proto.PageFrameID(t.target) }

func (t *tab) handle(event *cdp.Event) {
	switch event.Method {
	case "Page.frameRequestedNavigation":
		e := decode[proto.PageFrameRequestedNavigation](event)
		if e.FrameID == t.mainFrame() && e.Disposition == proto.PageClientNavigationDispositionCurrentTab &&
			isWeb(e.URL) {
			t.page.loading, t.page.parsed = true, false
		}
	case "Page.frameStartedLoading":
		if decode[proto.PageFrameStartedLoading](event).FrameID == t.mainFrame() {
			t.page.loading, t.page.parsed = true, false
		}
	case "Page.frameStoppedLoading":
		if decode[proto.PageFrameStoppedLoading](event).FrameID == t.mainFrame() {
			t.page.loading, t.page.parsed = false, true
		}
	case "Page.domContentEventFired":
		t.page.parsed = true
	case "Page.frameNavigated":
		if frame := decode[proto.PageFrameNavigated](event).Frame; frame != nil && frame.ParentID == "" {
			t.commit(frame)
		}
	case "Page.navigatedWithinDocument":
		if e := decode[proto.PageNavigatedWithinDocument](event); e.FrameID == t.mainFrame() {
			t.page.url = e.URL
		}
	case "Runtime.executionContextCreated":
		if c := decode[proto.RuntimeExecutionContextCreated](event).Context; c != nil && c.AuxData["isDefault"].Bool() {
			t.contexts[proto.PageFrameID(c.AuxData["frameId"].Str())] = c.ID
		}
	case "Runtime.executionContextsCleared":
		clear(t.contexts)
	case "Page.frameDetached":
		delete(t.contexts, decode[proto.PageFrameDetached](event).FrameID)
	case "Page.fileChooserOpened":
		t.chooser = decode[proto.PageFileChooserOpened](event).BackendNodeID
	case "Page.javascriptDialogOpening":
		t.answerDialog(decode[proto.PageJavascriptDialogOpening](event))
	case "Inspector.targetCrashed":
		t.chrome.log.fault("the page crashed: "+t.page.url, "crash")
		t.chrome.drop(t, errPageCrashed)
		t.chrome.post("", proto.TargetCloseTarget{TargetID: t.target})
	case "Debugger.scriptParsed":
		parsed := decode[proto.DebuggerScriptParsed](event)
		if t.chrome.log.noteMap(parsed.URL, parsed.SourceMapURL); t.chrome.host.Lines {
			t.readScript(parsed)
		}
	case "Fetch.requestPaused":
		t.answerRequest(decode[proto.FetchRequestPaused](event))
	case "Network.webSocketFrameSent":
		t.chrome.traffic.asked = true
	case "Network.responseReceivedExtraInfo":
		for name := range decode[proto.NetworkResponseReceivedExtraInfo](event).Headers {
			t.chrome.traffic.wrote = t.chrome.traffic.wrote || strings.EqualFold(name, "set-cookie")
		}
	case "Debugger.paused":
		t.post(proto.DebuggerResume{})
	case "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded":
		t.handleConsole(event)
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed":
		t.handleNetwork(event)
	}
}

func (t *tab) commit(frame *proto.PageFrame) {
	t.page = pageState{
		url: frame.URL + frame.URLFragment, document: t.page.document + 1, loader: frame.LoaderID, loading: true,
		served: isWeb(frame.URL), unreachable: frame.UnreachableURL != "",
	}
	if t.page.unreachable {
		t.page.url, t.page.served = frame.UnreachableURL, false
	}
	// The last document's requests may never report their end.
	for id, r := range t.pending {
		if string(id) == string(frame.LoaderID) {
			t.page.status = r.status
		} else if r.loader != frame.LoaderID {
			delete(t.pending, id)
		}
	}
}

// answerDialog answers at once: an open dialog would stop every later command.
func (t *tab) answerDialog(dialog proto.PageJavascriptDialogOpening) {
	answer, outcome := proto.PageHandleJavaScriptDialog{Accept: true}, "accepted"
	if dialog.Type == proto.PageDialogTypeConfirm || dialog.Type == proto.PageDialogTypePrompt {
		if t.chrome.answer == nil {
			answer.Accept, outcome = false, "dismissed (to accept it, call bdt_dialog first)"
		} else if answer, t.chrome.answer = *t.chrome.answer, nil; !answer.Accept {
			outcome = "dismissed"
		}
	}
	t.post(answer)
	t.chrome.log.note("The %s dialog %q was %s.", dialog.Type, toolset.Clip(dialog.Message, 100), outcome)
}

func isWeb(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

func (s *step) dialog(context.Context) error {
	s.chrome.locked(func() {
		s.chrome.answer = &proto.PageHandleJavaScriptDialog{Accept: s.args.Accept, PromptText: deref(s.args.Text)}
	})
	if s.say("The next confirm or prompt will be dismissed."); s.args.Accept {
		s.say("The next confirm or prompt will be accepted.")
	}
	return nil
}

func (s *step) tabs(ctx context.Context) error {
	var err error
	switch s.args.Action {
	case "new":
		_, err = s.chrome.openTab(ctx)
	case "select", "close":
		err = s.selectOrClose(ctx)
	}
	if err != nil {
		return err
	}
	s.chrome.locked(func() {
		s.say("%s open", toolset.Count(len(s.chrome.tabs), "tab"))
		for _, t := range s.chrome.tabs {
			if s.result.Text += fmt.Sprintf("\n%d %s", t.number, toolset.Clip(t.page.url, 200)); t == s.chrome.current {
				s.result.Text += " (current)"
			}
		}
	})
	return nil
}

func (s *step) selectOrClose(ctx context.Context) error {
	chosen := s.tab
	if s.args.Tab != 0 { // A pop-up may still be on its way.
		soon, cancel := context.WithTimeout(ctx, s.limits.target)
		defer cancel()
		err := s.chrome.in(soon).await(func() bool {
			chosen = s.chrome.tabWhere(func(t *tab) bool { return t.number == s.args.Tab })
			return chosen != nil
		})
		if err != nil {
			return fmt.Errorf("there is no tab %d; bdt_tabs lists them", s.args.Tab)
		}
	}
	if s.args.Action == "close" {
		s.collectLines(ctx, chosen, true)
		s.chrome.post("", proto.TargetCloseTarget{TargetID: chosen.target})
		return s.chrome.in(ctx).await(func() bool { return chosen.life.Err() != nil })
	}
	s.chrome.locked(func() { s.chrome.current, s.tab = chosen, chosen })
	chosen.post(proto.PageBringToFront{})
	soon, cancel := context.WithTimeout(ctx, s.limits.load)
	defer cancel()
	_ = chosen.in(soon).await(func() bool { return !chosen.page.loading }) // A blank pop-up never loads.
	return nil
}

const (
	defaultWidth, defaultHeight = 1280, 720
	minSide, maxSide            = 100, 4096
)

type viewport struct {
	width, height int
	mobile, dark  bool
}

func (v viewport) scheme() string {
	if v.dark {
		return "dark"
	}
	return "light"
}

func (v viewport) commands() []proto.Request {
	return []proto.Request{
		proto.EmulationSetDeviceMetricsOverride{Width: v.width, Height: v.height, DeviceScaleFactor: 1,
			Mobile: v.mobile},
		proto.EmulationSetTouchEmulationEnabled{Enabled: v.mobile},
		proto.EmulationSetEmulatedMedia{
			Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: v.scheme()}},
		},
	}
}

func (s *step) resize(ctx context.Context) error {
	view := viewport{defaultWidth, defaultHeight, s.args.Mobile, s.args.Dark}
	if s.args.Width != 0 {
		view.width = s.args.Width
	}
	if s.args.Height != 0 {
		view.height = s.args.Height
	}
	if min(view.width, view.height) < minSide || max(view.width, view.height) > maxSide {
		return fmt.Errorf("width and height must be between %d and %d", minSide, maxSide)
	}
	s.view = view
	s.chrome.locked(func() {
		s.chrome.view = view
		for _, t := range s.chrome.tabs {
			t.post(view.commands()...)
		}
	})
	s.say("The viewport is %dx%d, %s.", view.width, view.height, view.scheme())
	return s.act(ctx, func() error { return s.tab.in(ctx).into(&struct{}{}, view.commands()[0]) })
}
