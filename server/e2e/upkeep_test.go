package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// tap is a collector that keeps every byte and header that it acknowledges.
type tap struct {
	url  string
	mu   sync.Mutex
	down bool
	seen strings.Builder
}

func newTap(t *testing.T) *tap {
	c := new(tap)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.down {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		fmt.Fprint(&c.seen, r.Header)
		_, _ = io.Copy(&c.seen, r.Body)
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *tap) setDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
}

func (c *tap) wire() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen.String()
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// stateFiles finds files in the workspaces' state folders.
func stateFiles(p *rig.Project, pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(p.Home, "proofmark", "state", "workspaces", "*", pattern))
	return files
}

// awaitUpkeep waits for a detached upkeep to write a file and then to end.
func awaitUpkeep(t *testing.T, p *rig.Project, file string) {
	t.Helper()
	waitUntil(t, "upkeep writes "+file, func() bool { return len(stateFiles(p, file)) > 0 })
	for _, path := range stateFiles(p, "locks/upkeep-*") {
		if lock := flock.New(path); lock.Lock() != nil || lock.Close() != nil {
			t.Fatal("cannot lock " + path)
		}
	}
}

// ageState makes all of the state look as if it was written some days ago.
func ageState(t *testing.T, p *rig.Project, days int) {
	t.Helper()
	err := filepath.WalkDir(filepath.Join(p.Home, "proofmark", "state"),
		func(path string, _ fs.DirEntry, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -days))
		})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStopExportsTheTurnAndNothingPrivate(t *testing.T) {
	p, c := tapShop(t, "auto"), newTap(t)
	p.Sh("proofmark trust && proofmark config set --global collector.endpoint " + c.url)
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_HEADERS=x-key=mine")
	p.Prompt("s", "MARKER in a prompt")
	p.Edit("s", "MARKER.sh", "echo MARKER\n")
	p.Edit("s", "lib.sh", "broken MARKER\n")
	shell := map[string]any{
		"tool_name": "Bash", "tool_use_id": "b", "tool_input": map[string]any{"command": "sh check.sh | grep MARKER"},
		"tool_response": map[string]any{"stdout": "MARKER"},
	}
	p.Hook("s", "PreToolUse", shell)
	p.Hook("s", "PostToolUse", shell)
	mustHold(t, p.Stop("s", "MARKER: all tests pass").Reason, "lib works")
	p.Edit("s", "lib.sh", "price=MARKER\n")
	p.Stop("s", "MARKER: all tests pass")
	awaitUpkeep(t, p, "export.json")
	mustHold(t, c.wire(), "X-Key:[mine]", "execute_tool Bash", "run custom:suite", "send_back", "verified")
	for _, private := range []string{"MARKER", "lib.sh", "check.sh", "lib works", p.Dir} {
		if strings.Contains(c.wire(), private) {
			t.Errorf("%q left the machine", private)
		}
	}
	mustHold(t, p.Run("stats", "--here").Stdout, "1 turn, of which 1 ended Verified",
		"claude  ████████████████████████  100%", "shop custom:suite")
}

func TestAProjectsEndpointNeedsTrustAndGetsNoHeaders(t *testing.T) {
	p, c := rig.Copy(t, "testdata", "demo"), newTap(t)
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_HEADERS=x-key=mine")
	p.Write(".proofmark/config.json", `{"collector": {"endpoint": "`+c.url+`"}}`)
	mustHold(t, p.Sh("proofmark verify build; proofmark upkeep"), "Export is off")
	mustHold(t, p.Sh("proofmark trust && proofmark verification mode off && proofmark upkeep"), "Export is off")
	mustHold(t, p.Sh("proofmark verification mode monitor && proofmark upkeep"), "Sent 1 span to")
	if strings.Contains(c.wire(), "mine") {
		t.Error("the user's header went to the project's endpoint")
	}
}

func TestAVanishedWorkspaceGoesOnlyOnceItIsOldAndExported(t *testing.T) {
	p, c := tapShop(t, "assist"), newTap(t)
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.url)
	c.setDown(true)
	p.Sh("proofmark trust && git worktree add -q ../gone && git worktree add -q ../idle && proofmark -C ../idle status")
	mustHold(t, p.Sh("cd ../gone && proofmark verify && ! proofmark upkeep && ! proofmark doctor"), "answered 500",
		"nothing is lost")
	p.Sh("git worktree remove ../gone")
	workspaces := func(days, want int) {
		t.Helper()
		ageState(t, p, days)
		if got := p.Run("upkeep"); len(stateFiles(p, "root")) != want {
			t.Fatalf("after %d days, want %d workspaces: %+v", days, want, got)
		}
	}
	workspaces(100, 3)
	c.setDown(false)
	workspaces(80, 3)
	mustHold(t, c.wire(), "run custom:suite")
	workspaces(100, 2)
}

func TestAStopPrunesWhatIsOldAndBadgesHold(t *testing.T) {
	p := tapShop(t, "auto")
	p.Sh("proofmark trust")
	for _, price := range []string{"2", "3"} {
		p.Prompt("s", "raise the price")
		p.Edit("s", "lib.sh", "price="+price+"\n")
		p.Stop("s", "")
	}
	p.Sh("echo passing-thought >lib.sh && proofmark status && echo price=4 >lib.sh")
	p.Prompt("open", "change it")
	p.Edit("open", "lib.sh", "price=5\n")
	if len(stateFiles(p, "locks/upkeep-*")) > 0 {
		t.Fatal("upkeep ran with nothing due")
	}
	object := func(text string) []string {
		id := strings.TrimSpace(p.Sh("echo " + text + " | git hash-object --stdin"))
		return stateFiles(p, "objects/"+id[:2]+"/"+id[2:])
	}
	if len(object("passing-thought")) != 1 {
		t.Fatal("the snapshot stored no blob")
	}
	ageState(t, p, 40)
	p.Prompt("other", "a question")
	p.Stop("other", "")
	awaitUpkeep(t, p, "pruned")

	if len(object("passing-thought")) != 0 || len(object("price=2")) != 1 || len(object("price=4")) != 1 ||
		len(stateFiles(p, "output/*.log")) != 1 {
		t.Errorf("left %v and %v", stateFiles(p, "objects/*/*"), stateFiles(p, "output/*"))
	}
	p.Stop("open", "")
	for _, turn := range p.Status().Turns {
		if turn.Session != "other" && turn.Badge != protocol.Verified {
			t.Errorf("%+v", turn)
		}
	}
}
