package process

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// stateZombie is SZOMB in sys/proc.h.
const stateZombie = 5

func processTable() []entry {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]entry, len(processes))
	for i := range processes {
		table[i] = entryOf(&processes[i])
	}
	return table
}

func lookUp(pid int) (entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return entryOf(info), true
}

func entryOf(info *unix.KinfoProc) entry {
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return entry{
		pid: pid, parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid), session: session,
		started: uint64(info.Proc.P_starttime.Nano()), zombie: info.Proc.P_stat == stateZombie,
	}
}

func marked(pid int, mark string) bool {
	argumentsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argumentsAndEnviron, []byte(mark))
}

// commandLine reads the number of arguments, the program's path, padding, and the arguments.
func commandLine(pid int) string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(data) < 4 {
		return ""
	}
	path, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return filepath.Base(path) + "\x00" + strings.Join(words[:count], "\x00") + "\x00"
}

func ownProgram() (string, error) { return os.Executable() }
