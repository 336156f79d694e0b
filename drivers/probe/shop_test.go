//go:build e2e || bench

package probe_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/node"
	"proofmark/drivers/process"
	"proofmark/drivers/python"
)

const patience = 90 * time.Second

type args = map[string]any

// language is what differs between the two sample shops.
type language struct {
	name, ext string
	platform  drivers.Platform
	// plain starts a program with no debugger listening; listening, with one on a port.
	plain     []string
	listening func(port int) []string
}

func tool(path string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("PROOFMARK_TOOLS"), filepath.Join(home, ".cache", "proofmark-tools")), path)
}

func nodeLanguage() language {
	// The inspector that a signal opens must not take the default port.
	return language{"node", ".js", node.Platform(), []string{"node", "--inspect-port=0"}, func(port int) []string {
		return []string{"node", fmt.Sprintf("--inspect=%d", port)}
	}}
}

func pythonLanguage() language {
	program := tool("probes-python/bin/python")
	return language{"python", ".py", python.Platform(), []string{program}, func(port int) []string {
		return []string{program, "-Xfrozen_modules=off", "-m", "debugpy", "--listen", strconv.Itoa(port)}
	}}
}

// shop is a sample project with a driver for it.
type shop struct {
	language
	t    testing.TB
	root string
	// main has a name that no other process has.
	main   string
	driver drivers.Driver

	tree *process.Tree
	url  string
	port int
}

func newShop(t testing.TB, l language, sample string) *shop {
	s := &shop{language: l, t: t, root: filepath.Join(t.TempDir(), "my shop"), main: "app" + rand.Text() + l.ext}
	must(t, os.CopyFS(s.root, os.DirFS(filepath.Join("../../testdata/probe", sample))))
	if sample == l.name {
		must(t, os.Rename(filepath.Join(s.root, "app"+l.ext), filepath.Join(s.root, s.main)))
	}
	s.open(drivers.Host{})
	return s
}

func (s *shop) open(host drivers.Host) {
	host.Root, host.Lines = cmp.Or(host.Root, s.root), true
	driver := s.platform.Open(host)
	s.driver = driver
	s.t.Cleanup(func() { must(s.t, driver.Close()) })
}

// connected returns a shop whose debugger listens and is attached.
func connected(t testing.TB, l language) *shop {
	s := newShop(t, l, l.name)
	s.startListening()
	s.call("connect", args{"port": s.port})
	return s
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (s *shop) startListening() {
	s.port = freePort(s.t)
	s.start(append(s.listening(s.port), s.main)...)
}

func (s *shop) start(argv ...string) {
	log, err := os.CreateTemp(s.t.TempDir(), "log")
	must(s.t, err)
	defer log.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.root, log, log
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.t.TempDir(), "NODE_PATH=" + tool("probes-node/node_modules"),
	}
	s.tree, err = process.Start(cmd)
	must(s.t, err)
	s.t.Cleanup(s.tree.End)
	output := func() []byte {
		text, _ := os.ReadFile(log.Name())
		return text
	}
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("the app's output:\n%s", output())
		}
	})
	address := regexp.MustCompile(`(?m)^http://\S+\n`)
	eventually(s.t, "the app's URL", func() bool {
		s.url = strings.TrimSpace(string(address.Find(output())))
		return s.url != ""
	})
}

func (s *shop) try(tool string, a any) (drivers.Result, error) {
	raw, err := json.Marshal(a)
	must(s.t, err)
	result, err := s.driver.Call(context.Background(), s.platform.Prefix+tool, raw)
	s.t.Logf("%s %s\n%.1500s %v %v", tool, raw, result.Text, result.Errors, err)
	return result, err
}

func (s *shop) call(tool string, a any) drivers.Result {
	s.t.Helper()
	result, err := s.try(tool, a)
	must(s.t, err)
	return result
}

// refused checks that a call fails, shows nothing, and says these things.
func (s *shop) refused(tool string, a args, words ...string) drivers.Result {
	s.t.Helper()
	result, err := s.try(tool, a)
	if err == nil {
		s.t.Fatalf("%s %v succeeded, want an error with %q", tool, a, words)
	}
	has(s.t, err.Error(), words...)
	shows(s.t, result)
	return result
}

// at returns a probe's arguments for the line that carries a marker.
func (s *shop) at(file, marker string, more args) args {
	if filepath.Ext(file) == "" {
		file += s.ext
	}
	text, err := os.ReadFile(filepath.Join(s.root, file))
	must(s.t, err)
	before, _, found := strings.Cut(string(text), "@"+marker)
	if !found {
		s.t.Fatalf("%s has no @%s", file, marker)
	}
	a := args{"file": file, "line": strings.Count(before, "\n") + 1}
	for key, value := range more {
		a[key] = value
	}
	return a
}

func place(a args) string { return fmt.Sprintf("%s:%d", a["file"], a["line"]) }

// after returns a reading's arguments: it waits for expect, and without one not at all.
func after(path, expect string) args {
	a := args{"request": args{"url": path}, "waitMs": 0}
	if expect != "" {
		a["expect"], a["waitMs"] = expect, 60_000
	}
	return a
}

func (s *shop) get(path string) string {
	s.t.Helper()
	answer, err := (&http.Client{Timeout: patience}).Get(s.url + path)
	must(s.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must(s.t, err)
	return string(body)
}

func (s *shop) edit(file, from, to string) {
	path := filepath.Join(s.root, file)
	text, err := os.ReadFile(path)
	must(s.t, err)
	has(s.t, string(text), from)
	must(s.t, os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func shows(t testing.TB, result drivers.Result, want ...string) {
	t.Helper()
	if !slices.Equal(result.Shows, want) || len(want) == 0 && (result.Expectation || len(result.Ran) > 0) {
		t.Errorf("shows %q (expectation %v, ran %v), want %q", result.Shows, result.Expectation, result.Ran, want)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
