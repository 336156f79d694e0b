//go:build bench && unix

package browser

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
)

// benchSite serves a page with a form and a table, and keeps the browser on loopback.
func benchSite(b *testing.B) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><link rel=icon href="data:,"><input id=name aria-label=Name>
			<button onclick="n.textContent='Count '+(++c)">Add</button><p id=n>Count 0</p>`+
			`<script>let c=0</script><table>`)
		for i := range 50 {
			fmt.Fprintf(w, `<tr><td>Item %[1]d<td>%[1]d.00<td><a href="/%[1]d">Open %[1]d</a>`, i)
		}
	}))
	proxy := httptest.NewServer(http.NotFoundHandler())
	b.Cleanup(site.Close)
	b.Cleanup(proxy.Close)
	b.Setenv("all_proxy", proxy.URL)
	b.Setenv("HOME", b.TempDir())
	return site.URL
}

func mustCall(b *testing.B, d drivers.Driver, tool, args string) {
	if _, err := d.Call(b.Context(), tool, json.RawMessage(args)); err != nil {
		b.Fatal(err)
	}
}

func median(samples []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(samples))[len(samples)/2])
}

// BenchmarkRecording times a whole cycle with and without a recording, in turns. Its calls come
// with no pause, as a replay's do: an agent's pauses hide the pictures.
func BenchmarkRecording(b *testing.B) {
	url := benchSite(b)
	took := map[bool][]time.Duration{}
	for round := range 18 {
		host := drivers.Host{Root: b.TempDir(), Dir: b.TempDir()}
		if round%2 == 1 {
			host.Secret = func(string) bool { return false }
		}
		d, start := Platform().Open(host), time.Now()
		for _, call := range [][2]string{
			{"navigate", `{"url": "` + url + `"}`}, {"snapshot", "{}"}, {"fill", `{"target": "#name", "text": "Ada"}`},
			{"click", `{"target": "button \"Add\""}`}, {"expect", `{"text": "Count 1"}`}, {"screenshot", "{}"},
			{"console", "{}"},
		} {
			mustCall(b, d, "bdt_"+call[0], call[1])
		}
		if err := d.Close(); err != nil {
			b.Fatal(err)
		}
		took[host.Secret != nil] = append(took[host.Secret != nil], time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(took[true])/median(took[false]), "recorded/plain")
}

// BenchmarkReadingATree sets the processor time of reading a page's tree against that of rod's client and types.
func BenchmarkReadingATree(b *testing.B) {
	d := newDriver(drivers.Host{Root: b.TempDir(), Dir: b.TempDir()})
	defer d.Close()
	mustCall(b, d, "bdt_navigate", `{"url": "`+benchSite(b)+`"}`)
	answer, err := d.chrome.currentTab().in(b.Context()).Call(b.Context(), "", "Accessibility.getFullAXTree",
		struct{}{})
	if err != nil {
		b.Fatal(err)
	}
	message := []byte(`{"id":1,"result":` + string(answer) + "}")
	cost := func(read func()) float64 {
		var before, after syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before)
		for range 50 {
			read()
		}
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
		return float64(after.Utime.Nano() - before.Utime.Nano())
	}
	ours := cost(func() { parseTree(resultOf(message), 0) })
	rods := cost(func() {
		var response cdp.Response
		_, _ = json.Unmarshal(message, new(struct{ ID int })), json.Unmarshal(message, &response)
		_ = json.Unmarshal(response.Result, new(proto.AccessibilityGetFullAXTreeResult))
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours/rods, "cpu/rod")
}
