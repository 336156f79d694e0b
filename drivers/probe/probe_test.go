package probe

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/drivers"
)

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheProbeToolRunsCode(t *testing.T) {
	var names []string
	for _, tool := range Platform(Runtime{Prefix: "pdt_", Threads: true}).Tools() {
		names = append(names, fmt.Sprint(tool.Name, " ", tool.RunsCode))
	}
	equal(t, names, []string{
		"pdt_connect false", "pdt_probe true", "pdt_hits false", "pdt_logs false", "pdt_http false",
		"pdt_threads false", "pdt_disconnect false",
	})
}

func TestOldCode(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "a.js")
	write(t, path, "one")
	earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	old := func(l loadedVersions, f Loaded) bool { return len(l.outdated(root, []Loaded{f})) > 0 }
	for name, c := range map[string]struct {
		file Loaded
		old  bool
	}{
		"loaded after its change":  {Loaded{File: "a.js", At: later}, false},
		"loaded before its change": {Loaded{File: "a.js", At: earlier}, true},
		"touched, but the same":    {Loaded{File: "a.js", At: earlier, Digest: Digest(path)}, false},
		"a copy that differs":      {Loaded{File: "a.js", Digest: "other"}, true},
		"nothing known":            {Loaded{File: "a.js"}, true},
		"deleted":                  {Loaded{File: "b.js", At: later}, true},
	} {
		if old(loadedVersions{}, c.file) != c.old {
			t.Errorf("%s: want old = %v", name, c.old)
		}
	}

	l, f := loadedVersions{}, Loaded{File: "a.js", At: later}
	var seen []bool
	for _, text := range []string{"one", "two", "one"} {
		write(t, path, text)
		seen = append(seen, old(l, f))
	}
	equal(t, seen, []bool{false, true, false})
}

func TestStoreIsBounded(t *testing.T) {
	s := NewStore()
	p, _ := s.register(Probe{MaxHits: 3})
	var spentAt []int
	for i := range 3 * keptLines {
		if s.Add(Event{Hit: &Hit{Probe: p.ID}}) != 0 {
			spentAt = append(spentAt, i)
		}
		s.Add(Event{Log: &Line{Level: "error", Text: fmt.Sprint(i, strings.Repeat("x", 2*longestLine))}})
		s.Add(Event{HTTP: &Exchange{Status: 200}})
	}
	equal(t, spentAt, []int{2})
	equal(t, []int{
		len(s.hits.items), len(s.lines.items), s.lines.dropped, len(s.lines.items[0].Text), len(s.exchanges.items),
		len(s.errors),
	},
		[]int{3, keptLines, 2 * keptLines, longestLine, keptExchanges, keptErrors})

	for range mostProbes - 1 {
		if _, err := s.register(Probe{}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.register(Probe{}); err == nil {
		t.Error("one probe too many was accepted")
	}
}

func TestBadProbesAreRefused(t *testing.T) {
	paths := NewPaths(t.TempDir())
	write(t, paths.OnDisk("a.js"), "one\ntwo\n")
	write(t, paths.OnDisk("big.js"), "")
	if err := os.Truncate(paths.OnDisk("big.js"), largestFile+1); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string]probeArgs{
		"give file and line":     {File: "a.js"},
		"has only 2 lines":       {File: "a.js", Line: 3},
		"takes no line":          {Exception: true, Line: 1},
		"outside the workspace":  {File: "../a.js", Line: 1},
		"is a dependency":        {File: "node_modules/x/a.js", Line: 1},
		"is over 16 MiB":         {File: "big.js", Line: 1},
		"maxHits is from":        {Exception: true, MaxHits: mostHits + 1},
		"at most 16 expressions": {Exception: true, Log: strings.Repeat("{a}", mostWatches+1)},
		"at most 2000 bytes":     {Exception: true, Condition: strings.Repeat("a", longestExpression+1)},
	} {
		if _, err := args.probe(paths); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOversizedReadingsAreRefused(t *testing.T) {
	d := &driver{masker: newMasker(), session: &session{store: NewStore()}}
	long := int(longestWait.Milliseconds()) + 1
	for want, args := range map[string]readArgs{
		"waitMs is at most": {WaitMs: &long},
		"at most 1 MiB":     {Request: &request{URL: "/", Body: strings.Repeat("x", largestBody+1)}},
	} {
		if _, err := d.logs(context.Background(), args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// address only works out a URL; nothing is sent here.
func TestRequestsStayOnTheMachine(t *testing.T) {
	s := &session{app: drivers.App{URL: "http://localhost:3000/health"}}
	for given, want := range map[string]string{
		"/cart?n=1":               "http://localhost:3000/cart?n=1 true",
		"http://127.0.0.1:3000/a": "http://127.0.0.1:3000/a true",
		"http://[::1]:4000/a":     "http://[::1]:4000/a false",
		"http://shop.invalid/":    "refused",
		"//shop.invalid/":         "refused",
		"http://me:pw@localhost/": "refused",
		"cart":                    "refused",
	} {
		got := "refused"
		if address, own, err := s.address(context.Background(), given, Runtime{}); err == nil {
			got = fmt.Sprint(address, " ", own)
		}
		equal(t, got, want)
	}
}

func TestExpectedNumbersAreWhole(t *testing.T) {
	for text, want := range map[string]bool{
		"sum = 21": true, "sum = 21.": true, "sum = 210": false, "sum = 21.5": false, "sum = 210, sum = 21\n": true,
	} {
		if holds(text, "sum = 21") != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
	equal(t, []bool{holds("121", "21"), holds("", ""), holds("refused", "fuse")}, []bool{false, true, true})
}

func TestSecretsAreMasked(t *testing.T) {
	shapes := []string{
		`{ user: { password: '%s' } }`, `{'api_key': "%s", 'n': 1}`, `{\"accessToken\":\"%s\"}`, `GET /a?token=%s&n=1`,
		`{ secret: '%s`,
		`[ 'Host', 'a', 'Cookie', 'a=1; b=%s' ]`, `Authorization: Token %s`, `sent Bearer %s`,
		`postgres://shop:%s@db/x`,
		`{ 'set-cookie': [ 'a=%s' ] }`, `User(password=b'%s')`, `Map { 'token' => '%s' }`, "pass\x1b[1mword=%s",
	}
	m := newMasker()
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Q[A-Za-z0-9._-]{9,30}`).Draw(t, "secret")
		if got := m.mask(fmt.Sprintf(rapid.SampledFrom(shapes).Draw(t, "shape"), secret)); strings.Contains(got,
			secret) || !strings.Contains(got, masked) {
			t.Fatal(got)
		}
	})
	for _, text := range []string{"tokenCount: 3, passed: 4", "{ token: null }", "author = 'Ada'"} {
		equal(t, m.mask(text), text)
	}
	equal(t, m.value(Variable{`request.headers["cookie"]`, "'a=1'"}), masked)
}

func TestFindingTheProcess(t *testing.T) {
	root := t.TempDir()
	all := []Process{
		{PID: 10, Parent: 1, Program: "sh", Args: []string{"sh", "-c", "npm start server.js"}, Dir: root},
		{PID: 11, Parent: 10, Program: "node", Args: []string{"nodemon", "server.js"}, Dir: root},
		{PID: 12, Parent: 11, Program: "node", Args: []string{"node", "-r", "./env.js", "src/server.js"}, Dir: root},
		{PID: 20, Parent: 1, Program: "node", Args: []string{"node", "server.js"}, Dir: t.TempDir()},
	}
	find := func(args connectArgs, app int) (pids []int) {
		found, _ := candidates(all, func(p Process) bool { return p.Program == "node" }, args, app, root)
		for _, p := range innermost(all, found) {
			pids = append(pids, p.PID)
		}
		return pids
	}
	equal(t, find(connectArgs{Name: "server.js"}, 0), []int{12})
	equal(t, find(connectArgs{PID: 10}, 0), []int{12})
	equal(t, find(connectArgs{PID: 11}, 0), []int{11})
	equal(t, find(connectArgs{App: new("")}, 10), []int{12})
	equal(t, find(connectArgs{App: new("")}, 0), []int(nil))
	equal(t, find(connectArgs{Container: "shop"}, 0), []int{12, 20})
	equal(t, all[2].script(), "server.js")
	equal(t, Process{Args: strings.Fields("python -m debugpy --listen 1 -m uvicorn shop:app")}.script(), "-m uvicorn")
}

// These samples follow the programs' manuals; they were not captured.
func TestOtherSystemsTables(t *testing.T) {
	want := Sockets{Listening: []int{3000}, Connected: []Connection{{50000, 5432}}}
	equal(t, parseLsof("p7\nf20\nn*:3000\nf21\nn[::1]:50000->[::1]:5432\n"), want)
	equal(t,
		parseNetstat("  TCP  0.0.0.0:3000  0.0.0.0:0  ABHÖREN  7\r\n  TCP  [::]:80  [::]:0  LISTENING  8\r\n"+
			"  TCP  127.0.0.1:50000  127.0.0.1:5432  ESTABLISHED  7\r\n", "7"), want)
	const program = `C:\Program Files\node.exe`
	equal(t, parsePS(`7 1 "`+program+`" a.js`+"\r\n4 0 \r\n"),
		[]Process{{PID: 7, Parent: 1, Program: program, Args: []string{program, "a.js"}}})
}

func FuzzTargetText(f *testing.F) {
	f.Add("l 7/exe -> /bin/node\n==> 7/stat <==\n7 (a) b) S 1\n==> 7/cmdline <==\nnode\x00a.js\x00")
	f.Add("sold {n} for {f({a: 1})} {} { token: 'abc")
	m := newMasker()
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range slices.Concat(parseProc(text), parsePS(text)) {
			p.script()
		}
		parseProcSockets(text)
		parseLsof(text)
		parseNetstat(text, "7")
		if shown := m.mask(text); strings.ContainsAny(shown, "\x1b\r\x00") {
			t.Errorf("%q holds a control code", shown)
		}
		texts, expressions := splitMessage(text)
		joined := texts[0]
		for i, expression := range expressions {
			joined += "{" + expression + "}" + texts[i+1]
		}
		equal(t, joined, text)
	})
}
