//go:build unix

package apps

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// TestMain makes the test binary an app when SERVE_AT is set.
func TestMain(m *testing.M) {
	address := os.Getenv("SERVE_AT")
	if address == "" {
		os.Exit(m.Run())
	}
	fmt.Println(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/warming" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})))
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func served(t *testing.T) protocol.App {
	listener := listen(t)
	_ = listener.Close()
	address := listener.Addr().String()
	app := protocol.App{
		Name: "web", Command: os.Args[0], Args: []string{}, Env: map[string]string{"SERVE_AT": address},
		Ready: "http://" + address,
	}
	// A child that a parallel test has just forked holds the socket open until it starts its program.
	if err := portFree(t.Context(), app); err != nil {
		t.Fatal(err)
	}
	return app
}

// pools opens two pools on one workspace, as two processes would.
func pools(t *testing.T) (*Pool, *Pool) {
	ws := workspace.Workspace{Root: t.TempDir(), State: filepath.Join(t.TempDir(), "state")}
	first, second := Open(ws), Open(ws)
	t.Cleanup(first.Close)
	t.Cleanup(second.Close)
	return first, second
}

func on(fingerprint string) Code {
	return Code{
		Fresh:   func(started string) bool { return started == fingerprint },
		Settled: func() string { return fingerprint },
	}
}

func ensure(t *testing.T, p *Pool, app protocol.App, fingerprint string) Running {
	t.Helper()
	running, err := p.Ensure(t.Context(), app, on(fingerprint))
	if err != nil {
		t.Error(err)
	}
	return running
}

func TestAnAppIsSharedUntilItsCodeOrDefinitionChanges(t *testing.T) {
	t.Parallel()
	first, second := pools(t)
	app := served(t)
	var one, same Running
	var both sync.WaitGroup
	both.Go(func() { one = ensure(t, first, app, "a") })
	both.Go(func() { same = ensure(t, second, app, "a") })
	both.Wait()
	if one != same || one.Fingerprint != "a" || first.StoppedByProofmark(one) {
		t.Fatalf("two doors got %+v and %+v", one, same)
	}

	two, three := ensure(t, first, app, "b"), ensure(t, second, app, "c")
	app.Env["MORE"] = "1"
	four := ensure(t, second, app, "c")
	for _, old := range []Running{one, two, three} {
		if process.Alive(old.PID) || !first.StoppedByProofmark(old) {
			t.Errorf("the app of %s still runs", old.Fingerprint)
		}
	}
	if first.Close(); !process.Alive(four.PID) {
		t.Error("the app ended with a pool that did not start it")
	}
	if second.Close(); process.Alive(four.PID) {
		t.Error("the app outlived its starter")
	}
}

func TestAnAppThatCrashedIsStartedAgain(t *testing.T) {
	t.Parallel()
	p, _ := pools(t)
	app := served(t)
	crashed := ensure(t, p, app, "a")
	if victim, err := os.FindProcess(crashed.PID); err != nil || victim.Kill() != nil {
		t.Fatal("cannot end the app")
	}
	p.keepers.Wait()
	if p.StoppedByProofmark(crashed) {
		t.Error("a crash was taken for Proofmark's doing")
	}
	if again := ensure(t, p, app, "a"); again.PID == crashed.PID || !process.Alive(again.PID) {
		t.Errorf("got %+v", again)
	}
}

func TestAnAppThatCannotServeSaysWhy(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		spoil    func(*testing.T, *protocol.App, *Pool)
		says     []string
		obstacle bool
	}{
		"port in use": {func(t *testing.T, app *protocol.App, _ *Pool) {
			app.Ready = "http://" + listen(t).Addr().String()
		},
			[]string{"another program already listens on 127.0.0.1:"}, true},
		"never ready": {func(_ *testing.T, app *protocol.App, p *Pool) {
			app.Ready, p.readyLimit = app.Ready+"/warming", 3*time.Second
			app.Command, app.Args = "sh", []string{"-c", `echo starting up; exec "$0"`, app.Command}

		},
			[]string{"did not answer", "within 3s", "starting up"}, false},
		"exits": {func(_ *testing.T, app *protocol.App, _ *Pool) {
			app.Command, app.Args = "seq 5000; echo no database; exit 3", nil
		},
			[]string{"exited with code 3", "5000\nno database"}, false},
		"no such program": {
			func(_ *testing.T, app *protocol.App, _ *Pool) { app.Command = "no-such-program" },
			[]string{"no-such-program"}, true,
		},
		"not found by shell": {func(_ *testing.T, app *protocol.App, _ *Pool) {
			app.Command, app.Args =
				"no-such-program", nil
		}, []string{"code 127"}, true},
		"no such folder": {
			func(_ *testing.T, app *protocol.App, _ *Pool) { app.Cwd = "gone" }, []string{"gone is not a folder"}, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, _ := pools(t)
			app := served(t)
			tc.spoil(t, &app, p)
			_, err := p.Ensure(t.Context(), app, on("a"))
			if _, obstacle := errors.AsType[drivers.Obstacle](err); err == nil || obstacle != tc.obstacle ||
				len(err.Error()) > 2000 {
				t.Fatalf("obstacle %v: %v", obstacle, err)
			}
			for _, text := range tc.says {
				if !strings.Contains(err.Error(), text) {
					t.Errorf("%q lacks %q", err, text)
				}
			}
			p.readyLimit = ReadyLimit
			ensure(t, p, served(t), "a")
		})
	}
}

func TestAnAppIsKnownByEverySpellingOfItsAddress(t *testing.T) {
	all := []protocol.App{{Name: "web", Ready: "http://localhost:3000/health"}, {Name: "worker"}}
	for text, want := range map[string]int{
		"http://localhost:3000": 1, "http://127.0.0.1:3000/100%": 1, "ws://[::1]:3000/feed": 1, "localhost:3000": 1,
		"HTTP://ada:pw@LOCALHOST:3000?q": 1, "curl -s 'http://0.0.0.0:3000/a' http://localhost:3000/b": 1,
		"http://localhost:30001": 0, "http://example.com:3000": 0, "http://localhost": 0, "/cart": 0, "a:b": 0, "": 0,
	} {
		if got := Mentioned(all, text); len(got) != want {
			t.Errorf("%q names %v", text, got)
		}
	}
}

func TestAnUntrustedProjectsAppsAreWithheld(t *testing.T) {
	if _, err := Named(protocol.Settings{Withheld: []string{"apps"}}, ""); err == nil ||
		!strings.Contains(err.Error(), "proofmark trust") {
		t.Error(err)
	}
}
