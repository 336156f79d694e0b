package probe

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// These scripts need only what BusyBox has, so that one reader serves Linux and its containers.
const (
	procProcesses = `cd /proc || exit; ls -ld [0-9]*/exe [0-9]*/cwd; head -c 4096 [0-9]*/stat [0-9]*/cmdline; exit 0`
	procSockets   = `cd "/proc/$1" || exit; ls -l fd; cat net/tcp net/tcp6; exit 0`

	windowsProcesses = `Get-CimInstance Win32_Process | ForEach-Object { "$($_.ProcessId) $($_.ParentProcessId) ` +
		`$($_.CommandLine)" }`
)

// Processes lists the machine's processes.
func (m Machine) Processes(ctx context.Context) ([]Process, error) {
	argv, parse := []string{"ps", "-axww", "-o", "pid=,ppid=,args="}, parsePS
	switch m.System() {
	case "linux":
		argv, parse = []string{"env", "LC_ALL=C", "QUOTING_STYLE=literal", "sh", "-c", procProcesses}, parseProc
	case "windows":
		argv = []string{"powershell", "-NoProfile", "-Command", windowsProcesses}
	}
	text, err := m.Run(ctx, argv...)
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w. Connect by port", err)
	}
	all := parse(text)
	if argv[0] == "ps" {
		names, _ := m.Run(ctx, "ps", "-ax", "-o", "pid=,ucomm=") // Without them, a program goes by its title.
		nameProgramsOfPS(all, names)
	}
	return all, nil
}

// nameProgramsOfPS mends what the first word of a line of ps gets wrong: a path with a space,
// and a title such as "next-server". names has each pid, and the kernel's name for its program.
func nameProgramsOfPS(all []Process, names string) {
	kernel := map[int]string{}
	for line := range strings.Lines(names) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, _ := strconv.Atoi(id)
		kernel[pid] = strings.TrimSpace(name)
	}
	for i, p := range all {
		if name := kernel[p.PID]; name != "" && !strings.Contains(p.Program, "/") {
			all[i].Program = name
		}
		for n := 1; n <= min(len(p.Args), 8) && filepath.IsAbs(p.Program); n++ {
			path := strings.Join(p.Args[:n], " ")
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				all[i].Program, all[i].Args = path, append([]string{path}, p.Args[n:]...)
				break
			}
		}
	}
}

// Sockets lists a process's TCP ports.
func (m Machine) Sockets(ctx context.Context, pid int) (Sockets, error) {
	id := strconv.Itoa(pid)
	// lsof fails when it finds nothing.
	argv, parse := []string{"sh", "-c", `lsof -nP -a -iTCP -Fn -p "$1"; kill -0 "$1"`, "sh", id}, parseLsof
	switch m.System() {
	case "linux":
		argv, parse = []string{"sh", "-c", procSockets, "sh", id}, parseProcSockets
	case "windows":
		argv, parse = []string{"netstat", "-ano"}, func(text string) Sockets { return parseNetstat(text, id) }
	}
	text, err := m.Run(ctx, argv...)
	if err != nil {
		return Sockets{}, fmt.Errorf("cannot list the ports of process %d, which may have exited: %w", pid, err)
	}
	s := parse(text)
	slices.Sort(s.Listening)
	s.Listening = slices.Compact(s.Listening)
	return s, nil
}

func parseProc(text string) []Process {
	sections := strings.Split(text, "\n==> ")
	links := map[string]string{}
	for line := range strings.Lines(sections[0]) {
		if left, target, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " -> "); ok {
			links[left[strings.LastIndexByte(left, ' ')+1:]] = strings.TrimSuffix(target, " (deleted)")
		}
	}
	var all []Process
	index := map[string]int{}
	for _, section := range sections[1:] {
		name, body, _ := strings.Cut(section, " <==\n")
		id, file, _ := strings.Cut(name, "/")
		if i, known := index[id]; known && file == "cmdline" {
			all[i].Args = strings.FieldsFunc(body, func(r rune) bool { return r == 0 })
			continue
		}
		// The program's name comes first, in brackets, and may hold anything.
		fields := strings.Fields(body[strings.LastIndexByte(body, ')')+1:])
		if pid, err := strconv.Atoi(id); err == nil && file == "stat" && len(fields) > 1 {
			parent, _ := strconv.Atoi(fields[1])
			index[id] = len(all)
			all = append(all, Process{PID: pid, Parent: parent, Program: links[id+"/exe"], Dir: links[id+"/cwd"]})
		}
	}
	return all
}

// parsePS reads lines of pid, parent and command line. Windows quotes a program's path.
func parsePS(text string) []Process {
	var all []Process
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		p := Process{Args: fields[2:]}
		if quoted := strings.SplitN(line, `"`, 3); fields[2][0] == '"' && len(quoted) == 3 {
			p.Args = append([]string{quoted[1]}, strings.Fields(quoted[2])...)
		}
		p.Program = p.Args[0]
		p.PID, _ = strconv.Atoi(fields[0])
		p.Parent, _ = strconv.Atoi(fields[1])
		all = append(all, p)
	}
	return all
}

func parseProcSockets(text string) (s Sockets) {
	const established, listening = "01", "0A"
	own := map[string]bool{}
	for line := range strings.Lines(text) {
		if _, inode, ok := strings.Cut(line, "socket:["); ok {
			inode, _, _ = strings.Cut(inode, "]")
			own[inode] = true
		} else if f := strings.Fields(line); len(f) > 9 && own[f[9]] {
			switch f[3] {
			case listening:
				s.Listening = append(s.Listening, portOf(f[1], 16))
			case established:
				s.Connected = append(s.Connected, Connection{portOf(f[1], 16), portOf(f[2], 16)})
			}
		}
	}
	return s
}

func parseLsof(text string) (s Sockets) {
	for line := range strings.Lines(text) {
		switch near, far, connected := strings.Cut(line, "->"); {
		case line[0] != 'n':
		case connected:
			s.Connected = append(s.Connected, Connection{portOf(near, 10), portOf(far, 10)})
		default:
			s.Listening = append(s.Listening, portOf(line, 10))
		}
	}
	return s
}

// parseNetstat knows a listener by its peer's port of 0: the state's name is translated.
func parseNetstat(text, pid string) (s Sockets) {
	for line := range strings.Lines(text) {
		f := strings.Fields(line)
		if len(f) < 5 || f[0] != "TCP" || f[len(f)-1] != pid {
			continue
		}
		if peer := portOf(f[2], 10); peer != 0 {
			s.Connected = append(s.Connected, Connection{portOf(f[1], 10), peer})
		} else {
			s.Listening = append(s.Listening, portOf(f[1], 10))
		}
	}
	return s
}

func portOf(address string, base int) int {
	port, _ := strconv.ParseUint(strings.TrimSpace(address[strings.LastIndexByte(address, ':')+1:]), base, 16)
	return int(port)
}
