package terminal

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"

	"proofmark/drivers/process"
	"proofmark/drivers/toolset"
)

// maxUnread is the output, in bytes since the last call began, at which a
// program is ended. Memory is bounded anyway; this keeps a runaway loop from
// using a core for the rest of the session.
const maxUnread = 16 << 20

// program is one command and its terminal. Three goroutines serve it, and all
// end when it does: pump, and the two that carry its input.
type program struct {
	id, name, command string
	tree              *process.Tree
	pty               *device
	display           *display
	queue             chan keystrokes

	received, unread atomic.Int64  // bytes of output
	flooded, stopped atomic.Bool   // why we ended it, if we did
	changed          chan struct{} // signalled after output
	done             chan struct{} // closed once it has exited and all its output is read
	code             int           // set before done; 128+N after signal N

	// These belong to the driver's calls.
	own           bool // it is one of the project's
	interrupted   bool // it was sent Ctrl+C
	exitExplained bool // its exit was expected or has been reported
	// met holds the words of each expectation that was met, and whether there has been input since.
	met map[string]bool
}

func start(cmd *exec.Cmd, name, command string, cols, rows int) (*program, error) {
	pty, tree, err := startOnDevice(cmd, cols, rows)
	if err != nil {
		return nil, err
	}
	p := &program{
		id: rand.Text(), name: name, command: command, tree: tree, pty: pty,
		display: newDisplay(cols, rows),
		queue:   make(chan keystrokes, 2*maxKeys),
		changed: make(chan struct{}, 1),
		done:    make(chan struct{}),
		met:     map[string]bool{},
	}
	go p.collectInput()
	go p.deliverInput()
	go p.pump()
	return p, nil
}

// pump feeds the display until the program is gone.
func (p *program) pump() {
	exited := make(chan int)
	go func() {
		code := p.tree.Wait()
		p.pty.hangUp()
		exited <- code
	}()
	buffer := make([]byte, 32<<10)
	for {
		n, err := p.pty.read(buffer)
		if n > 0 && !p.flooded.Load() {
			p.display.write(buffer[:n])
			p.received.Add(int64(n))
			select {
			case p.changed <- struct{}{}:
			default:
			}
			if p.unread.Add(int64(n)) > maxUnread {
				p.flooded.Store(true)
				go p.tree.End()
			}
		}
		if err != nil {
			break
		}
	}
	p.code = <-exited
	p.pty.close()
	p.display.close()
	close(p.done)
}

func (p *program) over() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// end returns once the program and all that it started are gone.
func (p *program) end() {
	select {
	case <-p.tree.Done():
	default:
		p.stopped.Store(true)
	}
	p.tree.End()
	<-p.done
}

// failure says why nothing that was read from the program can count.
func (p *program) failure() error {
	switch {
	case p.flooded.Load():
		<-p.done
		return fmt.Errorf(
			"%s printed more than %d MiB between two calls and was ended; send its output to a file or through tail",
			label(p.command), maxUnread>>20)
	case p.neverRan():
		return fmt.Errorf("the shell could not run %s; check its name and cwd, and that it is built\n%s",
			label(p.command), p.display.screen())
	}
	return nil
}

func (p *program) neverRan() bool {
	// 9009 is cmd.exe's code for a program that it cannot find.
	return p.over() && (p.code == 126 || p.code == 127 || p.code == 9009) || p.display.onlyShellErrors()
}

func (p *program) status() string {
	switch {
	case !p.over():
		return label(p.command) + " is running"
	case p.stopped.Load() || p.flooded.Load():
		return label(p.command) + " was stopped"
	case signalName(p.code) != "":
		return fmt.Sprintf("%s was ended by %s (exit code %d)", label(p.command), signalName(p.code), p.code)
	}
	return fmt.Sprintf("%s exited with code %d", label(p.command), p.code)
}

// describe returns one line about the program, then its screen.
func (p *program) describe() string {
	return p.status() + " (" + p.display.geometry() + ")\n" + p.display.screen()
}

func label(command string) string {
	return "`" + toolset.Clip(strings.Join(strings.Fields(command), " "), 400) + "`"
}
