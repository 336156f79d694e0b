package browser

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/sourcemap"
)

const (
	// maxScripts bounds the scripts of one document whose lines are followed.
	maxScripts = 5000
	// mapLimit bounds the wait for a script's map.
	mapLimit = 10 * time.Second
)

// scripts follows which lines a tab's scripts run. Each script is tied to its
// files as soon as it is parsed, off the calls' path, since its text goes with
// its page and its map with the next build.
type scripts struct {
	// latest is the load of the newest document, and earlier of the one before,
	// whose last lines (the click that left it) are read after it has gone.
	latest, earlier *load
	// unread holds reports whose scripts were not ready. It belongs to the calls.
	unread []scriptReport
}

// load holds the scripts of one document.
type load struct {
	document  int
	loader    proto.NetworkLoaderID
	workspace *sourcemap.Workspace
	byID      map[proto.RuntimeScriptID]*script
	// turn lets two scripts be read at a time.
	turn chan struct{}
}

type script struct {
	load *load
	url  string
	// lines is set before ready is closed.
	lines sourcemap.Lines
	ready chan struct{}
}

type scriptReport struct {
	ScriptID  proto.RuntimeScriptID
	URL       string
	Functions []sourcemap.Function

	script *script
}

func (t *tab) watchLines() {
	t.post(proto.ProfilerEnable{}, proto.ProfilerStartPreciseCoverage{CallCount: true, Detailed: true})
}

func (t *tab) readScript(parsed proto.DebuggerScriptParsed) {
	inline := parsed.StartLine > 0 || parsed.StartColumn > 0
	evaluated := strings.HasPrefix(parsed.URL, "webpack") && parsed.SourceMapURL != "" // webpack's eval-source-map
	if !t.page.served || !isWeb(parsed.URL) && !evaluated || strings.Contains(parsed.URL, "/node_modules/") {
		return
	}
	if t.scripts.latest == nil || t.scripts.latest.document != t.page.document {
		t.scripts.earlier, t.scripts.latest = t.scripts.latest, &load{
			document: t.page.document, loader: t.page.loader, workspace: sourcemap.NewWorkspace(t.chrome.host.Root),
			byID: map[proto.RuntimeScriptID]*script{}, turn: make(chan struct{}, 2),
		}
	}
	l, page := t.scripts.latest, t.page.url
	if len(l.byID) == maxScripts {
		return
	}
	s := &script{load: l, url: parsed.URL, ready: make(chan struct{})}
	l.byID[parsed.ScriptID] = s
	t.chrome.workers.Go(func() {
		defer close(s.ready)
		source, err := proto.DebuggerGetScriptSource{ScriptID: parsed.ScriptID}.Call(t.in(t.life))
		if err != nil {
			return
		}
		l.turn <- struct{}{}
		defer func() { <-l.turn }()
		// A script whose map cannot be read has no lines, and its files stay unmeasured.
		s.lines, _ = l.workspace.Lines(sourcemap.Script{
			URL: parsed.URL, Text: source.ScriptSource, MapURL: parsed.SourceMapURL, Inline: inline,
			Fetch: func(address string) ([]byte, error) { return fetchMap(t.life, address, page) },
		})
	})
}

// fetchMap asks only the page's own host: other sites' scripts are not the workspace's.
func fetchMap(ctx context.Context, address, page string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, mapLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if from, err := url.Parse(page); err != nil || from.Hostname() != request.URL.Hostname() {
		return nil, fmt.Errorf("%s is not on the page's host", address)
	}
	request.Close = true
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, sourcemap.MaxBytes+1))
}

// collectLines adds the lines that a tab has run since it was last asked to
// the result. Without wait, scripts that are still being read are left for later.
func (s *step) collectLines(ctx context.Context, t *tab, wait bool) {
	if !s.host.Lines {
		return
	}
	s.collectServed(ctx, t)
	var loads []*load
	t.chrome.catchUp()
	t.chrome.locked(func() {
		for _, l := range []*load{t.scripts.latest, t.scripts.earlier} {
			if l != nil {
				loads = append(loads, l)
			}
		}
	})
	if loads == nil {
		return
	}
	var taken struct{ Result []scriptReport }
	_ = t.in(ctx).into(&taken, proto.ProfilerTakePreciseCoverage{}) // Lines never fail a call.
	all := map[*load][]*script{}
	t.chrome.catchUp()
	t.chrome.locked(func() {
		for _, l := range loads {
			for _, script := range l.byID {
				all[l] = append(all[l], script)
			}
		}
		for _, report := range taken.Result {
			// Ids start again in a new process, which only the latest document can be in.
			for _, l := range loads {
				if report.script = l.byID[report.ScriptID]; report.script != nil && report.script.url == report.URL {
					t.scripts.unread = append(t.scripts.unread, report)
					break
				}
			}
		}
	})
	if wait {
		soon, cancel := context.WithTimeout(ctx, mapLimit)
		defer cancel()
		for _, report := range t.scripts.unread {
			select {
			case <-report.script.ready:
			case <-soon.Done():
			}
		}
	}
	// Once one of a document's files is edited, all that it runs is old code.
	current := map[*load]bool{}
	for l, list := range all {
		current[l] = true
		for _, script := range list {
			current[l] = current[l] && (!script.isReady() || script.lines.Current())
		}
	}

	reports := t.scripts.unread
	t.scripts.unread = nil
	for _, report := range reports {
		switch {
		case !current[report.script.load]:
		case report.script.isReady() && report.script.lines.Current():
			ran, page := report.script.lines.Live(report.Functions), string(report.script.load.loader)
			s.result.Ran, s.result.RanIn[page] = append(s.result.Ran, ran...), append(s.result.RanIn[page], ran...)
		case !report.script.isReady():
			t.scripts.unread = append(t.scripts.unread, report)
		}
	}
	s.result.Ran = sourcemap.Merge(s.result.Ran)
	for page, ran := range s.result.RanIn {
		s.result.RanIn[page] = sourcemap.Merge(ran)
	}
}

func (s *script) isReady() bool {
	select {
	case <-s.ready:
		return true
	default:
		return false
	}
}
