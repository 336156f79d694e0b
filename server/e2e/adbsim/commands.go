//go:build e2e

package adbsim

import (
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	systemPID = 512
	// skew is how wrong the device's clock is.
	skew = -3 * time.Hour
)

// run runs one program; input is the raw stream, from which an install reads.
func (d *Device) run(words []string, input io.Reader) (out, complaint string, code uint8) {
	command, last := strings.Join(words, " "), words[len(words)-1]
	option := func(name string) string {
		if at := slices.Index(words, name); at >= 0 && at+1 < len(words) {
			return words[at+1]
		}
		return ""
	}
	is := func(prefix string) bool { return strings.HasPrefix(command+" ", prefix+" ") }

	d.mu.Lock()
	defer d.mu.Unlock()
	d.commands = append(d.commands, words)
	switch {
	case is("settings"):
		out = d.setting(words[1], words[3], last)
	case is("cmd package install"):
		size, _ := strconv.ParseInt(option("-S"), 10, 64)
		apk, _ := io.ReadAll(io.LimitReader(input, size))
		name, ok := strings.CutPrefix(string(apk), string(APK("")))
		if !ok {
			return "Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk]\n", "", 1
		}
		d.installed[name], d.app, out = time.Now(), nil, "Success\n"
	case is("pm path"):
		if d.installed[last].IsZero() {
			return "", "", 1
		}
		out = "package:/data/app/" + last + "/base.apk\n"
	case is("stat -c %Y"):
		out = fmt.Sprintln(d.installed[strings.Split(last, "/")[3]].Add(skew).Unix())
	case is("date +%s"):
		out = fmt.Sprintln(time.Now().Add(skew).Unix())
	case is("cmd package resolve-activity"):
		out = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true\n" + last + "/.MainActivity\n"
	case is("am start"):
		out, complaint = d.start(option("-n"), option("-p"), option("-d"))
	case is("am force-stop"):
		if d.app != nil && d.app.name == last {
			d.app = nil
		}
	case is("am crash"):
		d.crash("android.app.RemoteServiceException: shell-induced crash")
	case is("pidof"):
		if d.app == nil || d.app.name != last {
			return "", "", 1
		}
		out = fmt.Sprintln(d.app.pid)
	case is("logcat -d"):
		out = d.dumpLog(option("-t"), option("-T"))
	case is("uiautomator dump"):
		if d.busyDumps > 0 {
			d.busyDumps--
			return "", "ERROR: could not get idle state.\n", 0
		}
		d.files[last], out = d.hierarchy(), "UI hierchary dumped to: "+last+"\n" // Android's own spelling.
	case is("cat"):
		if out = d.files[last]; out == "" {
			return "", "cat: " + last + ": No such file or directory\n", 1
		}
	case is("rm"):
		delete(d.files, last)
	case is("screencap -p"):
		var picture strings.Builder
		_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, height)))
		out = picture.String()
	case is("input"):
		d.input(words[1], words[2:])
	case is("sleep"):
	default:
		return "", "/system/bin/sh: " + words[0] + ": inaccessible or not found\n", 127
	}
	return out, complaint, 0
}

func (d *Device) setting(verb, name, value string) string {
	switch verb {
	case "put":
		if d.settings[name] = value; name == "http_proxy" {
			d.proxy = strings.TrimPrefix(value, ":0")
		}
		return ""
	case "delete":
		delete(d.settings, name)
		return "Deleted 1 rows\n"
	}
	return cmp.Or(d.settings[name], "null") + "\n"
}

// start is `am start -W`, which exits 0 even when it refuses.
func (d *Device) start(component, name, link string) (out, complaint string) {
	out = "Starting: Intent { cmp=" + component + " }\n"
	if component == "" {
		component = name + "/.MainActivity"
	}
	name, activity, _ := strings.Cut(component, "/")
	switch {
	case link != "" && !strings.HasPrefix(link, "sample://"):
		return out, "Error: Activity not started, unable to resolve Intent { act=android.intent.action.VIEW dat=" +
			link + " }\n"
	case activity != ".MainActivity" && activity != ".BrokenActivity":
		return out, "Error type 3\nError: Activity class {" + component + "} does not exist.\n"
	}
	if d.app == nil || d.app.name != name {
		d.lastPID++
		d.app = &app{name: name, pid: d.lastPID, status: "Ready", fields: map[string]string{}}
		d.logf(systemPID, 'I', "ActivityManager", "Start proc %d:%s/u0a123 for top-activity {%s}", d.app.pid, name,
			component)
		d.logf(d.app.pid, 'D', "Main", "onCreate")
		d.logf(systemPID+1, 'E', "Other", "a line of another process")
	}
	if link != "" {
		d.app.status = "Opened " + link
	}
	if activity == ".BrokenActivity" {
		d.crash("java.lang.RuntimeException: Unable to start activity")
	}
	return out + "Status: ok\nLaunchState: COLD\nActivity: " + component +
		"\nTotalTime: 412\nWaitTime: 415\nComplete\n", ""
}

type logEntry struct {
	at    time.Time
	lines string
}

// logf adds an entry in the format of `-v threadtime -v epoch -v usec`.
func (d *Device) logf(pid int, level rune, tag, format string, args ...any) {
	entry := logEntry{at: time.Now().Add(skew)}
	for message := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		entry.lines += fmt.Sprintf("%19d.%06d %5d %5d %c %-8s: %s\n", entry.at.Unix(), entry.at.Nanosecond()/1000, pid,
			pid, level, tag, message)
	}
	d.log = append(d.log, entry)
}

func (d *Device) dumpLog(count, since string) string {
	entries := d.log
	if n, err := strconv.Atoi(count); err == nil {
		entries = entries[max(0, len(entries)-n):]
	}
	from, _ := strconv.ParseFloat(since, 64)
	out := "--------- beginning of main\n"
	for _, entry := range entries {
		if entry.at.Unix() >= int64(from) {
			out += entry.lines
		}
	}
	return out
}
