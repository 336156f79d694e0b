//go:build e2e

package probe_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"proofmark/drivers"
	"proofmark/drivers/probe"
)

func TestE2EConnectsToAProcessWithNoDebugger(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := newShop(t, l, l.name)
		// The shell stays as the parent, and a signal meant for Node would end it.
		s.start(append([]string{"sh", "-c", `"$@"; exit`, "sh"}, append(l.plain, s.main)...)...)
		cycle := func(connect any) drivers.Result {
			result := s.call("connect", connect)
			shows(t, result, probe.ShowsConnection)
			s.call("probe", s.at("cart", "total", nil))
			shows(t, s.call("hits", after("/total?n=2", "sum = 14")), probe.ShowsHit)
			return result
		}
		replay := cycle(args{"pid": s.tree.PID()}).Replay
		if want := fmt.Sprintf(`{"name":%q}`, s.main); string(replay) != want {
			t.Errorf("replay is %s, want %s", replay, want)
		}
		cycle(replay)

		s.call("disconnect", nil)
		has(t, s.get("/tapped"), "false")
		s.refused("hits", nil, "not connected")

		s.open(drivers.Host{App: func(context.Context, string) (drivers.App, error) {
			return drivers.App{Name: "shop", URL: s.url, PID: s.tree.PID()}, nil
		}})
		cycle(args{"app": "shop"})
	})
}

func TestE2EConnectsToTheServerUnderALauncher(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := newShop(t, l, l.name)
		launcher := map[string]string{
			"node":   `require("child_process").spawn(process.execPath, ["--inspect-port=0", %q], {stdio: "inherit"})`,
			"python": `import subprocess, sys; subprocess.run([sys.executable, %q])`,
		}[l.name]
		must(t, os.WriteFile(filepath.Join(s.root, "launcher"+l.ext), fmt.Appendf(nil, launcher, s.main), 0o600))
		s.start(append(l.listening(freePort(t)), "launcher"+l.ext)...)
		s.open(drivers.Host{App: func(context.Context, string) (drivers.App, error) {
			return drivers.App{URL: s.url, PID: s.tree.PID()}, nil
		}})
		s.call("connect", args{"app": ""})
		s.call("probe", s.at("cart", "total", nil))
		s.call("hits", after("/total?n=2", "sum = 14"))
	})
}

func TestE2EStartsAProgramThatWaitsForADebugger(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s, port := newShop(t, l, l.name), freePort(t)
		wait := map[string]string{"node": "--inspect-brk=" + strconv.Itoa(port), "python": "--wait-for-client"}[l.name]
		// The shell speaks for the app, which says nothing until it is let go.
		s.start(append([]string{"sh", "-c", `echo http://held; exec "$@"`, "sh"},
			append(l.listening(port), wait, s.main)...)...)
		eventually(t, "the debugger", func() bool {
			sockets, _ := probe.Machine{}.Sockets(context.Background(), s.tree.PID())
			return len(sockets.Listening)+len(sockets.Connected) > 0
		})
		shows(t, s.call("connect", args{"pid": s.tree.PID()}), probe.ShowsConnection)
		s.call("logs", args{"expect": "http://127.0.0.1", "waitMs": 60_000})
	})
}

func TestE2EOldCodeShowsNothing(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		cart := "cart" + l.ext
		s.call("probe", s.at(cart, "total", nil))

		// A file that loads after its last change is current.
		s.edit("late"+l.ext, "hello", "welcome")
		has(t, s.get("/late"), "welcome")
		shows(t, s.call("hits", after("/total?n=1", "")), probe.ShowsHit)

		s.edit(cart, "price * quantity", "price + quantity")
		for _, tool := range []string{"hits", "logs"} {
			result := s.call(tool, after("/total?n=1", ""))
			shows(t, result)
			has(t, result.Text, "old code", cart)
		}
		s.refused("hits", after("/total?n=1", "sum = 7"), "old code")
		s.refused("probe", s.at(cart, "total", nil), "old code")

		s.edit(cart, "price + quantity", "price * quantity")
		shows(t, s.call("hits", after("/total?n=1", "")), probe.ShowsHit)

		changed := map[string]string{"node": "prices.json", "python": s.main}[l.name]
		s.edit(changed, "7", "8")
		late := s.call("connect", args{"port": s.port})
		shows(t, late)
		has(t, late.Text, "old code", changed)

		s.call("disconnect", nil)
		s.open(drivers.Host{Root: t.TempDir()})
		stranger := s.call("connect", args{"port": s.port})
		shows(t, stranger)
		has(t, stranger.Text, "no file of this workspace")
		shows(t, s.call("logs", after("/total?n=1", "")))
		s.refused("connect", args{"name": s.main}, "in this workspace")
	})
}

func TestE2EConnectsAgainRightAfterLeaving(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		for range 15 {
			s.call("disconnect", nil)
			shows(t, s.call("connect", args{"port": s.port}), probe.ShowsConnection)
		}
	})
}

func TestE2ETypeScript(t *testing.T) {
	t.Parallel()
	for _, maps := range []string{"--sourceMap", "--inlineSourceMap --inlineSources", ""} {
		t.Run(maps, func(t *testing.T) {
			s := newShop(t, nodeLanguage(), "typescript")
			build := exec.Command(tool("probes-node/node_modules/.bin/tsc"),
				append([]string{"-p", s.root}, strings.Fields(maps)...)...)
			if output, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			s.main = "dist/app.js"
			s.startListening()
			shows(t, s.call("connect", args{"port": s.port}), probe.ShowsConnection)
			total := s.at("src/cart.ts", "total", nil)
			if maps == "" {
				s.refused("probe", total, "source map")
			} else {
				s.refused("probe", s.at("src/cart.ts", "type", nil), "no code that runs")
				s.call("probe", total)
				has(t, s.call("hits", after("/", "sum = 21")).Text, "at total ("+place(total), "src/app.ts:5",
					"item = { price: 7")
			}

			// Restarted, but not rebuilt.
			s.tree.End()
			s.edit("src/cart.ts", "*", "+")
			s.startListening()
			stale := s.call("connect", args{"port": s.port})
			shows(t, stale)
			has(t, stale.Text, "old code", "src/cart.ts")
		})
	}
}

func TestE2EContainerThroughAStandIn(t *testing.T) {
	standIn, err := filepath.Abs("../../testdata/probe")
	must(t, err)
	t.Setenv("PATH", standIn+string(filepath.ListSeparator)+os.Getenv("PATH"))
	each(t, func(t *testing.T, l language) {
		inside, outside := newShop(t, l, l.name), filepath.Join(t.TempDir(), "workspace")
		must(t, os.CopyFS(outside, os.DirFS(inside.root)))
		inside.startListening()
		s := *inside
		s.root = outside
		s.open(drivers.Host{})
		t.Setenv("INSIDE", inside.root)
		for _, mounted := range []string{outside, ""} {
			t.Setenv("MOUNTED", mounted)
			s.refused("connect", args{"container": "other"}, "No such container")
			shows(t, s.call("connect", args{"container": "shop", "name": s.main}), probe.ShowsConnection)
			total := s.at("cart", "total", nil)
			s.call("probe", total)
			has(t, s.call("hits", after(s.url+"/total?n=2", "sum = 14")).Text, "\n"+place(total))
			s.call("disconnect", nil)
		}

		// An image that was built before the edit is old, however lately it was started.
		s.edit("cart"+l.ext, "*", "+")
		inside.tree.End()
		inside.startListening()
		has(t, s.call("connect", args{"container": "shop", "name": s.main}).Text, "old code")
	})
}

func TestE2EBadConnections(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := newShop(t, l, l.name)
		s.refused("connect", args{"name": s.main}, "no ", s.main)
		s.refused("connect", args{"name": s.main, "pid": os.Getpid()}, "only one of")

		// A port that is no debugger's.
		other := httptest.NewServer(http.NotFoundHandler())
		defer other.Close()
		taken := other.Listener.Addr().(*net.TCPAddr).Port
		s.refused("connect", args{"port": taken}, "answers there")

		// The near end of a connection is a port that this test holds and nothing listens on.
		conn, err := net.Dial("tcp", other.Listener.Addr().String())
		must(t, err)
		defer conn.Close()
		s.refused("connect", args{"port": conn.LocalAddr().(*net.TCPAddr).Port}, "nothing listens",
			"Start the program with")

		if l.name == "node" {
			s.start("node", "--inspect-port="+strconv.Itoa(taken), s.main)
			s.refused("connect", args{"name": s.main}, "is taken", "--inspect-port=0")
		} else {
			bare := filepath.Join(t.TempDir(), "bare")
			must(t, exec.Command(l.plain[0], "-m", "venv", "--without-pip", "--copies", bare).Run())
			s.start(bare+"/bin/python", s.main)
			s.refused("connect", args{"name": s.main}, "has no debugpy", bare+"/bin/python -m pip install debugpy")
		}
		has(t, s.get("/total?n=1"), "7")

		s.startListening()
		s.refused("connect", args{"name": s.main}, "more than one", "Give the pid")
		shows(t, s.call("connect", args{"pid": s.tree.PID()}), probe.ShowsConnection)
	})
}

// victimVariable makes the test program a Proofmark that sets a probe and waits to be killed.
const victimVariable = "PROBE_TEST_VICTIM"

type victim struct {
	Language, Root string
	Connect, Probe json.RawMessage
}

func TestMain(m *testing.M) {
	var v victim
	if json.Unmarshal([]byte(os.Getenv(victimVariable)), &v) != nil {
		os.Exit(m.Run())
	}
	l := map[string]language{"node": nodeLanguage(), "python": pythonLanguage()}[v.Language]
	driver := l.platform.Open(drivers.Host{Root: v.Root})
	_, err := driver.Call(context.Background(), l.platform.Prefix+"connect", v.Connect)
	if err == nil {
		_, err = driver.Call(context.Background(), l.platform.Prefix+"probe", v.Probe)
	}
	fmt.Println(err)
	_, _ = os.Stdin.Read(make([]byte, 1))
}

func (s *shop) victim(arm args) *exec.Cmd {
	connect, _ := json.Marshal(args{"name": s.main})
	probe, _ := json.Marshal(arm)
	orders, _ := json.Marshal(victim{s.name, s.root, connect, probe})
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), victimVariable+"="+string(orders))
	_, err := cmd.StdinPipe()
	must(s.t, err)
	output, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Process.Kill() })
	if outcome, _ := bufio.NewReader(output).ReadString('\n'); outcome != "<nil>\n" {
		s.t.Fatalf("no probe was set: %s", outcome)
	}
	return cmd
}

func TestE2ENextConnectionAfterAKill(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := newShop(t, l, l.name)
		s.startListening()
		cmd := s.victim(s.at("cart", "total", nil))
		must(t, cmd.Process.Kill())
		has(t, fmt.Sprint(cmd.Wait()), "killed")
		if l.name == "python" {
			// debugpy serves one debugger, and must first see that this one has gone.
			eventually(t, "the hooks to leave", func() bool { return s.get("/tapped") == "false" })
		}
		for range 5 {
			s.call("connect", args{"name": s.main})
		}
		s.call("probe", s.at("cart", "total", nil))
		has(t, s.call("hits", after("/total?n=2", "sum = 14")).Text, "1 hit,")
	})
}

func TestE2EAConnectionThatWasTakenOverLeavesThePausesOfTheNewOneAlone(t *testing.T) {
	t.Parallel()
	s := connected(t, nodeLanguage())
	for range 3 {
		s.open(drivers.Host{})
		s.call("connect", args{"port": s.port})
		s.call("probe", s.at("cart", "total", args{"watch": []string{"sum + 1", "sum + 2", "sum + 3"}}))
		has(t, s.call("hits", after("/total?n=2", "sum = 14")).Text, "watch sum + 3 = 17")
	}
}

func TestE2ETargetGoesOnWhenProofmarkIsKilledInAPause(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := newShop(t, l, l.name)
		if l.name == "node" {
			s.start(append(l.plain, s.main)...)
		} else {
			s.startListening()
		}
		// The watch runs while the process is paused. It kills the debugger's
		// program there, and leaves a mark each time that it runs.
		watch := map[string]string{
			"node": `(fs => (fs.appendFileSync("marks", "x"), process.kill(+fs.readFileSync("victim"), ` +
				`9)))(process.mainModule.require("fs"))`,
			"python": `(open("marks", "ab", 0).write(b"x"), __import__("os").kill(int(open("victim").read()), 9))`,
		}[l.name]
		cmd := s.victim(args{"exception": true, "file": "cart" + l.ext, "watch": []string{watch}})
		must(t, os.WriteFile(filepath.Join(s.root, "victim"), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600))
		has(t, s.get("/tapped"), "true")

		s.get("/refuse")
		has(t, fmt.Sprint(cmd.Wait()), "killed")
		must(t, os.Remove(filepath.Join(s.root, "victim")))
		has(t, s.get("/total?n=2"), "14")
		has(t, s.get("/child"), "child ran")
		eventually(t, "the hooks to leave", func() bool { return s.get("/tapped") == "false" })
		s.get("/refuse")
		if marks, _ := os.ReadFile(filepath.Join(s.root, "marks")); string(marks) != "x" {
			t.Errorf("the probe ran %d times, want once", len(marks))
		}
		if l.name == "node" {
			eventually(t, "the inspector to close", func() bool {
				sockets, err := probe.Machine{}.Sockets(context.Background(), s.tree.PID())
				return err == nil && len(sockets.Listening) == 1
			})
			shows(t, s.call("connect", args{"name": s.main}), probe.ShowsConnection)
		}
	})
}
