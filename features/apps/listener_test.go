//go:build unix

package apps

import (
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatAListenerSaysOfItsCode(t *testing.T) {
	root := filepath.Join(t.TempDir(), "shop")
	for dir, link := range map[string]string{
		"tree": "gitdir: /r/.git/worktrees/tree\n", "module": "gitdir: /r/.git/worktrees/shop/modules/module\n",
	} {
		if os.MkdirAll(filepath.Join(root, dir), 0o700) != nil ||
			os.WriteFile(filepath.Join(root, dir, ".git"), []byte(link), 0o600) != nil {
			t.Fatal("cannot make", dir)
		}
	}
	for _, c := range [][3]string{
		{"ROOT/api", "node server.js", "dated"},
		{"ROOT/module", "go-build/exe/api serve", "dated"},
		{"ROOT/..", "node shop/server.js", "dated"},
		{"/home/ada", "java -jar=ROOT/app.jar", "dated"},
		{"ROOT", "node ROOT/node_modules/.bin/vite", "unknown"},
		{"ROOT", "node ROOT/node_modules/react-scripts/scripts/start.js", "unknown"},
		{"ROOT", "python3 -m http.server 8000", "unknown"},
		{"ROOT", "php8.2 -S localhost:8000", "unknown"},
		{"/home/ada", "ssh -L 3000:localhost:3000 box", "unknown"},
		{"/", "some-daemon", "unknown"},
		{"ROOT-copy", "node server.js", "foreign"},
		{"ROOT/..", "node server.js", "foreign"},
		{"ROOT/tree/web", "node ROOT/node_modules/.bin/vite", "foreign"},
	} {
		expand := strings.NewReplacer("ROOT", root).Replace
		s, got := listener{
			pid: 7, dir: filepath.Clean(expand(c[0])), args: strings.Fields(expand(c[1])),
		}.describe(root), "unknown"
		if s.Foreign != "" {
			got = "foreign"
		} else if s.PID != 0 {
			got = "dated"
		}
		if got != c[2] {
			t.Errorf("%s in %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
	if s := (listener{pid: 7, dir: "/app", args: []string{"node"}, contained: true}).describe(root); s != (Server{}) {
		t.Errorf("a container's process is %+v", s)
	}
}

func TestOnlyAPublicAddressIsFarAway(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1": true, "::ffff:172.17.0.2": true, "100.64.0.1": true, "192.0.2.1": false, "2001:db8::1": false,
	} {
		if nearby(netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want nearby = %v", address, want)
		}
	}
}

// BenchmarkServing is what a page load or backend call pays for a server that is not in apps.
func BenchmarkServing(b *testing.B) {
	server, root := httptest.NewServer(nil), b.TempDir()
	defer server.Close()
	for b.Loop() {
		Serving(b.Context(), root, server.URL)
	}
}
