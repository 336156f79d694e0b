package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

func processTable() []entry {
	// A /proc that was mounted for another namespace gives other processes these ids.
	if self, err := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return nil
	}
	names, _ := os.ReadDir("/proc")
	var table []entry
	for _, name := range names {
		if pid, err := strconv.Atoi(name.Name()); err == nil {
			if e, ok := lookUp(pid); ok {
				table = append(table, e)
			}
		}
	}
	return table
}

func lookUp(pid int) (entry, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The program's name comes first, in brackets, and may hold anything.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) < 20 {
		return entry{}, false
	}
	// A process whose main thread has ended shows as a zombie while others run.
	e := entry{pid: pid, zombie: fields[0] == "X" || fields[0] == "Z" && fields[17] == "1"}
	e.parent, _ = strconv.Atoi(fields[1])
	e.group, _ = strconv.Atoi(fields[2])
	e.session, _ = strconv.Atoi(fields[3])
	e.started, _ = strconv.ParseUint(fields[19], 10, 64)
	return e, true
}

// Tick is the unit in which Linux gives a process's start.
const Tick = 10 * time.Millisecond

// Started returns when a process began, to within a few Ticks. It exists on Linux alone.
func Started(pid int) (time.Time, bool) {
	e, ok := lookUp(pid)
	text, _ := os.ReadFile("/proc/uptime")
	now := time.Now()
	seconds, _, _ := strings.Cut(string(text), " ")
	uptime, err := time.ParseDuration(seconds + "s")
	return now.Add(time.Duration(e.started)*Tick - uptime), ok && err == nil
}

func marked(pid int, mark string) bool {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environ, []byte(mark))
}

func commandLine(pid int) string {
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
	arguments, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.TrimSpace(string(name)) + "\x00" + string(arguments)
}

// ownProgram still works after an upgrade has replaced or removed the file.
func ownProgram() (string, error) {
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
