package terminal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/windows"

	"proofmark/drivers/process"
)

// device is our end of a pseudoconsole (ConPTY).
type device struct {
	input, output *os.File

	mu      sync.Mutex
	console windows.Handle // 0 once it is closed
}

// startOnDevice starts cmd in a new pseudoconsole.
func startOnDevice(cmd *exec.Cmd, cols, rows int) (*device, *process.Tree, error) {
	keys, input, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer keys.Close()
	output, screen, err := os.Pipe()
	if err != nil {
		input.Close()
		return nil, nil, err
	}
	defer screen.Close()
	d := &device{input: input, output: output}
	err = windows.CreatePseudoConsole(size(cols, rows), windows.Handle(keys.Fd()), windows.Handle(screen.Fd()), 0,
		&d.console)
	if err != nil {
		d.close()
		return nil, nil, fmt.Errorf("create a pseudoconsole: %w", err)
	}
	tree, err := process.StartInConsole(cmd, d.console)
	if err != nil {
		d.close()
		return nil, nil, err
	}
	return d, tree, nil
}

func size(cols, rows int) windows.Coord { return windows.Coord{X: int16(cols), Y: int16(rows)} }

func (d *device) read(buffer []byte) (int, error) { return d.output.Read(buffer) }

// write needs no time limit: the console takes all input, whether or not the program reads it.
func (d *device) write(data []byte) error {
	_, err := d.input.Write(data)
	return err
}

// hangUp makes read fail after the last output. A console outlives its programs until
// it is closed, and its end of the pipe can outlive the console, as it does under Wine.
func (d *device) hangUp() {
	d.closeConsole()
	time.AfterFunc(2*time.Second, func() { d.output.Close() })
}

func (d *device) closeConsole() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.console != 0 {
		windows.ClosePseudoConsole(d.console)
		d.console = 0
	}
}

// close ends the pipes first: a console that is closed waits until its output has been read.
func (d *device) close() {
	d.input.Close()
	d.output.Close()
	d.closeConsole()
}

func (d *device) resize(cols, rows int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.console == 0 {
		return errors.New("the terminal is closed")
	}
	return windows.ResizePseudoConsole(d.console, size(cols, rows))
}

// lineMode cannot see a console's modes from outside. It assumes an echo, so that what is typed never counts as output.
func (d *device) lineMode() (echo, lines bool) { return true, false }

// signalName knows the one exit code that stands for a signal.
func signalName(code int) string {
	if windows.NTStatus(code) == windows.STATUS_CONTROL_C_EXIT {
		return "SIGINT"
	}
	return ""
}
