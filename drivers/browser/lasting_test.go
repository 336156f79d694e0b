//go:build e2e && unix

package browser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"proofmark/drivers"
)

func savedTarget(result drivers.Result) string {
	var saved struct{ Target string }
	_ = json.Unmarshal(result.Replay, &saved)
	return saved.Target
}

func TestE2ETargetsLastAndRepliesSaveRoundTrips(t *testing.T) {
	r := newRig(t)
	const remove = `<button onclick="out.textContent='Removed '+this.dataset.n" data-n="%[1]s">Delete</button>`
	for _, layout := range []struct{ name, open, entry, scope string }{
		{"table", "<table><tr><th>No<th>Name<th>Do", "<tr><td>7<td>%[1]s<td>%[2]s", "row"},
		{"list", "<ul>", "<li><span>%[1]s</span> %[2]s</li>", "listitem"},
		{"cards", "<div>", "<div><h3>%[1]s</h3><div>3 EUR %[2]s</div></div>", "item"},
		{"plain divs", "<div>", "<div><div>%[1]s</div><div>%[2]s</div></div>", "item"},
	} {
		r.run("a "+layout.name+" entry is named by its content", func(t *testing.T) {
			page := func(names ...string) {
				html := "<p id=out>Ready</p>" + layout.open
				for _, name := range names {
					button := fmt.Sprintf(remove, name)
					if locked, ok := strings.CutPrefix(name, "locked "); ok {
						name, button = locked, ""
					}
					html += fmt.Sprintf(layout.entry, name, button)
				}
				r.open(html)
			}
			page("Food", "Rent")
			clicked := r.do("click", args{"target": r.ref(r.do("snapshot", nil).Text, `button "Delete"`, 2)})
			want := `button "Delete" in ` + layout.scope + ` "Rent"`
			if savedTarget(clicked) != want ||
				savedTarget(r.do("click", args{"target": `button "Delete" #2`})) != want {
				t.Fatalf("saved as %s", clicked.Replay)
			}
			page("Rent deposit", "By hand", "Food", "Rent", "Tax")
			r.do("click", clicked.Replay)
			r.do("expect", args{"target": `text "Removed Rent"`})
			for _, others := range [][]string{
				{"By hand"}, {"Rent deposit"}, {"locked Rent", "By hand"}, {"By hand", "locked Rent"},
			} {
				page(others...)
				r.refuse("click", clicked.Replay, "nothing matches")
			}
			page("Rent", "Rent")
			r.refuse("click", clicked.Replay, "2 elements match")
			r.sees("Ready")
		})
	}

	r.run("an only button is scoped too, and an ambiguous one is an obstacle", func(t *testing.T) {
		r.open(`<nav><a href=#a>Home</a></nav><table><tr><th>Name<th>Do<tr><td>Rent<td><button>Edit</button></table>` +
			`<footer><a href=#b>Home</a></footer>`)
		for given, want := range map[string]string{
			`button "Edit"`: `button "Edit" in row "Rent"`, "tr:nth-child(2) button": `button "Edit" in row "Rent"`,
			`link "Home" #1`: `link "Home" in navigation`,
		} {
			if got := savedTarget(r.do("click", args{"target": given})); got != want {
				t.Errorf("%s is saved as %s", given, got)
			}
		}
		r.driver.limits.target = 0
		defer r.patient()
		if _, err := r.call("click", args{"target": `link "Home"`}); !errors.As(err, new(drivers.Obstacle)) {
			t.Errorf("got %v", err)
		}
	})

	r.run("roles count, and split text is one text", func(*testing.T) {
		r.open(`<table><tr><th>Name` + strings.Repeat("<tr><td>a", 4) + `<tr><td>Rent</table>
			<p onclick="this.append('!')">Total: <!-- -->5<!-- --> EUR</p>` +
			`<div onclick="this.append('?')">Due <b>now</b></div>`)
		r.do("expect", args{"target": "row", "count": 6})
		r.do("expect", args{"target": `row "Rent"`, "count": 1})
		r.contains(r.do("snapshot", nil).Text, `text "Total: 5 EUR"`)
		r.do("expect", args{"target": `text "Total:"`})
		r.do("click", args{"target": `text "Total: 5 EUR"`})
		r.do("click", args{"target": `text "Due now"`})
		r.sees("Total: 5 EUR! Due now?")
	})

	r.run("a missed text shows the nearest", func(*testing.T) {
		r.open(strings.Repeat("<p>Menu entry</p>", 100) + "<p>Grand total: 41 EUR</p>" +
			strings.Repeat("<p>Footer</p>", 100))
		r.refuse("expect", args{"text": "Grand total: 42 EUR"}, "Grand total: 41 EUR")
	})

	r.run("one call fills a form, and says what came of it", func(t *testing.T) {
		r.handle("/login", http.StatusOK, "")
		r.open(
			`<form onsubmit="fetch('/login', {method: 'POST'}); ` +
				`this.outerHTML = '<p>Hi ' + n.value + ' of ' + c.value + '</p><button>Leave</button>'; return false">
			<input id=n aria-label=Name><select id=c aria-label=City><option>Rome<option>Oslo</select>` +
				`<input id=p type=password><button>Go</button></form>`)
		r.do("snapshot", nil)
		if quiet := r.do("hover", args{"target": "#n"}); !quiet.Harmless ||
			!strings.Contains(quiet.Text, "Nothing has changed") {
			t.Errorf("%+v", quiet)
		}
		fields := []args{
			{"target": `textbox "Name"`, "text": "Ada"}, {"target": "#c", "text": "Oslo"},
			{"target": "#typo", "text": "made-up-9"},
		}
		if failed := r.refuse("fill", args{"fields": fields}, "field 3 of 3"); bytes.Contains(failed.Replay,
			[]byte("made-up-9")) {
			t.Errorf("a failed fill keeps %s", failed.Replay)
		}
		fields[2]["target"] = "#p"
		filled := r.do("fill", args{"fields": fields, "submit": true})
		r.contains(filled.Text, `+ text "Hi Ada of Oslo"`, `- button "Go"`)
		r.do("click", args{"target": r.ref(filled.Text, `+ button "Leave"`, 1)})
		if filled.Harmless || filled.Secrets["password"] != "made-up-9" ||
			!bytes.Contains(filled.Replay, []byte(`"text":"Ada"`)) {
			t.Errorf("%+v", filled)
		}
	})

	r.run("a stub answers for the server, and marks the evidence", func(t *testing.T) {
		var asked atomic.Int32
		r.mux.HandleFunc("/api/rate", func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			fmt.Fprint(w, `{"rate": 1}`)
		})
		elsewhere := strings.Replace(r.site.URL, "127.0.0.1", "localhost", 1)
		page := func(origin string) string {
			return `<p id=out></p><script>fetch('` + origin + `/api/rate', {method: 'PUT', headers: {'X-Own': '1'}})
				.then(async r => out.textContent = r.status + ' rate ' + (await r.json()).rate)</script>`
		}
		r.do("stub", args{"url": "/api/rate", "status": 503, "body": `{"rate": 9}`})
		for _, origin := range []string{"", elsewhere} {
			r.open(page(origin))
			if seen := r.do("expect", args{"text": "503 rate 9"}); !seen.Stubbed || asked.Load() != 0 ||
				r.errors != nil {
				t.Errorf("%+v, %d requests, errors %v", seen, asked.Load(), r.errors)
			}
		}
		r.contains(r.do("network", nil).Text, "503 (stubbed)")
		r.do("stub", args{"remove": true})
		r.open(page(""))
		if r.do("expect", args{"text": "200 rate 1"}).Stubbed {
			t.Error("the real answer is marked as stubbed")
		}
	})

	r.run("an exception names its source line", func(t *testing.T) {
		r.write("src/cart.ts", `type Cart = { total?: () => number };

export function show(cart: Cart) {
  return cart.total!();
}
show({});
`)
		build := exec.Command(installed(t, ".bin/esbuild"), "src/cart.ts", "--bundle", "--minify", "--sourcemap",
			"--outfile=public/bundle.js")
		build.Dir = r.root
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		r.contains(r.open("<script src=bundle.js></script>").Text, "src/cart.ts:4")
		r.contains(r.do("console", nil).Text, "src/cart.ts:4", "src/cart.ts:6")
	})
}

func TestE2EARecordingPaintsOverSecrets(t *testing.T) {
	r := newRig(t, func(host *drivers.Host) {
		host.Secret = func(text string) bool { return strings.Contains(text, "made-up-key") }
	})
	// darkness reports on the middle of each of the page's four bands.
	darkness := func(path string) (dark string) {
		var data []byte
		r.eventually(func() bool { data, _ = os.ReadFile(path); return data != nil }, func() string {
			return "no picture at " + path
		})
		picture, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for band := range 4 {
			var sum uint32
			for x := 10; x < 110; x++ {
				red, _, _, _ := picture.At(x, 100*band+50).RGBA()
				sum += red >> 8
			}
			dark += map[bool]string{true: "#", false: "."}[sum < 100*16]
		}
		return dark
	}
	opened := r.open(
		`<style>body {margin: 0} body > * {display: block; box-sizing: border-box; ` +
			`width: 900px; height: 100px; margin: 0; border: 0; font: 40px/100px serif}</style>
		<p>Plain words</p><p>Key: made-up-key</p><input id=p type=password><iframe srcdoc="<p>No secret"></iframe>`)
	if got := darkness(opened.Frame); got != ".#.." {
		t.Errorf("after the load: %s", got)
	}
	r.do("fill", args{"target": "#p", "text": "made-up-password"})
	r.do("evaluate", args{"expression": "frames[0].document.body.append('made-up-password')"})
	if got := darkness(r.refuse("expect", args{"text": "absent"}, "expected").Frame); got != ".###" {
		t.Errorf("at the failure: %s", got)
	}
	r.open("<p>made-<b>up-key</b></p>")
	split := r.do("expect", args{"text": "made-up-key"}).Frame
	r.do("hover", args{"target": "p"}) // An action waits for the picture before it.
	if _, err := os.Stat(split); split == "" || err == nil {
		t.Errorf("a secret that is split over elements is in %q", split)
	}
}

func TestE2EAReplayLeavesAloneARecordThatHadItsNameFirst(t *testing.T) {
	r := newRig(t, func(host *drivers.Host) { host.Replaying = true })
	r.handle("/add", http.StatusOK, "")
	// The app refuses a second row of one name.
	r.open(`<input id=n><table id=rows><tr><th>Name<th>Do<tr><td>Rent<td><button>Delete</button></table>
		<button onclick="fetch('/add', {method: 'POST'}); if (!rows.innerText.includes(n.value))
			rows.insertRow().innerHTML = '<td>' + n.value + '<td><button>Delete</button>'">Add</button>`)
	add := func(name string) args {
		r.do("fill", args{"target": "#n", "text": name})
		r.do("click", args{"target": `button "Add"`})
		return args{"target": `button "Delete" in row "` + name + `"`}
	}
	r.do("click", add("Food"))
	r.do("click", add("Food"))

	r.do("fill", args{"target": "#n", "text": "Rent"})
	r.do("click", args{"target": `button "Delete" in row "Rent"`}) // nothing was written: it was a search
	if _, err := r.call("click", add("Rent")); !errors.As(err, new(drivers.Obstacle)) ||
		!strings.Contains(err.Error(), "{{unique}}") {
		t.Errorf("got %v", err)
	}
}
