//go:build e2e && unix

package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
)

func TestE2EFaults(t *testing.T) {
	r := newRig(t)
	works := func() {
		r.t.Helper()
		r.patient()
		r.open("<p>Working</p>")
		r.sees("Working")
	}
	works()
	r.mux.HandleFunc("/endless", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, "<p>and so on")
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	})
	asked := make(chan struct{}, 9)
	r.mux.HandleFunc("/silent", func(_ http.ResponseWriter, request *http.Request) {
		asked <- struct{}{}
		<-request.Context().Done()
	})

	r.run("a call that is cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-asked; cancel() }()
		if _, err := r.driver.Call(ctx, "bdt_navigate",
			json.RawMessage(`{"url":"`+r.site.URL+`/silent"}`)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		works()
	})
	for _, path := range []string{"endless", "silent"} {
		r.run("a response that is "+path, func(*testing.T) {
			r.driver.limits.call = 3 * time.Second
			r.refuse("navigate", args{"url": r.site.URL + "/" + path}, "still loading after 3s")
			works()
		})
	}
	r.run("an image and a fetch that never end", func(*testing.T) {
		r.driver.limits.load, r.driver.limits.settle = time.Second, time.Second
		r.contains(r.open(`<img src=/silent><script>fetch('/endless')</script>`).Text, "Loaded", "still loading")
		works()
	})
	r.run("a click that hangs the page", func(*testing.T) {
		r.open(`<button onclick="for(;;);">Spin</button>`)
		r.driver.limits.call, r.driver.limits.probe = 4*time.Second, 2*time.Second
		r.refuse("click", args{"target": "button"}, "the page hung for 4s")
		r.sighted("hung")
		works()
	})
	r.run("a page that hangs between calls", func(*testing.T) {
		r.open("<p>Calm</p>")
		r.driver.chrome.currentTab().post(proto.RuntimeEvaluate{Expression: "for(;;);"})
		r.driver.limits.probe = time.Second
		r.do("navigate", args{"url": r.site.URL})
		r.sighted("hung")
		works()
	})
	r.run("a page that crashes", func(*testing.T) {
		r.driver.chrome.currentTab().post(proto.PageCrash{})
		r.sighted("crash")
		r.refuse("snapshot", nil, "bdt_navigate")
		works()
	})
	r.run("a browser that dies", func(t *testing.T) {
		first := r.driver.chrome.running
		if err := syscall.Kill(first.tree.PID(), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		r.refuse("snapshot", nil, "the browser crashed")
		r.sighted("crash")
		works()
		if _, err := os.Stat(first.profile); err == nil {
			t.Errorf("%s is left", first.profile)
		}
	})
}

func TestE2EAProgramThatIsNoBrowser(t *testing.T) {
	r := newRig(t, func(host *drivers.Host) { host.Options = map[string]string{"executable": "./broken"} })
	r.refuse("navigate", args{"url": r.site.URL}, "names no program")
	if err := os.WriteFile(r.root+"/broken", []byte("#!/bin/sh\necho libnss3.so is missing >&2\nexit 1\n"),
		0o755); err != nil {
		t.Fatal(err)
	}
	if result := r.refuse("navigate", args{"url": r.site.URL}, "libnss3.so is missing"); len(result.Errors) > 0 {
		t.Errorf("it counts against the page: %v", result.Errors)
	}
}

// users returns the command lines of the processes that use a profile.
func users(t *testing.T, profile string) (lines []string) {
	all, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(all)) {
		if strings.Contains(line, profile) {
			lines = append(lines, line)
		}
	}
	return lines
}

// The test runs itself as a second owner of a browser.
func TestE2EEachOwnerHasABrowserThatEndsWithIt(t *testing.T) {
	const variable = "BROWSER_TEST_PAGE"
	if url := os.Getenv(variable); url != "" {
		d := newDriver(drivers.Host{})
		d.limits.start, d.limits.call = 2*time.Minute, 2*time.Minute
		if _, err := d.Call(t.Context(), "bdt_navigate", json.RawMessage(`{"url":"`+url+`"}`)); err != nil {
			t.Fatal(err)
		}
		fmt.Println(d.chrome.running.profile)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	r := newRig(t)
	r.open(`<script>localStorage.visits = +(localStorage.visits ?? 0) + 1; ` +
		`document.write('visit ' + localStorage.visits)</script>`)
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), variable+"="+r.site.URL)
	_, errIn := owner.StdinPipe()
	out, errOut := owner.StdoutPipe()
	if err := errors.Join(errIn, errOut, owner.Start()); err != nil {
		t.Fatal(err)
	}
	theirs, _ := bufio.NewReader(out).ReadString('\n')
	theirs, ours := strings.TrimSpace(theirs), r.driver.chrome.running.profile
	if !strings.Contains(theirs, profilePrefix) || users(t, theirs) == nil {
		t.Fatalf("the second browser is not running: %q", theirs)
	}
	defer os.RemoveAll(theirs)
	_ = owner.Process.Kill()
	_ = owner.Wait()
	r.eventually(func() bool { return users(t, theirs) == nil }, func() string { return fmt.Sprint(users(t, theirs)) })

	r.do("navigate", args{"url": r.site.URL})
	r.sees("visit 2")
	if err := r.driver.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(ours); err == nil || users(t, ours) != nil {
		t.Errorf("after Close: profile %v, processes %v", err, users(t, ours))
	}
}
