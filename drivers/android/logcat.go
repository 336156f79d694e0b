package android

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

const (
	maxLogLines = 5000 // unread
	maxCrashes  = 10   // in one reply
	levels      = "VDIWEF"
	// dumpLog prints "seconds.micros pid tid level tag: message".
	dumpLog = "logcat -d -b main -b system -b crash -v threadtime -v epoch -v usec"
)

var (
	logLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(\d+)\.\d+\s+(\d+)\s+\d+ ([VDIWEF]) (.*?)\s*: (.*)$`)
	})
	// processLine matches the system's report that a process has started, crashed or hung.
	processLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:Start proc (\d+):|Process: |ANR in )([\w.]+)`)
	})
	faultName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\w+(?:Exception|Error)\b|\bSIG[A-Z]+`)
	})
)

// appLog picks one app's lines out of the device's log, which it never clears.
type appLog struct {
	name   string
	pids   map[string]bool
	second int64           // of the newest line, by the device's clock
	seen   map[string]bool // the lines of the last dump, which the next one overlaps

	unread  []string // as "E Tag: message"
	dropped int
	crashes []protocol.ObservedError // not yet reported
	summary []string                 // the crashes among the unread lines

	thrown string // the process whose next line is its uncaught exception
	hung   bool   // an ANR's reason is still to come
}

// openLog starts to follow an app's log from now.
func (d *driver) openLog(ctx context.Context, name string) (*appLog, error) {
	before := &appLog{pids: map[string]bool{}}
	for _, dump := range []func() string{func() string { return dumpLog + " -t 1" }, before.next} {
		output, err := d.shell(ctx, dump())
		if err != nil {
			return nil, fmt.Errorf("cannot read Logcat (Android 8 or later is needed): %w", err)
		}
		before.add(output)
	}
	return &appLog{name: name, pids: map[string]bool{}, second: before.second, seen: before.seen}, nil
}

// next is the command for the lines not yet seen. It reaches back, since
// the lines of different processes may arrive out of order.
func (l *appLog) next() string { return fmt.Sprintf("%s -T %d.0", dumpLog, max(1, l.second-1)) }

func (d *driver) readLog(ctx context.Context) error {
	output, err := d.shell(ctx, d.app.log.next())
	if err == nil {
		d.app.log.add(output)
	}
	return err
}

func (l *appLog) add(dump string) {
	seen := map[string]bool{}
	for raw := range strings.SplitSeq(dump, "\n") {
		raw = strings.TrimSpace(raw)
		fields := logLine().FindStringSubmatch(raw)
		if fields == nil {
			continue
		}
		if seen[raw] = true; !l.seen[raw] {
			second, _ := strconv.ParseInt(fields[1], 10, 64)
			l.second = max(l.second, second)
			l.addLine(fields[2], fields[3], fields[4], fields[5])
		}
	}
	l.seen = seen
	if extra := len(l.unread) - maxLogLines; extra > 0 {
		l.unread, l.dropped = slices.Delete(l.unread, 0, extra), l.dropped+extra
	}
}

func (l *appLog) addLine(pid, level, tag, message string) {
	ours := l.pids[pid]
	about := processLine().FindStringSubmatch(message)
	switch named := about != nil && about[2] == l.name; {
	case named && tag == "ActivityManager" && about[1] != "":
		l.pids[about[1]] = true
	case named && tag == "ActivityManager" && strings.HasPrefix(message, "ANR"):
		ours, l.hung = true, true
		l.report("ANR: "+l.name+" is not responding", "ANR", "not responding")
	case l.hung && tag == "ActivityManager" && strings.HasPrefix(message, "Reason: "):
		ours, l.hung = true, false
	case named && tag == "AndroidRuntime":
		ours, l.pids[pid], l.thrown = true, true, pid
	case pid == l.thrown && tag == "AndroidRuntime",
		ours && tag == "libc" && strings.HasPrefix(message, "Fatal signal"):
		l.thrown = ""
		l.report(l.name+" crashed: "+toolset.Clip(message, 300), faultName().FindAllString(message, 3)...)
	}
	if ours {
		l.unread = append(l.unread, level+" "+tag+": "+message)
	}
}

func (l *appLog) report(text string, keys ...string) {
	if len(l.crashes) < maxCrashes {
		l.crashes = append(l.crashes, protocol.ObservedError{Text: text, Keys: keys})
	}
	if len(l.summary) < maxCrashes {
		l.summary = append(l.summary, text)
	}
}

func (l *appLog) takeCrashes() []protocol.ObservedError {
	crashes := l.crashes
	l.crashes = nil
	return crashes
}

type logcatArgs struct {
	Level string `json:"level,omitempty" jsonschema:"the lowest: V, D, I, W or E"`
	Grep  string `json:"grep,omitempty" jsonschema:"regex"`
	Lines int    `json:"lines,omitempty" jsonschema:"last ones to return; default 60"`
}

func (d *driver) logcat(ctx context.Context, a logcatArgs) (result drivers.Result, err error) {
	lowest := strings.Index(levels, strings.ToUpper(cmp.Or(a.Level, "V")[:1]))
	if lowest < 0 {
		return result, fmt.Errorf("level is %q; give V, D, I, W, E or F", a.Level)
	}
	grep, err := regexp.Compile(a.Grep)
	if err != nil {
		return result, fmt.Errorf("grep is not valid RE2: %w", err)
	}
	if err := d.launched(ctx); err != nil {
		return result, err
	}
	if err := d.readLog(ctx); err != nil {
		return result, err
	}
	l := d.app.log
	lines := slices.DeleteFunc(l.unread, func(text string) bool {
		return strings.IndexByte(levels, text[0]) < lowest || !grep.MatchString(text)
	})
	head := fmt.Sprintf("Logcat of %s: %s, %s", l.name, toolset.Count(len(lines), "new line"),
		toolset.Count(len(l.summary), "crash report"))
	if l.dropped > 0 {
		head += fmt.Sprintf("; %d older lines were not kept", l.dropped)
	}
	if shown := cmp.Or(max(a.Lines, 0), 60); len(lines) > shown {
		head += fmt.Sprintf("; these are the last %d", shown)
		lines = lines[len(lines)-shown:]
	}
	result = drivers.Result{
		Text: strings.Join(slices.Concat([]string{head}, l.summary, lines), "\n"), Shows: []string{showsLogcat},
	}
	l.unread, l.summary, l.dropped = nil, nil, 0
	return result, nil
}
