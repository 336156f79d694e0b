//go:build unix

package terminal

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/charmbracelet/x/termios"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"proofmark/drivers/process"
)

// device is our end of a pseudo-terminal.
type device struct{ file *os.File }

// startOnDevice starts cmd in a new terminal.
func startOnDevice(cmd *exec.Cmd, cols, rows int) (*device, *process.Tree, error) {
	ours, theirs, err := openPTY(cmd, cols, rows)
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	tree, err := process.Start(cmd)
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	return &device{ours}, tree, nil
}

func (d *device) read(buffer []byte) (int, error) { return d.file.Read(buffer) }

func (d *device) write(data []byte) error {
	_ = d.file.SetWriteDeadline(time.Now().Add(inputLimit))
	_, err := d.file.Write(data)
	return err
}

// hangUp makes read fail soon. Something that escaped the tree may hold the terminal open for ever.
func (d *device) hangUp() { _ = d.file.SetReadDeadline(time.Now().Add(5 * time.Second)) }

func (d *device) close() { d.file.Close() }

func (d *device) resize(cols, rows int) error { return setSize(d.file, cols, rows) }

// openPTY makes a new terminal the controlling one of cmd. It returns our end,
// on which deadlines work, and the program's.
func openPTY(cmd *exec.Cmd, cols, rows int) (ours, theirs *os.File, err error) {
	blocking, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	err = unix.SetNonblock(fd, true)
	ours = os.NewFile(uintptr(fd), blocking.Name())
	if err == nil {
		err = setSize(ours, cols, rows)
	}
	if err != nil {
		ours.Close()
		theirs.Close()
		return nil, nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return ours, theirs, nil
}

// control lends the descriptor to use, without the switch to blocking mode that Fd may make.
func control(file *os.File, use func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

func setSize(file *os.File, cols, rows int) error {
	return control(file, func(fd int) error {
		return termios.SetWinsize(fd, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
}

// lineMode reports whether the terminal echoes input, and whether it hands it over in lines.
func (d *device) lineMode() (echo, lines bool) {
	_ = control(d.file, func(fd int) error {
		modes, err := termios.GetTermios(fd)
		if err == nil {
			echo, lines = modes.Lflag&unix.ECHO != 0, modes.Lflag&unix.ICANON != 0
		}
		return err
	})
	return echo, lines
}

// signalName names the signal behind an exit code of 128+N, or returns "".
func signalName(code int) string {
	if code <= 128 {
		return ""
	}
	return unix.SignalName(syscall.Signal(code - 128))
}
