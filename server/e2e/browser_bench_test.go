//go:build bench && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/server/e2e/rig"
)

// browserServer says how to start an MCP server and how to word each call.
type browserServer struct {
	name     string
	argv     []string
	prefix   string
	navigate string
	// snapshot, click and screenshot are tools' names.
	snapshot, click, screenshot string
	// fixed holds the arguments that a tool always gets.
	fixed map[string]map[string]any
	// ref finds the button in a snapshot, and refArgument passes it to click.
	ref, refArgument string
}

// browserSamples holds measurements by server, then by what was measured.
type browserSamples map[string]map[string][]float64

func (s browserSamples) median(server, what string) float64 {
	sorted := slices.Sorted(slices.Values(s[server][what]))
	return sorted[len(sorted)/2]
}

// BenchmarkBrowser times proofmark mcp beside Playwright MCP and
// chrome-devtools-mcp, in turns, on one page and one Chromium. Each metric is
// Proofmark's median over the better peer's.
func BenchmarkBrowser(b *testing.B) {
	const rounds, repeats = 5, 7
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w,
			`<!doctype html><title>Shop</title><link rel=icon href="data:,"><h1>Shop</h1><label>Name <input></label>
			<button onclick="n.textContent='Count '+(++c)">Add one</button><p id=n>Count 0</p>`+
				`<table><tr><th>Item<th>Price<th>Link`)
		for i := range 50 {
			fmt.Fprintf(w, `<tr><td>Item %d<td>%d.00<td><a href="/item/%d">Open %d</a>`, i, 3*i, i, i)
		}
		_, _ = io.WriteString(w, `</table><script>let c=0</script>`)
	}))
	defer site.Close()
	// Whatever a browser sends beyond loopback ends here.
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()

	work, home := b.TempDir(), b.TempDir()
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "PROOFMARK_HOME=" + home, "all_proxy=" + proxy.URL,
		"no_proxy=127.0.0.1",
		"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1",
	}
	if out, err := exec.Command("git", "init", "--quiet", work).CombinedOutput(); err != nil {
		b.Fatalf("git init: %v\n%s", err, out)
	}
	servers := browserServers(b, home)
	samples := browserSamples{}
	for range rounds {
		for _, server := range servers {
			if samples[server.name] == nil {
				samples[server.name] = map[string][]float64{}
			}
			cmd := exec.Command(server.argv[0], server.argv[1:]...)
			cmd.Dir, cmd.Env = work, env
			server.measure(b, cmd, site.URL, repeats, samples[server.name])
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, goal := range []struct {
		what, unit string
		atMost     float64
	}{
		{"cold-start", "ms", 0.6}, {"navigate", "ms", 0.6}, {"click", "ms", 0.6}, {"snapshot", "ms", 1},
		{"screenshot", "ms", 1},
		{"tool-list", "bytes", 0.4}, {"memory", "MB", 0.3},
	} {
		ours, playwright, devtools := samples.median("proofmark", goal.what), samples.median("playwright", goal.what),
			samples.median("devtools", goal.what)
		ratio := ours / min(playwright, devtools)
		b.ReportMetric(ratio, goal.what+"/peer")
		b.Logf("%-10s %-5s proofmark %5.0f  playwright %5.0f  devtools %5.0f  ratio %.2f (goal %.1f)", goal.what,
			goal.unit, ours, playwright, devtools, ratio, goal.atMost)
	}
}

func browserServers(b *testing.B, home string) []browserServer {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		b.Fatalf("%v; run make bench", err)
	}
	flags := []string{
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	for name, settings := range map[string]any{
		"config.json": map[string]any{"browser": map[string]any{"executable": chromium}},
		"playwright.json": map[string]any{
			"browser": map[string]any{
				"browserName":   "chromium",
				"launchOptions": map[string]any{"args": flags, "chromiumSandbox": os.Geteuid() != 0},
			},
		},
	} {
		data, _ := json.Marshal(settings)
		if err := os.WriteFile(filepath.Join(home, name), data, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	peers := filepath.Join(os.Getenv("PROOFMARK_TOOLS"), "peers", "node_modules")
	devtools := []string{peers + "/.bin/chrome-devtools-mcp", "--headless", "--isolated", "--executablePath", chromium,
		"--viewport", "1280x720", "--no-usage-statistics", "--no-performance-crux"}
	for _, flag := range flags {
		devtools = append(devtools, "--chromeArg="+flag)
	}
	page := map[string]any{"pageId": 1}
	return []browserServer{
		{
			name: "proofmark", argv: []string{rig.Binary(b), "mcp"}, prefix: "bdt_",
			navigate: "bdt_navigate", snapshot: "bdt_snapshot", click: "bdt_click", screenshot: "bdt_screenshot",
			ref: `button "Add one" \[(\w+)\]`, refArgument: "target",
		},
		{
			name: "playwright",
			argv: []string{"node", peers + "/@playwright/mcp/cli.js", "--headless", "--isolated", "--executable-path",
				chromium,
				"--config", filepath.Join(home, "playwright.json"), "--viewport-size", "1280x720"},
			navigate: "browser_navigate", snapshot: "browser_snapshot", click: "browser_click",
			screenshot: "browser_take_screenshot",
			fixed: map[string]map[string]any{
				"browser_click": {"element": "Add one"}, "browser_take_screenshot": {"type": "png", "scale": "css"},
			},
			ref: `button "Add one".*?\[ref=(\w+)\]`, refArgument: "target",
		},
		{
			name: "devtools", argv: devtools,
			navigate: "navigate_page", snapshot: "take_snapshot", click: "click", screenshot: "take_screenshot",
			fixed: map[string]map[string]any{
				"navigate_page": {"pageId": 1, "type": "url"}, "take_snapshot": page, "click": page,
				"take_screenshot": page,
			},
			ref: `uid=(\S+) button "Add one"`, refArgument: "uid",
		},
	}
}

func (s browserServer) measure(b *testing.B, cmd *exec.Cmd, url string, repeats int, samples map[string][]float64) {
	since := func(what string, start time.Time) {
		samples[what] = append(samples[what], float64(time.Since(start))/float64(time.Millisecond))
	}
	start := time.Now()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "0"}, nil).Connect(b.Context(),
		&mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		b.Fatalf("%s: %v", s.name, err)
	}
	defer session.Close()
	call := func(what, tool string, given ...string) string {
		arguments := map[string]any{}
		for key, value := range s.fixed[tool] {
			arguments[key] = value
		}
		if given != nil {
			arguments[given[0]] = given[1]
		}
		begun := time.Now()
		result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		since(what, begun)
		if err != nil {
			b.Fatalf("%s: %v", tool, err)
		}
		text := ""
		for _, content := range result.Content {
			if part, ok := content.(*mcp.TextContent); ok {
				text += part.Text
			}
		}
		if result.IsError {
			b.Fatalf("%s: %s", tool, text)
		}
		return text
	}

	list, err := session.ListTools(b.Context(), nil)
	if err != nil {
		b.Fatalf("%s: %v", s.name, err)
	}
	call("", s.navigate, "url", url)
	since("cold-start", start)
	tools, _ := json.Marshal(slices.DeleteFunc(list.Tools, func(tool *mcp.Tool) bool {
		return !strings.HasPrefix(tool.Name, s.prefix)
	}))
	samples["tool-list"] = append(samples["tool-list"], float64(len(tools)))

	for i := range repeats {
		call("navigate", s.navigate, "url", fmt.Sprintf("%s/?%d", url, i))
		ref := regexp.MustCompile(s.ref).FindStringSubmatch(call("snapshot", s.snapshot))
		if ref == nil {
			b.Fatalf("%s: the snapshot has no button", s.name)
		}
		call("click", s.click, s.refArgument, ref[1])
		if !strings.Contains(call("", s.snapshot), "Count 1") {
			b.Fatalf("%s: the click had no effect", s.name)
		}
		call("screenshot", s.screenshot)
	}

	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	var kilobytes float64
	if _, err := fmt.Sscan(resident, &kilobytes); err != nil {
		b.Fatalf("%s: no figure for memory: %v", s.name, err)
	}
	samples["memory"] = append(samples["memory"], kilobytes/1024)
}
