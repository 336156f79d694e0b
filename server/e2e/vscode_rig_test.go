//go:build e2e && unix

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/process"
	"proofmark/server/e2e/rig"
)

const (
	codeServerNode  = "code-server/bin/node"
	codeServerEntry = "code-server/share/code-server/out/node/entry.js"
)

// What VS Code calls the parts of its window.
const (
	lensRows   = ".codelens-decoration"
	hoverRows  = ".monaco-hover .hover-row"
	statusItem = ".statusbar-item"
	turnRows   = ".sidebar .monaco-list-row"
	toasts     = ".notifications-toasts .notification-list-item"
	pickedRow  = ".quick-input-list .monaco-list-row.focused"
	pickerRows = ".quick-input-list .monaco-list-row"
	tints      = ".view-overlays .cdr[class*=TextEditorDecorationType]"
	activeTab  = ".editor-group-container.active .tab.active"
	codeLines  = ".view-line"
)

const vscodeSettings = `{
	"workbench.startupEditor": "none", "workbench.secondarySideBar.defaultVisibility": "hidden",
	"workbench.colorTheme": "Default Dark Modern", "workbench.enableExperiments": false, "workbench.reduceMotion": "on",
	"telemetry.telemetryLevel": "off", "update.mode": "none", "extensions.autoCheckUpdates": false,
	"extensions.ignoreRecommendations": true, "chat.disableAIFeatures": true, "json.schemaDownload.enable": false,
	"editor.hover.above": false, "editor.minimap.enabled": false, "files.autoSave": "off", "git.enabled": false,
	"window.commandCenter": false, "window.title": "${rootName}", "breadcrumbs.enabled": false,
	"workbench.quickOpen.closeOnFocusLost": false
}`

// vscode is a real VS Code with the packaged extension: code-server, in Chromium.
type vscode struct {
	t    *testing.T
	page *rod.Page
}

// startVSCode opens a file of the project. No proofmark is on its PATH, so the extension must use its own.
func startVSCode(p *rig.Project, t *testing.T, file string) *vscode {
	t.Helper()
	vsix := filepath.Join(t.TempDir(), "proofmark.vsix")
	if out, err := exec.Command("make", "-C", rig.Repo(t), "vsix", "BINARY="+rig.Binary(t),
		"OUT="+vsix).CombinedOutput(); err != nil {
		t.Fatalf("make vsix: %v\n%s", err, out)
	}
	p.Write("../home/vscode/User/settings.json", vscodeSettings)
	path := pathOf(t, "go", "git", "sh", "chromium")
	codeServer := func(args ...string) *exec.Cmd {
		data := filepath.Join(p.Home, "vscode")
		args = append([]string{
			editorTool(t, codeServerEntry), "--user-data-dir", data, "--extensions-dir",
			filepath.Join(data, "extensions"),
		}, args...)
		cmd := p.Command(editorTool(t, codeServerNode), args...)
		cmd.Env = append(cmd.Environ(), "EXTENSIONS_GALLERY={}", "PATH="+path, "SHELL="+filepath.Join(path, "sh"),
			"VSCODE_CLI=1")
		return cmd
	}
	if out, err := codeServer("--install-extension", vsix).CombinedOutput(); err != nil {
		t.Fatalf("installing the extension: %v\n%s", err, out)
	}
	host := startAndRead(t, `listening on http://([\d.:]+)`, codeServer("--bind-addr", "127.0.0.1:0", "--auth", "none",
		"--disable-telemetry", "--disable-update-check", "--disable-workspace-trust",
		"--disable-getting-started-override", "--disable-proxy"))

	flags := launcher.New().UserDataDir(filepath.Join(p.Home, "chromium")).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-component-update").Set("host-resolver-rules",
		"MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control := startAndRead(t, `listening on (ws://\S+)\n`, p.Command("chromium", flags.FormatArgs()...))
	browser := rod.New().ControlURL(control).NoDefaultDevice().WithPanic(func(fault any) { t.Fatal(fault) }).
		MustConnect()
	v := &vscode{t: t, page: browser.MustPage().Timeout(10*time.Minute).MustSetViewport(1280, 760, 1, false)}
	open := fmt.Sprintf(`[["openFile", "vscode-remote://%s%s"]]`, host, p.Path(file))
	v.page.MustNavigate("http://" + host + "/?" + url.Values{"folder": {p.Dir}, "payload": {open}}.Encode())
	t.Cleanup(func() {
		if t.Failed() {
			v.photograph("failure")
		}
	})
	return v
}

// startAndRead starts a program for the length of the test, and returns the address that it prints.
func startAndRead(t *testing.T, pattern string, cmd *exec.Cmd) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	tree, err := process.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.End)
	printed := func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	address := regexp.MustCompile(pattern)
	awaitDrawn(t, pattern, printed, address.MatchString)
	return address.FindStringSubmatch(printed())[1]
}

// photograph saves a screenshot, if the test was run with -artifacts.
func (v *vscode) photograph(name string) {
	_, _ = v.page.Eval(`() => document.getAnimations().forEach((fade) => fade.cancel())`)
	if picture, err := v.page.Screenshot(false, nil); err == nil {
		_ = os.WriteFile(filepath.Join(v.t.ArtifactDir(), name+".png"), picture, 0o644)
	}
}

// visibleJS finds the elements that a selector names and that are on screen, each with its text on one line.
const visibleJS = `const visible = (selector) => [...document.querySelectorAll(selector)]
	.filter((e) => e.checkVisibility({ visibilityProperty: true }) && e.getBoundingClientRect().height > 0)
	.map((e) => ({ e, box: e.getBoundingClientRect(), text: e.innerText.replace(/\s+/g, " ") }));`

// reads returns a function that runs the body of a script, afresh each time: VS Code replaces its elements.
func (v *vscode) reads(body string, args ...any) func() string {
	return func() string {
		result, err := v.page.Eval(`(a, b) => {`+visibleJS+body+`}`, args...)
		if err != nil {
			return err.Error()
		}
		return result.Value.Str()
	}
}

func (v *vscode) text(selector string) func() string {
	return v.reads(`return visible(a).map((found) => found.text).join("\n")`, selector)
}

// sees waits for an element that holds all the parts.
func (v *vscode) sees(selector string, parts ...string) {
	v.t.Helper()
	awaitRow(v.t, v.text(selector), parts...)
}

func (v *vscode) loses(selector, text string) {
	v.t.Helper()
	awaitGone(v.t, v.text(selector), text)
}

// seesLensAbove waits for a lens that lies directly above the line of this number.
func (v *vscode) seesLensAbove(line int, title string) {
	v.t.Helper()
	awaitRow(v.t, v.reads(`return visible(a).map((lens) => {
		const below = visible(".line-numbers").find(({ box }) => `+
		`box.top >= lens.box.top + 4 && box.top < lens.box.bottom + 8);
		return "above " + below?.text.trim() + ": " + lens.text;
	}).join("\n")`, lensRows), fmt.Sprintf("above %d: ", line), title)
}

// seesOnLines waits until the elements lie on exactly these lines, such as "15 16".
func (v *vscode) seesOnLines(selector, lines string) {
	v.t.Helper()
	awaitDrawn(v.t, selector+" on lines "+lines+" alone", v.reads(`return visible(".line-numbers")
		.filter((line) => visible(a).some(({ box }) => Math.abs(box.top - line.box.top) < 4))
		.map((line) => Number(line.text)).sort((x, y) => x - y).join(" ")`, selector),
		func(got string) bool { return got == lines })
}

// points moves the mouse onto the first element that holds the text.
func (v *vscode) points(selector, text string) {
	v.t.Helper()
	var at proto.Point
	awaitDrawn(v.t, selector+" with "+text,
		v.reads(`const box = visible(a).find((found) => found.text.includes(b))?.box;
		return box ? (box.x + box.width / 2) + " " + (box.y + box.height / 2) `+
			`: visible(a).map((found) => found.text).join("\n")`, selector, text),
		func(got string) bool {
			_, err := fmt.Sscanf(got, "%g %g", &at.X, &at.Y)
			return err == nil
		})
	v.page.Mouse.MustMoveTo(at.X-1, at.Y).MustMoveTo(at.X, at.Y)
}

// guardClickJS lets the next click through only if it falls on an element that holds the text.
const guardClickJS = `window.clickGuard?.abort();
	window.clickGuard = new AbortController();
	window.clicked = "";
	for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
		window.addEventListener(kind, (event) => {
			window.clicked ||= visible(a).some(({ e, text }) => text.includes(b) && e.contains(event.target))
				? "it" : "something else: " + event.target.outerHTML.slice(0, 200);
			if (window.clicked !== "it") {
				event.preventDefault();
				event.stopImmediatePropagation();
			}
		}, { capture: true, signal: window.clickGuard.signal });
	}`

// clicks clicks the first element that holds the text, once. A new status can move or cover the element between
// aiming and clicking. Such a click is kept from VS Code, and the aim is taken again.
func (v *vscode) clicks(selector, text string) {
	v.t.Helper()
	awaitDrawn(v.t, "a click fall on "+selector+" with "+text, func() string {
		v.points(selector, text)
		v.reads(guardClickJS, selector, text)()
		v.page.Mouse.MustClick(proto.InputMouseButtonLeft)
		return v.reads(`window.clickGuard.abort(); return window.clicked`)()
	}, func(target string) bool { return target == "it" })
}

// runs picks a command, which starts with ">", or a file from the palette.
func (v *vscode) runs(entry string) {
	v.t.Helper()
	v.picks(entry)
	awaitDrawn(v.t, "the palette close", v.text(pickedRow), func(rows string) bool { return rows == "" })
}

// asks runs a command that goes on to ask a question.
func (v *vscode) asks(command, question string) {
	v.t.Helper()
	v.picks(command)
	v.sees(".quick-input-title", question)
}

// preview reads the Markdown previews, which lie two frames deep, and names each picture that has loaded.
func (v *vscode) preview() func() string {
	return v.reads(
		`const inside = (doc) => [...doc.querySelectorAll("iframe")].map((frame) => frame.contentDocument)` +
			`.filter((d) => d?.body);
		return inside(document).flatMap(inside).map((doc) =>
			[doc.body.innerText, ...[...doc.images].filter((image) => image.naturalWidth > 0)` +
			`.map((image) => "picture of " + image.alt)].join("\n")
		).join("\n")`)
}

// reloads uses VS Code's own command, which first stores the open tabs. The browser's reload may lose the newest.
func (v *vscode) reloads() {
	v.t.Helper()
	// An address that names a file to open keeps the window from restoring its tabs.
	v.page.MustEval(`() => {
		const at = new URL(location);
		at.searchParams.delete("payload");
		history.replaceState(null, "", at);
		window.stale = true;
	}`)
	v.searches(">Developer: Reload Window")
	v.points(pickedRow, "Reload Window")
	v.page.Mouse.MustClick(proto.InputMouseButtonLeft)
	awaitRow(v.t, v.reads(`return window.stale ? "the old window" : "a new window"`), "a new window")
}

func (v *vscode) picks(entry string) {
	v.t.Helper()
	v.searches(entry)
	v.clicks(pickedRow, strings.TrimPrefix(entry, ">"))
}

// searches opens the palette, and waits until it offers the entry first.
func (v *vscode) searches(entry string) {
	v.t.Helper()
	v.page.Keyboard.MustType(input.F1)
	v.sees(pickedRow)
	// Keys would go astray when an editor that is still opening takes the focus, and a palette that
	// is still opening resets its text.
	awaitRow(v.t, v.reads(`const box = document.querySelector(".quick-input-box input");
		if (box.value !== b) {
			box.value = b;
			box.dispatchEvent(new Event("input"));
		}
		return visible(a).map((found) => found.text).join("\n")`, pickedRow, entry), strings.TrimPrefix(entry, ">"))
}
