//go:build e2e && unix

package browser

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestE2EActions(t *testing.T) {
	r := newRig(t)
	r.write("public/next.html", "<title>Next</title><h1>Second page</h1>")

	r.run("a form is filled and sent", func(*testing.T) {
		r.open(`<title>Shop</title><h1>Order</h1><form action=next.html><label>Name <input name=n value=old></label>
			<label>Day <input type=date name=d></label>` +
			`<label><input type=checkbox name=c style="position:absolute;clip:rect(0 0 0 0);width:1px;height:1px">` +
			` Gift</label>
			<select name=s aria-label=Size><option value=1>Small<option value=2>Large</select>` +
			`<div contenteditable id=note>x</div></form>
			<ul><li>One <b>bold</b> <a href=next.html>link</a></ul>` +
			`<table><tr><th>Item<th>Price<tr><td>Tea<td>3</table>`)
		r.contains(r.do("snapshot", nil).Text, `heading "Order" h1`, `textbox "Name" [e`, `= "old"`, `cell "Tea"`)
		r.do("fill", args{"target": `textbox "Name"`, "text": ""})
		r.do("expect", args{"target": "[name=n]", "value": "", "state": "focused"})
		r.do("fill", args{"target": "[name=d]", "text": "2030-01-02"})
		r.refuse("fill", args{"target": "[name=d]", "text": "soon"}, "does not take that value")
		r.do("fill", args{"target": "[name=d]", "text": "2030-01-03"})
		r.do("fill", args{"target": "#note", "text": "by noon"})
		r.do("expect", args{"target": "#note", "value": "by noon"})
		r.do("click", args{"target": `checkbox "Gift"`})
		r.do("expect", args{"target": `checkbox "Gift"`, "state": "checked"})
		r.refuse("select", args{"target": "select", "options": []string{"Huge"}}, `["Small","Large"]`)
		r.do("select", args{"target": "select", "options": []string{"Large"}})
		r.do("evaluate", args{"expression": "document.forms[0].append(document.createElement('button'))"})
		sent := r.do("fill", args{"target": "[name=n]", "text": "Zoë", "submit": true})
		r.contains(sent.Text, `next.html?n=Zo%C3%AB&d=2030-01-03&c=on&s=2 "Next"`)
		r.contains(r.do("navigate", args{"go": "back"}).Text, `"Shop"`)
	})

	r.run("keys, hover and scroll reach the page", func(*testing.T) {
		r.open(
			`<input id=i onkeydown="log.append(event.key+',')"><p id=log></p>` +
				`<style>#tip{display:none}#h:hover+#tip{display:block}</style>
			<p id=h ondblclick="log.append('twice')" oncontextmenu="log.append('menu');return false">Help</p>` +
				`<p id=tip>A tip</p><div style="height:3000px"></div>` +
				`<button onclick="log.append('far')">Far</button>`)
		r.do("fill", args{"target": "#i", "text": "é+", "typed": true})
		r.do("press", args{"keys": "Control+a Backspace Shift+x", "target": "#i"})
		r.sees("é,+,Control,a,Backspace,Shift,X,")
		r.do("expect", args{"target": "#i", "value": "X"})
		r.refuse("press", args{"keys": "Hello"}, `no key is called "Hello"`)
		r.do("hover", args{"target": "#i"})
		r.do("expect", args{"text": "A tip", "absent": true})
		r.do("hover", args{"target": `text "Help"`})
		r.sees("A tip")
		r.do("click", args{"target": "#h", "double": true})
		r.do("click", args{"target": "#h", "right": true})
		r.contains(r.do("scroll", args{"dy": 500}).Text, "y=500")
		r.do("click", args{"target": `button "Far"`})
		r.sees("twicemenufar")
	})

	r.run("a target that is not ready says why", func(*testing.T) {
		r.open(
			`<button id=off disabled>Off</button><button id=hidden hidden>H</button>` +
				`<a href=#a>Same</a><a href=#b>Same</a>
			<div style="position:relative"><button id=under onclick="this.textContent='Hit'">Under</button>` +
				`<div id=veil style="position:absolute;inset:0"></div></div>`)
		for target, why := range map[string]string{
			"#off": "is disabled", "#hidden": "is not visible", "#under": "is covered by <div#veil>",
			"#none":       "nothing matches",
			`link "Same"`: "2 elements match", "a >> b": "is not a ref", "e999": "take a new bdt_snapshot",
		} {
			r.refuse("click", args{"target": target}, why)
		}
		r.do("evaluate", args{"expression": "setTimeout(() => veil.remove(), 300)"})
		r.do("click", args{"target": "#under"})
		r.sees("Hit")
	})

	r.run("an expectation fails unless it is so", func(*testing.T) {
		r.open(`<title>List</title><li>a</li><li>b</li><li hidden>secret</li><input id=q value=v><script>const ` +
			`inScript = 1</script>`)
		for _, wrong := range []args{
			{"text": "secret"}, {"text": "inScript"}, {"text": "a b", "absent": true}, {"target": "li[hidden]"},
			{"target": "li", "count": 3},
			{"target": "li", "absent": true}, {"target": "#q", "value": "w"}, {"target": "#q", "state": "disabled"},
			{"url": "/cart"},
			{"title": "Cart"}, {"target": "li", "text": "c"}, {"target": "#typo", "text": "a", "absent": true},
		} {
			r.refuse("expect", wrong, "expected ")
		}
		r.refuse("expect", args{"text": " "}, "any page")
		r.refuse("expect", args{"target": "li", "contains": "c"}, `takes no "contains"`)
		r.refuse("expect", args{"text": "a", "timeoutMs": maxTimeoutMs + 1}, "timeoutMs must be")
		for _, right := range []args{
			{"target": "li", "count": 2, "text": "b", "title": "List"}, {"target": "li[hidden]", "absent": true},
		} {
			if !r.do("expect", right).Expectation {
				r.t.Errorf("%v is not marked as an expectation", right)
			}
		}
	})

	r.run("refs replay as locators", func(t *testing.T) {
		page := `<button onclick="out.append('1')">Delete</button><button onclick="out.append('2')">Delete</button>
			<button onclick="this.append('!')">Say "hi"</button><p id=out>Out </p>`
		r.open(page)
		snapshot := r.do("snapshot", nil).Text
		var replays []any
		for _, ref := range []string{
			r.ref(snapshot, `button "Delete"`, 2), r.ref(snapshot, `button "Say \"hi\""`, 1),
			r.ref(snapshot, `button "Say \"hi\""`, 1),
		} {
			replays = append(replays, r.do("click", args{"target": ref}).Replay)
		}
		if got, want := fmt.Sprintf("%s", replays[0]), `{"target":"button \"Delete\" #2"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		r.open(page)
		r.refuse("click", args{"target": r.ref(snapshot, `button "Delete"`, 1)}, "take a new bdt_snapshot")
		for _, replay := range replays {
			r.do("click", replay)
		}
		r.sees(`Say "hi"!! Out 2`)
	})

	r.run("frames and shadow trees are part of the page", func(*testing.T) {
		r.write("public/frame.html",
			`<p style="height:400px"></p><input aria-label=Inner><button `+
				`onclick="this.textContent='Paid';console.error('from the frame')">Pay</button>`)
		r.mux.HandleFunc("/frame.html", func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Origin-Agent-Cluster", "?1") // This asks for a process of its own.
			http.ServeFile(w, request, r.root+"/public/frame.html")
		})
		otherSite := strings.Replace(r.site.URL, "127.0.0.1", "localhost", 1)
		r.open(`<p style="height:900px"></p><iframe title=Till style="margin:40px;border:9px solid" src="` + otherSite +
			`/frame.html"></iframe><div id=host></div>
			<script>host.attachShadow({mode:'open'}).innerHTML = ` +
			`'<button class=deep onclick="this.append(1)">Deep</button>'</script>`)
		r.do("click", args{"target": r.ref(r.do("snapshot", nil).Text, `button "Pay"`, 1)})
		r.sees("Paid")
		r.sighted("from the frame")
		r.do("fill", args{"target": "input", "text": "in"})
		r.contains(r.do("evaluate",
			args{"target": `textbox "Inner"`, "expression": "el.value + location.hostname"}).Text, "inlocalhost")
		r.do("click", args{"target": ".deep"})
		r.sees("Deep1")
		if part := r.do("snapshot", args{"target": "iframe"}).Text; !strings.Contains(part, "Paid") ||
			strings.Contains(part, "Deep") {
			r.t.Errorf("the frame's snapshot is:\n%s", part)
		}
	})

	r.run("dialogs never block", func(*testing.T) {
		r.open(`<button onclick="alert('Hi');out.append(' '+prompt('Name?'))">Ask</button><p ` +
			`id=out>Got</p><script>onbeforeunload = e => e.preventDefault()</script>`)
		r.contains(r.do("click", args{"target": "button"}).Text, `alert dialog "Hi"`, "dismissed")
		r.do("dialog", args{"accept": true, "text": "Ada"})
		r.do("click", args{"target": "button"})
		r.sees("Got null Ada")
		r.open("<p>left</p>")
	})

	r.run("a pop-up is a tab", func(*testing.T) {
		r.write("public/popup.html",
			`<script>throw new RangeError('too early')</script><button onclick="window.close()">Done</button>`)
		r.open(`<button onclick="window.open('popup.html')">Open</button><a target=_blank ` +
			`href=next.html>More</a><p>First tab</p>`)
		r.do("click", args{"target": "button"})
		r.do("hover", args{"target": `link "More"`})
		r.do("screenshot", nil)
		r.contains(r.do("tabs", args{"action": "select", "tab": 2}).Text, "popup.html (current)")
		r.sighted("too early")
		r.do("click", args{"target": `button "Done"`})
		r.eventually(func() bool { return strings.Contains(r.do("tabs", nil).Text, "1 tab open") }, func() string {
			return "the pop-up stays"
		})
		r.do("click", args{"target": `link "More"`})
		r.do("tabs", args{"action": "select", "tab": 3})
		r.sees("Second page")
		r.do("tabs", args{"action": "close"})
		r.sees("First tab")
		r.refuse("tabs", args{"action": "select", "tab": 9}, "no tab 9")
	})

	r.run("only workspace files are uploaded", func(t *testing.T) {
		outside := filepath.Join(t.TempDir(), "private.txt")
		if err := os.WriteFile(outside, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(outside, filepath.Join(r.root, "link.txt")); err != nil {
			t.Fatal(err)
		}
		r.write("a.txt", "alpha")
		r.write("b.txt", "beta")
		r.open(`<input type=file hidden id=f onchange="this.files[0].text().then(t => out.append(t))"><button ` +
			`onclick="f.click()">Pick</button><p id=out></p>`)
		r.refuse("upload", args{"target": "#f", "paths": []string{outside}}, "outside the workspace")
		r.refuse("upload", args{"target": "#f", "paths": []string{"link.txt"}}, "outside the workspace")
		r.refuse("navigate", args{"url": "file://" + outside}, "outside the workspace")
		r.do("upload", args{"target": "#f", "paths": []string{"a.txt"}})
		r.sees("alpha")
		r.do("upload", args{"target": `button "Pick"`, "paths": []string{"b.txt"}})
		r.sees("alphabeta")
	})

	r.run("the viewport changes", func(*testing.T) {
		r.open(`<meta name=viewport content="width=device-width"><button onclick="this.append('ped')">Tap</button>`)
		r.do("viewport", args{"width": 390, "height": 800, "dark": true, "mobile": true})
		r.contains(r.do("evaluate",
			args{"expression": "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"}).Text, "[390,true]")
		r.do("click", args{"target": "button"})
		r.sees("Tapped")
		r.refuse("viewport", args{"width": 99999}, "between 100 and 4096")
		r.do("viewport", nil)
	})

	r.run("evaluate takes what agents write", func(*testing.T) {
		r.open(`<meta http-equiv=Content-Security-Policy content="default-src 'none'"><p>x</p>`)
		for expression, want := range map[string]string{
			"const a = await Promise.resolve(2); a * 2":  "4",
			"() => ({ p: document.querySelector('p') })": `{"p":"<p>x</p>"}`,
			"Promise.resolve(new Set([1]))":              "[1]", "const o = {}; o.o = o; o": `{"o":"(repeated)"}`,
			"null": "null",
		} {
			r.contains(r.do("evaluate", args{"expression": expression}).Text, "\n"+want)
		}
		r.refuse("evaluate", args{"expression": "missing()"}, "missing is not defined")
		if r.errors != nil {
			r.t.Errorf("the agent's own mistake counts against the page: %v", r.errors)
		}
	})

	r.run("the audit uses the project's axe-core, if it has one", func(t *testing.T) {
		r.open(`<button></button><button>Fine</button><img src="data:image/gif;base64,` +
			`R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==" width=50 height=50>`)
		r.contains(r.do("audit", nil).Text, "Found 2 elements", "button [e", "image [e")
		source, err := os.ReadFile(installed(t, "axe-core/axe.min.js"))
		if err != nil {
			t.Fatal(err)
		}
		r.write("web/node_modules/axe-core/axe.min.js", string(source))
		r.contains(r.do("audit", nil).Text, "axe-core found", "(button-name)", "(image-alt)")
	})

	r.run("the browser calls no other host", func(t *testing.T) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.outside != nil {
			t.Errorf("it tried %q", r.outside)
		}
	})
}
