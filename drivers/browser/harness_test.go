//go:build e2e && unix

package browser

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

type args = map[string]any

// rig is a driver, a workspace, and a site that serves the workspace's public folder.
type rig struct {
	t      *testing.T
	driver *driver
	root   string
	site   *httptest.Server
	mux    *http.ServeMux
	errors []protocol.ObservedError

	mu sync.Mutex
	// outside lists the hosts beyond loopback that the browser tried to reach.
	outside []string
}

func newRig(t *testing.T, adjust ...func(*drivers.Host)) *rig {
	t.Helper()
	r := &rig{t: t, root: t.TempDir(), mux: http.NewServeMux()}
	r.mux.Handle("/", http.FileServer(http.Dir(filepath.Join(r.root, "public"))))
	r.site = httptest.NewServer(r.mux)
	t.Cleanup(r.site.Close)
	// Whatever is not for loopback ends at this proxy.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.outside = append(r.outside, request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("all_proxy", proxy.URL)
	t.Setenv("no_proxy", "")
	t.Setenv("HOME", t.TempDir())
	host := drivers.Host{Root: r.root, Dir: t.TempDir()}
	for _, f := range adjust {
		f(&host)
	}
	r.driver = Platform().Open(host).(*driver)
	r.patient()
	t.Cleanup(func() {
		if err := r.driver.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// patient sets limits that a loaded machine stays within.
func (r *rig) patient() {
	r.driver.limits = limits{
		start: 2 * time.Minute, call: 2 * time.Minute, target: time.Minute, load: time.Minute, settle: 20 * time.Second,
		probe: 15 * time.Second,
	}
}

// run runs a subtest on the same browser.
func (r *rig) run(name string, test func(t *testing.T)) {
	parent := r.t
	defer func() { r.t = parent }()
	parent.Run(name, func(t *testing.T) {
		r.t, r.errors = t, nil
		test(t)
	})
}

func (r *rig) write(name, text string) {
	r.t.Helper()
	file := filepath.Join(r.root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) handle(pattern string, status int, body string) {
	r.mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// open serves a page and goes to it.
func (r *rig) open(html string) drivers.Result {
	r.t.Helper()
	r.write("public/index.html", "<!doctype html><meta charset=utf-8>"+html)
	return r.do("navigate", args{"url": r.site.URL + "/"})
}

func (r *rig) call(tool string, given any) (drivers.Result, error) {
	raw, _ := json.Marshal(given)
	result, err := r.driver.Call(r.t.Context(), "bdt_"+tool, raw)
	r.errors = append(r.errors, result.Errors...)
	r.t.Logf("%s %s\n%s%v", tool, toolset.Clip(string(raw), 200), toolset.Clip(result.Text, 1500),
		map[bool]any{true: "", false: err}[err == nil])
	return result, err
}

func (r *rig) do(tool string, given any) drivers.Result {
	r.t.Helper()
	result, err := r.call(tool, given)
	if err != nil {
		r.t.Fatalf("%s failed: %v", tool, err)
	}
	return result
}

// refuse expects a call to fail, with an error that says want. It does not wait for targets.
func (r *rig) refuse(tool string, given any, want string) drivers.Result {
	r.t.Helper()
	defer func(wait time.Duration) { r.driver.limits.target = wait }(r.driver.limits.target)
	r.driver.limits.target = 0
	result, err := r.call(tool, given)
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("%s %v: got error %v, want %q", tool, given, err, want)
	}
	if result.Shows != nil || result.Expectation {
		r.t.Fatalf("a failed call is evidence: %+v", result)
	}
	return result
}

func (r *rig) sees(text string) { r.t.Helper(); r.do("expect", args{"text": text}) }

func (r *rig) contains(text string, wants ...string) {
	r.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			r.t.Errorf("%q is missing from:\n%s", want, toolset.Clip(text, 3000))
		}
	}
}

// ref returns the ref on the nth line of a snapshot that starts so.
func (r *rig) ref(snapshot, line string, nth int) string {
	r.t.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(line)+` \[(e\d+)\]`).FindAllStringSubmatch(snapshot, -1)
	if len(found) < nth {
		r.t.Fatalf("no %s #%d in:\n%s", line, nth, snapshot)
	}
	return found[nth-1][1]
}

// sighted waits for an error that key names.
func (r *rig) sighted(key string) {
	r.t.Helper()
	r.eventually(func() bool {
		if slices.ContainsFunc(r.errors, func(s protocol.ObservedError) bool { return slices.Contains(s.Keys, key) }) {
			return true
		}
		_, _ = r.call("network", args{"filter": "none"})
		return false
	}, func() string { return fmt.Sprintf("no error has the key %q: %q", key, r.errors) })
}

func (r *rig) eventually(met func() bool, complaint func() string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal(complaint())
		}
	}
}

// installed returns a path under the packages that .ci/tools/browser.sh installs.
func installed(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("PROOFMARK_TOOLS"), "browser", "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run make tools", err)
	}
	return path
}
