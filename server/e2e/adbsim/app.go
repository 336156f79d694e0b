//go:build e2e

package adbsim

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	width, height = 1080, 2400
	rowHeight     = 150
)

// app is a running app. Its screen is a column of:
//
//   - a status line (id status), which starts as "Ready";
//   - the fields "Search settings" (id search) and "Password" (id password);
//   - a switch "Dark mode", and a button "Save" that is enabled once the switch is on;
//   - buttons "Crash", "Crash natively" and "Freeze";
//   - a button "Fetch", which gets the URL in the search field through the device's proxy;
//   - two rows of a list, "Item N", which a swipe up moves on.
//
// It takes links that start with sample://, and its .BrokenActivity crashes on start.
type app struct {
	name     string
	pid      int
	status   string
	fields   map[string]string
	focus    string
	dark     bool
	scrolled int
}

type view struct{ class, id, text string }

func (a *app) views() []view {
	field := func(id, hint string) view {
		if a.fields[id] != "" {
			hint = a.fields[id]
		}
		return view{"EditText", id, hint}
	}
	return []view{
		{"TextView", "status", a.status}, field("search", "Search settings"), field("password", "Password"),
		{"Switch", "dark", "Dark mode"}, {"Button", "save", "Save"},
		{"Button", "", "Crash"}, {"Button", "", "Crash natively"}, {"Button", "", "Freeze"}, {"Button", "", "Fetch"},
		{"TextView", "item", fmt.Sprint("Item ", a.scrolled+1)},
		{"TextView", "item", fmt.Sprint("Item ", a.scrolled+2)},
	}
}

// hierarchy has the attributes of Android's AccessibilityNodeInfoDumper, in its order.
func (d *Device) hierarchy() string {
	a, views := &app{name: "com.android.launcher3"}, []view{{"TextView", "", "Phone"}}
	if d.app != nil {
		a, views = d.app, d.app.views()
	}
	var out strings.Builder
	element := func(index int, v view, top, bottom int, end string) {
		id, usable := "", v.class != "TextView" && v.class != "FrameLayout"
		if v.id != "" {
			id = a.name + ":id/" + v.id
		}
		fmt.Fprintf(&out,
			`<node index="%d" text="%s" resource-id="%s" class="android.widget.%s" package="%s" content-desc="" `+
				`checkable="%t" checked="%t" clickable="%t" enabled="%t" focusable="%t" focused="%t" `+
				`scrollable="false" `+
				`long-clickable="false" password="%t" selected="false" bounds="[0,%d][%d,%d]"%s`,
			index, html.EscapeString(v.text), id, v.class, a.name, v.id == "dark", v.id == "dark" && a.dark, usable,
			v.id != "save" || a.dark,
			usable, v.id != "" && v.id == a.focus, v.id == "password", top, width, bottom, end)
	}
	out.WriteString(`<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">`)
	element(0, view{class: "FrameLayout"}, 0, height, ">")
	for i, v := range views {
		element(i, v, i*rowHeight, (i+1)*rowHeight, " />")
	}
	return out.String() + "</node></hierarchy>"
}

func (d *Device) input(verb string, args []string) {
	a := d.app
	if a == nil {
		return
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(args[i])
		return n
	}
	switch verb {
	case "tap":
		if views := a.views(); number(1)/rowHeight < len(views) {
			d.tap(views[number(1)/rowHeight])
		}
	case "swipe":
		if number(3) < number(1) {
			a.scrolled += 2
		} else if slices.Equal(args[:2], args[2:4]) {
			a.status = "Held"
		}
	case "text":
		a.fields[a.focus] += strings.ReplaceAll(args[0], "%s", " ")
	case "keyevent":
		for _, key := range args {
			switch text := a.fields[a.focus]; key {
			case "67", "KEYCODE_DEL":
				a.fields[a.focus] = text[:max(0, len(text)-1)]
			case "KEYCODE_ENTER":
				a.status = "Submitted " + a.fields["search"]
			}
		}
	}
}

func (d *Device) tap(v view) {
	switch a := d.app; {
	case v.class == "EditText":
		a.focus = v.id
	case v.id == "dark":
		a.dark = !a.dark
	case v.text == "Crash":
		d.crash("java.lang.IllegalStateException: the cart is empty")
	case v.text == "Crash natively":
		d.logf(a.pid, 'F', "libc",
			"Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid %d (main), pid %[1]d (main)", a.pid)
		d.app = nil
	case v.text == "Freeze":
		d.logf(systemPID, 'E', "ActivityManager",
			"ANR in %s (%[1]s/.MainActivity)\nPID: %d\nReason: Input dispatching timed out", a.name, a.pid)
	case v.text == "Fetch":
		a.status = "Fetched " + d.fetch(a.fields["search"])
	default:
		a.status = "Chose " + v.text
		d.logf(a.pid, 'I', "Main", "chose %s", v.text)
	}
}

func (d *Device) crash(exception string) {
	if a := d.app; a != nil {
		d.logf(a.pid, 'E', "AndroidRuntime",
			"FATAL EXCEPTION: main\nProcess: %s, PID: %d\n%s\n\tat %[1]s.MainActivity.onClick(MainActivity.kt:42)",
			a.name, a.pid, exception)
		d.app = nil
	}
}

// fetch returns the answer to a GET, or to a CONNECT for an https URL. The
// device has no network but its proxy.
func (d *Device) fetch(address string) string {
	conn, err := d.link.open("tcp:" + strings.TrimPrefix(d.proxy, "127.0.0.1:"))
	if err != nil {
		return "nothing"
	}
	defer conn.Close()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "nothing"
	}
	reader := bufio.NewReader(conn)
	if request.URL.Scheme == "https" { // The tunnel carries plain HTTP here, which the proxy cannot tell.
		fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", request.URL.Host)
		for line := "start"; strings.TrimSpace(line) != ""; {
			line, _ = reader.ReadString('\n')
		}
		_ = request.Write(conn)
	} else {
		_ = request.WriteProxy(conn)
	}
	response, err := http.ReadResponse(reader, request)
	if err != nil {
		return "nothing"
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}
