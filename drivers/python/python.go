// Package python is the Python cycle: drivers/probe over debugpy.
//
// A line probe is a breakpoint whose condition records the frame and is false,
// so it never stops the process. An exception does stop it for a moment; debugpy
// resumes it and drops every breakpoint when the socket closes, however
// Proofmark ends. The hooks of hooks.py then take themselves out.
package python

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/probe"
)

const (
	start = "python -m debugpy --listen 5678 app.py"
	// openLimit is how long debugpy gets to listen once it is in the process.
	openLimit = 20 * time.Second
	relay     = `import os, socket, sys, threading
s = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
def up():
    for data in iter(lambda: os.read(0, 65536), b""): s.sendall(data)
    os._exit(0)
threading.Thread(target=up, daemon=True).start()
for data in iter(lambda: s.recv(65536), b""): sys.stdout.buffer.write(data); sys.stdout.buffer.flush()
os._exit(0)`
)

// Platform returns the Python cycle.
func Platform() drivers.Platform {
	patterns := []string{"**/{views,urls,models,tasks,app,main,server,wsgi,asgi}.py"}
	for _, folder := range []string{
		"server", "src/server", "backend", "api", "src/api", "app", "src/app", "routes", "services",
	} {
		patterns = append(patterns, folder+"/**/*.py")
	}
	return probe.Platform(probe.Runtime{
		Name: "python", Prefix: "pdt_", Title: "Python",
		Summary:  "Python servers: probes, logs, threads and outbound HTTP, through debugpy",
		Patterns: patterns,
		Start:    start, DefaultPort: 5678, Threads: true,
		Runs: runs, Relay: []string{"-c", relay}, Listen: listen, Attach: attach,
	})
}

func runs(p probe.Process) bool {
	return strings.HasPrefix(strings.ToLower(filepath.Base(p.Program)), "python") && !isAdapter(p) &&
		!slices.Contains(p.Args, relay) &&
		!strings.Contains(p.Command(), "from multiprocessing.resource_tracker import")
}

func isAdapter(p probe.Process) bool {
	return slices.Contains(p.Args, "--for-server") && strings.Contains(p.Command(), "debugpy")
}

// listen finds the process's debugpy, and puts one into it if it has none.
func listen(ctx context.Context, m probe.Machine, p probe.Process) (port int, opened bool, err error) {
	if port, err = adapterPort(ctx, m, p.PID); port != 0 || err != nil {
		return port, false, err
	}
	// One that was started with debugpy is only not ready yet.
	failure := fmt.Errorf("the debugpy of process %d has ended, or was started without --listen: restart the program",
		p.PID)
	if opened = !slices.Contains(p.Args, "debugpy"); opened {
		words, err := inject(ctx, m, p)
		if err != nil {
			return 0, false, err
		}
		failure = cannotInject(p, words)
	}
	for begun := time.Now(); time.Since(begun) < openLimit; time.Sleep(100 * time.Millisecond) {
		if port, err = adapterPort(ctx, m, p.PID); port != 0 || err != nil {
			return port, opened, err
		}
	}
	return 0, false, failure
}

// adapterPort returns the port on which the process's debugpy takes clients, or
// 0. That is a process of its own, known by the target's connection to it.
func adapterPort(ctx context.Context, m probe.Machine, pid int) (int, error) {
	own, err := m.Sockets(ctx, pid)
	if err != nil || len(own.Connected) == 0 {
		return 0, err
	}
	all, err := m.Processes(ctx)
	for _, p := range all {
		if !isAdapter(p) {
			continue
		}
		// An adapter that has just exited is not this one.
		sockets, _ := m.Sockets(ctx, p.PID)
		i := slices.IndexFunc(sockets.Connected, func(c probe.Connection) bool {
			return slices.Contains(own.Connected, probe.Connection{Near: c.Far, Far: c.Near})
		})
		if i < 0 {
			continue
		}
		// It may also listen for the target's children, on the port that the target came in by.
		ports := slices.DeleteFunc(sockets.Listening, func(port int) bool { return port == sockets.Connected[i].Near })
		if len(ports) > 1 {
			return 0, fmt.Errorf("the debugpy of process %d serves another debugger: disconnect that first, "+
				"with pdt_disconnect if it is the agent's", pid)
		}
		if len(ports) == 1 {
			return ports[0], nil
		}
	}
	return 0, err
}

// inject has debugpy put itself into a running process, and returns the end of its output.
func inject(ctx context.Context, m probe.Machine, p probe.Process) (string, error) {
	interpreter, err := withDebugpy(ctx, m, p)
	if err != nil {
		return "", err
	}
	log, err := os.CreateTemp("", "proofmark-debugpy-")
	if err != nil {
		return "", err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	// This short program is never killed, with Proofmark or on a timeout: ending
	// gdb while it calls into the process would leave that stopped, or crash it.
	cmd := m.Command(interpreter, "-m", "debugpy", "--listen", "127.0.0.1:0", "--configure-subProcess", "false",
		"--pid", strconv.Itoa(p.PID))
	cmd.Dir, cmd.Stdout, cmd.Stderr = os.TempDir(), log, log
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	select {
	case err = <-done:
	case <-ctx.Done():
		return "", cannotInject(p, "it took too long")
	}
	text, _ := os.ReadFile(log.Name())
	words := cmp.Or(probe.LastLine(string(text)), "it gave no reason")
	if err != nil {
		return "", cannotInject(p, words)
	}
	return words, nil
}

func cannotInject(p probe.Process, why string) error {
	return fmt.Errorf("debugpy does not listen in process %d (%s). Attaching to a running process needs gdb (lldb on "+
		"macOS) and the right to trace it; or start the program with `%s`", p.PID, why, start)
}

// withDebugpy returns the process's own interpreter, if it has debugpy. A
// virtual environment's is a link, which Program has already followed.
func withDebugpy(ctx context.Context, m probe.Machine, p probe.Process) (string, error) {
	var candidates []string
	if len(p.Args) > 0 && strings.HasPrefix(filepath.Base(p.Args[0]), "python") {
		if filepath.IsAbs(p.Args[0]) {
			candidates = append(candidates, p.Args[0])
		} else if strings.Contains(p.Args[0], "/") && p.Dir != "" {
			candidates = append(candidates, p.Dir+"/"+p.Args[0])
		}
	}
	if len(candidates) == 0 && m.System() == "linux" {
		const script = `tr '\0' '\n' <"/proc/$1/environ" | sed -n 's/^VIRTUAL_ENV=//p'`
		if folder, _ := m.Run(ctx, "sh", "-c", script, "sh", strconv.Itoa(p.PID)); folder != "" {
			candidates = append(candidates, strings.TrimSpace(folder)+"/bin/python")
		}
	}
	candidates = append(candidates, p.Program)
	for _, interpreter := range candidates {
		if _, err := m.Run(ctx, interpreter, "-c", "import sys; del sys.path[0]; import debugpy"); err == nil {
			return interpreter, nil
		}
	}
	return "", cmp.Or(ctx.Err(),
		fmt.Errorf("process %d has no debugpy: run `%s -m pip install debugpy` and connect again", p.PID,
			candidates[0]))
}
