// Package browser drives the user's Chrome, Chromium or Edge, in a profile of
// its own, over the DevTools protocol on a pipe.
//
// Only a page that an http or https server answered is evidence, and it is
// always loaded afresh, past the cache and service workers. Every call ends
// within a limit, and leaves the driver able to take the next one.
//
// It uses rod's protocol types but not its page helpers, which
// poll slowly and outlive their deadlines when a page opens a dialog.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"proofmark/drivers"
	"proofmark/protocol"
)

// What a call can show.
const (
	showsNavigation = "navigation"
	showsSnapshot   = "snapshot"
	showsScreenshot = "screenshot"
	showsConsole    = "console"
)

// Platform describes the browser cycle.
func Platform() drivers.Platform {
	return drivers.Platform{
		Name:    "browser",
		Prefix:  "bdt_",
		Summary: "Web pages, in your Chrome, Chromium or Edge",

		OnByDefault: true,
		Options: []drivers.Option{
			{
				Name: "executable", DefaultDoc: "found on the machine", NeedsTrust: true,
				Doc: "The Chrome, Chromium or Edge program.",
			},
			{Name: "headless", Default: true, Doc: "Run the browser without a window."},
		},
		// A script's extension does not say where it runs, so scripts count only in a front end's folders.
		Patterns: []string{
			"**/*.{html,htm,css,scss,sass,less,styl,jsx,tsx,vue,svelte,astro}",
			"**/*.{hbs,ejs,pug,njk,liquid,twig,erb,gohtml,templ,heex,cshtml,razor,blade.php}",
			"**/{public,static,assets,www,wwwroot,frontend,webapp,components,composables}/**/*.{js,mjs,ts}",
			"**/{web,client,ui}/src/**/*.{js,mjs,ts}",
			"**/app/javascript/**/*.{js,ts}",
			"**/resources/js/**/*.{js,ts}",
			"**/*.component.ts",
			"web/*.{js,mjs,ts}",
		},
		Needs: []protocol.Need{
			{AnyOf: []string{showsNavigation}, How: "a navigation to a served page (bdt_navigate)"},
			{AnyOf: []string{showsSnapshot}, How: "a snapshot of it (bdt_snapshot)"},
			{AnyOf: []string{showsScreenshot}, How: "a screenshot of it (bdt_screenshot)"},
			{AnyOf: []string{showsConsole}, How: "its console, read (bdt_console)"},
		},
		Lesson: "1. `bdt_navigate` to the page that changed, on the running app: `about:`, " +
			"`data:` and `file:` pages prove nothing. Navigate again after every edit.\n" +
			"2. `bdt_snapshot` once, then use the change as a person would (`bdt_click`, " +
			"`bdt_fill` with all of a form's `fields`): " +
			"each reply says what changed. Assert the outcome with `bdt_expect`, which also waits.\n" +
			"3. `bdt_screenshot`, and look at it. Read `bdt_console` last.\n" +
			"4. Fix every console error, exception and failed request, or name it in the verdict.",
		Smoke: []protocol.Step{
			{Tool: "bdt_navigate", Args: []byte(`{"url":"/"}`)}, {Tool: "bdt_screenshot"}, {Tool: "bdt_console"},
		},
		Glances: []string{"bdt_snapshot", "bdt_screenshot", "bdt_console", "bdt_network", "bdt_audit"},
		Picture: "bdt_screenshot", Positional: positional,
		Tools: func() []drivers.Tool {
			var list []drivers.Tool
			for _, t := range tools() {
				list = append(list, drivers.Tool{
					Name: t.name, Description: t.description, Schema: schema(t.fields), ReadOnly: t.readOnly,
				})
			}
			return list
		},
		Available: func(options map[string]string) error {
			_, err := readOptions("", options)
			return err
		},
		Open: func(host drivers.Host) drivers.Driver { return newDriver(host) },
	}
}

type tool struct {
	name, description string
	// fields is the input to schema.
	fields   string
	readOnly bool
	// opens marks a tool that needs no page, and starts the browser if need be.
	opens bool
	// acts marks a tool that does to the page what a user or its own script could.
	acts bool
	run  func(*step, context.Context) error
}

func tools() []tool {
	return []tool{
		{name: "bdt_navigate", fields: "url app go:back|forward", opens: true, run: (*step).navigate,
			description: "Load a URL afresh. A path such as /cart opens the project's app (or the one named), " +
				"starting it if need be."},
		{name: "bdt_snapshot", fields: "target", readOnly: true, run: (*step).snapshot,
			description: `The accessibility tree of the page and its frames, or of one target. ` +
				`In any tool, a target is a ref (e5), a role and name (button "Save", or link "Edit" in row "Rent"), ` +
				`a role or a CSS selector. Actions reply with what changed.`},
		{name: "bdt_click", fields: "target! double:boolean right:boolean", acts: true, run: (*step).click,
			description: "Click a target once it is visible, enabled and uncovered."},
		{name: "bdt_fill", fields: "target text fields:fields typed:boolean submit:boolean", acts: true,
			run: (*step).fill,
			description: "Replace a field's text, or those of several fields (a <select> too). " +
				"typed sends a key for each character; submit presses Enter after."},
		{name: "bdt_press", fields: "keys! target", acts: true, run: (*step).press,
			description: `Press keys, such as "Enter" or "Control+a Backspace".`},
		{name: "bdt_select", fields: "target! options:array!", acts: true, run: (*step).choose,
			description: "Choose a <select>'s options by label or value."},
		{name: "bdt_hover", fields: "target!", acts: true, run: (*step).hover,
			description: "Move the mouse over a target."},
		{name: "bdt_scroll", fields: "target dx:integer dy:integer", acts: true, run: (*step).scroll,
			description: "Scroll the page or a target by pixels, or bring a target into view."},
		{name: "bdt_upload", fields: "target! paths:array!", acts: true, run: (*step).upload,
			description: "Give workspace files to a file input, or to a button that asks for one."},
		{name: "bdt_dialog", fields: "accept:boolean! text", opens: true, run: (*step).dialog,
			description: "Set the answer to the next confirm or prompt, before causing it. " +
				"Otherwise dialogs are dismissed."},
		{name: "bdt_tabs", fields: "action:list|new|select|close tab:integer", opens: true, run: (*step).tabs,
			description: "List, open, select or close tabs."},
		{name: "bdt_viewport", fields: "width:integer height:integer mobile:boolean dark:boolean", opens: true,
			run:         (*step).resize,
			description: "Set the viewport (1280x720 by default) and colour scheme."},
		{name: "bdt_stub", fields: "url method status:integer body remove:boolean", opens: true, run: (*step).stub,
			description: "Answer the page's fetch and XHR requests whose URL contains url. " +
				"No evidence for the server."},
		{name: "bdt_expect", readOnly: true, run: (*step).expect,
			fields: "text target value state:checked|unchecked|enabled|disabled|focused count:integer url title " +
				"absent:boolean timeoutMs:integer",
			description: "Wait (5 s by default) for text, a target, or part of the URL or title, else fail. " +
				"With a target, checks its text, value, state or count. " +
				"absent waits for the text or target to be gone."},
		{name: "bdt_screenshot", fields: "target fullPage:boolean", readOnly: true, run: (*step).screenshot,
			description: "A picture of the viewport, a target or the full page."},
		{name: "bdt_console", readOnly: true, run: (*step).console,
			description: "Console messages, exceptions and failed requests since the last bdt_navigate."},
		{name: "bdt_network", fields: "filter request:integer", readOnly: true, run: (*step).network,
			description: "Requests since the last bdt_navigate whose line contains filter, or one request's bodies."},
		{name: "bdt_audit", readOnly: true, run: (*step).audit,
			description: "Check the page's accessibility."},
		{name: "bdt_evaluate", fields: "expression! target", acts: true, run: (*step).evaluate,
			description: "Evaluate JavaScript in the page and return the awaited value. With a target, " +
				"it runs in that frame, with the element as el."},
	}
}

// schema expands fields such as "url tab:integer go:back|forward". A field is
// a string unless it says otherwise, and required if it ends in "!".
func schema(fields string) json.RawMessage {
	var properties, required []string
	for field := range strings.FieldsSeq(fields) {
		field, needed := strings.CutSuffix(field, "!")
		name, kind, _ := strings.Cut(field, ":")
		switch {
		case kind == "":
			kind = `"string"`
		case kind == "array":
			kind = `"array","items":{"type":"string"}`
		case kind == "fields":
			kind = `"array","items":` + string(schema("target! text!"))
		case strings.Contains(kind, "|"):
			kind = `"string","enum":["` + strings.ReplaceAll(kind, "|", `","`) + `"]`
		default:
			kind = `"` + kind + `"`
		}
		properties = append(properties, fmt.Sprintf(`%q:{"type":%s}`, name, kind))
		if needed {
			required = append(required, `"`+name+`"`)
		}
	}
	text := `{"type":"object","properties":{` + strings.Join(properties, ",") + `}`
	if required != nil {
		text += `,"required":[` + strings.Join(required, ",") + `]`
	}
	return json.RawMessage(text + "}")
}

// arguments holds the arguments of every tool.
type arguments struct {
	URL        string   `json:"url,omitempty"`
	App        string   `json:"app,omitempty"`
	Go         string   `json:"go,omitempty"`
	Target     string   `json:"target,omitempty"`
	Text       *string  `json:"text,omitempty"`
	Double     bool     `json:"double,omitempty"`
	Right      bool     `json:"right,omitempty"`
	Typed      bool     `json:"typed,omitempty"`
	Submit     bool     `json:"submit,omitempty"`
	Keys       string   `json:"keys,omitempty"`
	Options    []string `json:"options,omitzero"`
	DX         int      `json:"dx,omitempty"`
	DY         int      `json:"dy,omitempty"`
	Paths      []string `json:"paths,omitzero"`
	Accept     bool     `json:"accept,omitempty"`
	Action     string   `json:"action,omitempty"`
	Tab        int      `json:"tab,omitempty"`
	Width      int      `json:"width,omitempty"`
	Height     int      `json:"height,omitempty"`
	Mobile     bool     `json:"mobile,omitempty"`
	Dark       bool     `json:"dark,omitempty"`
	Value      *string  `json:"value,omitempty"`
	State      string   `json:"state,omitempty"`
	Count      *int     `json:"count,omitempty"`
	Title      string   `json:"title,omitempty"`
	Absent     bool     `json:"absent,omitempty"`
	TimeoutMs  int      `json:"timeoutMs,omitempty"`
	FullPage   bool     `json:"fullPage,omitempty"`
	Filter     string   `json:"filter,omitempty"`
	Request    int      `json:"request,omitempty"`
	Fields     []field  `json:"fields,omitempty"`
	Method     string   `json:"method,omitempty"`
	Status     int      `json:"status,omitempty"`
	Body       string   `json:"body,omitempty"`
	Remove     bool     `json:"remove,omitempty"`
	Expression string   `json:"expression,omitempty"`
}
