//go:build e2e && unix

package browser

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/drivers"
	"proofmark/drivers/sourcemap"
	"proofmark/protocol"
)

func TestE2EEvidence(t *testing.T) {
	var r *rig
	r = newRig(t, func(host *drivers.Host) {
		host.App = func(context.Context, string) (drivers.App, error) {
			return drivers.App{URL: r.site.URL + "/health"}, nil
		}
	})
	looks := func() (shows []string) {
		for _, tool := range []string{"snapshot", "screenshot", "console"} {
			shows = append(shows, r.do(tool, nil).Shows...)
		}
		return shows
	}

	r.run("an honest cycle meets every need", func(t *testing.T) {
		r.refuse("snapshot", nil, "bdt_navigate")
		r.write("public/index.html", "<h1>Shop</h1>")
		shows := append(r.do("navigate", args{"url": "/"}).Shows, looks()...)
		for _, need := range Platform().Needs {
			if !slices.Contains(shows, need.AnyOf[0]) {
				t.Errorf("%s is not among %v", need.How, shows)
			}
		}
		if r.errors != nil {
			t.Errorf("a page with no favicon has errors: %v", r.errors)
		}
	})

	r.run("a page that no server answered shows nothing", func(t *testing.T) {
		for _, url := range []string{
			"about:blank", "data:text/html,<h1>Shop</h1>", "file://" + r.root + "/public/index.html",
		} {
			if shows := append(r.do("navigate", args{"url": url}).Shows, looks()...); shows != nil {
				t.Errorf("%s shows %v", url, shows)
			}
		}
		r.open("<h1>Shop</h1>")
		closed := httptest.NewServer(nil)
		closed.Close()
		r.refuse("navigate", args{"url": closed.URL}, "nothing listens there")
		if shows := looks(); shows != nil {
			t.Errorf("the browser's error page shows %v", shows)
		}
		r.refuse("expect", args{"text": "Shop", "absent": true}, "no page has loaded")
		r.refuse("navigate", args{"url": "javascript:1"}, "give an http(s) URL")
	})

	r.run("a local server may sign its own certificate", func(t *testing.T) {
		secure := httptest.NewTLSServer(r.mux)
		defer secure.Close()
		if shows := r.do("navigate", args{"url": secure.URL}).Shows; shows == nil {
			t.Error("it shows nothing")
		}
	})

	r.run("calls on one load of a page share a subject", func(t *testing.T) {
		first, looked, second := r.open("<p>a").Subject, r.do("snapshot", nil).Subject, r.open("<p>a").Subject
		if first == "" || looked != first || second == first {
			t.Errorf("subjects %q, %q, then %q", first, looked, second)
		}
	})

	r.run("old code is never shown", func(*testing.T) {
		r.mux.HandleFunc("/kept.js", func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			http.ServeFile(w, request, r.root+"/kept.js")
		})
		r.write("public/worker.js",
			`onactivate = () => clients.claim(); onfetch = e => e.respondWith(new Response('from the worker'))`)
		r.write("kept.js", "document.write('version one')")
		r.open(`<script src=kept.js></script>`)
		r.do("evaluate", args{
			"expression": "await navigator.serviceWorker.register('worker.js'); await navigator.serviceWorker.ready; 1",
		})
		for _, url := range []string{"/", "/#route"} {
			r.write("kept.js", fmt.Sprintf("document.write('edited for %s.')", url))
			r.do("navigate", args{"url": url})
			r.sees("edited for " + url + ".")
		}
	})

	r.run("errors are reported once, whenever they come", func(t *testing.T) {
		r.handle("/api/cart", 500, "no stock")
		r.handle("/broken", 503, "")
		release := make(chan struct{})
		r.mux.HandleFunc("/later", func(http.ResponseWriter, *http.Request) { <-release })
		r.write("public/job.js", "console.error('the worker gave up')")
		r.open(
			`<button onclick="fetch('/api/cart?id=1', {method: 'POST', body: 'tea'})` +
				`.then(r => r.text()).then(t => this.append(t))">Buy</button>
			<script>console.log('%cready %s', 'color:red', 'now', {n: 1}); ` +
				`console.error('Failed to load prices: offline'); ` +
				`Promise.reject(new Error('nobody caught this')); new Worker('job.js')</script>
			<script>null.total</script>`)
		for _, key := range []string{"Failed to load prices", "nobody caught this", "TypeError", "the worker gave up"} {
			r.sighted(key)
		}
		want := []protocol.ObservedError{
			{Text: "POST " + r.site.URL + "/api/cart failed: 500", Keys: []string{"500", "/api/cart"}},
		}
		if diff := cmp.Diff(want, r.do("click", args{"target": "button"}).Errors); diff != "" {
			t.Error(diff)
		}
		r.sees("no stock")
		console := r.do("console", nil)
		r.contains(console.Text, "Console: 5 errors, 1 other message", "log: ready now {n: 1}", "Uncaught TypeError")
		if console.Errors != nil {
			t.Errorf("reported again: %v", console.Errors)
		}
		var number int
		if _, err := fmt.Sscanf(r.do("network", args{"filter": " 500 "}).Text, "1 request\n%d POST",
			&number); err != nil {
			t.Fatal(err)
		}
		r.contains(r.do("network", args{"request": number}).Text, "Sent:\ntea", "no stock")

		r.do("evaluate", args{
			"expression": "const i = new Image; i.onerror = () => { throw 'between two calls' }; i.src = '/later'",
		})
		close(release)
		r.sighted("between two calls")
		r.refuse("navigate", args{"url": "/broken"}, "an error and no page")
		r.sighted("503")
	})

	r.run("a flood of errors stays bounded", func(t *testing.T) {
		loaded := r.open(`<script>for (let i = 0; i < 1200; i++) console.error('row ' + i + ' is bad')</script>`)
		if len(loaded.Errors) != maxSightings+1 || len(loaded.Text) > 1000 {
			t.Errorf("%d errors, and a reply of %d bytes", len(loaded.Errors), len(loaded.Text))
		}
		r.contains(r.do("console", nil).Text, "1000 errors", "200 older ones dropped")
	})

	r.run("secrets are marked", func(t *testing.T) {
		r.open(`<input id=a type=password><input id=b aria-label="API token"><input id=c aria-label=City>`)
		known := map[string]string{}
		check := func(result drivers.Result, want map[string]string) {
			t.Helper()
			maps.Copy(known, want)
			if diff := cmp.Diff(known, result.Secrets); diff != "" {
				t.Error(diff)
			}
		}
		check(r.do("fill", args{"target": "#a", "text": "made-up-1"}), map[string]string{"password": "made-up-1"})
		check(r.do("fill", args{"target": "#b", "text": "made-up-2"}), map[string]string{"token": "made-up-2"})
		check(r.do("fill", args{"target": "#c", "text": "Oslo"}), nil)
		check(r.do("snapshot", nil), nil)
		if replay := r.refuse("fill", args{"target": "#typo", "text": "made-up-3"},
			"nothing matches").Replay; replay == nil || bytes.Contains(replay, []byte("made-up-3")) {
			t.Errorf("a failed fill would be recorded as %s", replay)
		}
		url := strings.Replace(r.site.URL, "//", "//ada:made-up-4@", 1) + "/?page=2&access_token=made-up-5"
		check(r.do("navigate", args{"url": url}),
			map[string]string{"password_2": "made-up-4", "access_token": "made-up-5"})
	})

	r.run("replies stay small on a huge page", func(t *testing.T) {
		r.open(`<button onclick="this.append('ed')">Sort</button><table>` + strings.Repeat("<tr><td>Row", 10_000) +
			"</table>")
		snapshot := r.do("snapshot", nil).Text
		if rows := strings.Count(snapshot, "Row"); rows < 10_000 {
			t.Errorf("the snapshot has %d rows", rows)
		}
		for _, reply := range []string{
			r.do("click", args{"target": r.ref(snapshot, `button "Sort"`, 1)}).Text,
			r.do("expect", args{"text": "Sorted"}).Text,
		} {
			if len(reply) > 1000 {
				t.Errorf("a reply of %d bytes", len(reply))
			}
		}
	})

	r.run("a tall page is scaled, and saved whole", func(t *testing.T) {
		r.open(`<body style="margin:0"><div style="height:29900px"></div><div id=end ` +
			`style="height:100px;width:200px;background:#f00"></div>`)
		shot := r.do("screenshot", args{"fullPage": true})
		saved, err := os.ReadFile(shot.Image.Path)
		if err != nil {
			t.Fatal(err)
		}
		for height, data := range map[int][]byte{
			30_000: saved, maxImageSide: shot.Image.Data, 100: r.do("screenshot", args{"target": "#end"}).Image.Data,
		} {
			picture, _, err := image.Decode(bytes.NewReader(data))
			if err != nil {
				t.Fatal(err)
			}
			if red, green, _, _ := picture.At(2, height-2).RGBA(); picture.Bounds().Dy() != height || red < 2*green {
				t.Errorf("want a height of %d and a red end, got %v and %v", height, picture.Bounds(),
					picture.At(2, height-2))
			}
		}
		if len(shot.Text) > 1000 || !strings.Contains(shot.Text, shot.Image.Path) {
			t.Errorf("the reply is %q", shot.Text)
		}
	})
}

func TestE2ELines(t *testing.T) {
	r := newRig(t, func(host *drivers.Host) { host.Lines = true })
	const cart = `// Totals. 😀
export function tested(n: number) {
  if (n > 9) {
    return 'many'
  }
  return 'few'
}

export function untested(n: number) {
  return n * 2
}
`
	const plain = "function leave() {\n  location = 'next.html'\n}\nfunction never() {\n  return 1\n}\ndebugger\n"
	r.write("web/src/cart.ts", cart)
	r.write("web/src/main.ts",
		"import { tested, untested } from './cart'\nObject.assign(window, { tested, untested })\n")
	r.write("public/plain.js", plain)
	r.write("public/next.html", "<p>Next</p>")
	build := exec.Command(installed(t, ".bin/esbuild"), "web/src/main.ts", "--bundle", "--minify", "--sourcemap",
		"--outfile=public/bundle.js")
	build.Dir = r.root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const page = `<script src=bundle.js></script><script src=plain.js></script><button id=a ` +
		`onclick="this.append(tested(1))">A</button><button id=b onclick="leave()">B</button>`
	check := func(want []protocol.FileCoverage, results ...drivers.Result) {
		r.t.Helper()
		var ran []protocol.FileCoverage
		for _, result := range results {
			ran = append(ran, result.Ran...)
		}
		ran = slices.DeleteFunc(sourcemap.Merge(ran), func(file protocol.FileCoverage) bool {
			return file.Path == "web/src/main.ts"
		})
		if diff := cmp.Diff(want, append([]protocol.FileCoverage{}, ran...)); diff != "" {
			r.t.Error(diff)
		}
	}

	served := func(path string) protocol.FileCoverage {
		return protocol.FileCoverage{Path: path, Partial: true, Opened: true}
	}

	r.run("lines that ran are told from those that did not", func(*testing.T) {
		check([]protocol.FileCoverage{
			served("public/index.html"), served("public/next.html"),
			{Path: "public/plain.js", Hit: []int{1, 2, 7}, Missed: []int{4, 5}},
			{Path: "web/src/cart.ts", Hit: []int{2, 3, 6}, Missed: []int{4, 9, 10}},
		}, r.open(page), r.do("click", args{"target": "#a"}), r.do("expect", args{"text": "few"}),
			r.do("click", args{"target": "#b"}), r.do("console", nil))
	})
	r.run("a script in the page is followed too", func(*testing.T) {
		check([]protocol.FileCoverage{{Path: "public/index.html", Hit: []int{3, 4}, Missed: []int{6, 7}}},
			r.open("<button onclick=used()>A</button>\r\n<script>\r\nfunction used() {\r\n  return 1\r\n}\r\n"+
				"function never() {\r\n  return 2\r\n}\r\n</script>"),
			r.do("click", args{"target": "button"}), r.do("console", nil))
	})
	r.run("a page that was loaded before an edit is not credited", func(*testing.T) {
		r.open(page)
		r.do("console", nil)
		r.do("click", args{"target": "#a"})
		r.write("public/plain.js", "\n"+plain)
		check([]protocol.FileCoverage{}, r.do("console", nil))
	})
	r.run("a source that was edited after the build is not credited", func(*testing.T) {
		r.write("web/src/cart.ts", strings.Replace(cart, "few", "some", 1))
		check([]protocol.FileCoverage{
			served("public/index.html"), {Path: "public/plain.js", Hit: []int{8}, Missed: []int{2, 3, 5, 6}},
		},
			r.open(page), r.do("click", args{"target": "#a"}), r.do("console", nil))
	})
}
