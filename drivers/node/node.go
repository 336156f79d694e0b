// Package node is the Node cycle: drivers/probe over the V8 inspector.
//
// A hit pauses the process for the few messages that read its frame. V8 resumes
// it and drops every breakpoint when the socket closes, however Proofmark ends.
// The hooks of hooks.js take themselves out when their lease is not renewed.
package node

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/probe"
)

const (
	defaultPort = 9229
	// openLimit is how long a signalled process gets to open its inspector.
	openLimit = 10 * time.Second
	relay     = `const s = require('net').connect(+process.argv[1], '127.0.0.1'); ` +
		`process.stdin.pipe(s).pipe(process.stdout); s.on('close', () => process.stdin.destroy())`
)

// Platform returns the Node cycle.
func Platform() drivers.Platform {
	const files = "*.{ts,js,mjs,cjs}"
	patterns := []string{"**/server.{ts,js,mjs,cjs}"}
	for _, folder := range []string{
		"server", "src/server", "backend", "api", "src/api", "pages/api", "app/api", "routes",
	} {
		patterns = append(patterns, folder+"/**/"+files)
	}
	return probe.Platform(probe.Runtime{
		Name: "node", Prefix: "ndt_", Title: "Node",
		Summary:  "Node.js servers: probes, logs and outbound HTTP, through the inspector",
		Patterns: patterns,
		Start:    "node --inspect app.js", DefaultPort: defaultPort,
		Runs: runs, Relay: []string{"-e", relay}, Listen: listen, Attach: attach,
	})
}

// runs goes by the executable, since a program can change its title and the
// signal that opens the inspector ends anything else.
func runs(p probe.Process) bool {
	return slices.Contains([]string{"node", "nodejs", "node.exe"}, filepath.Base(p.Program)) &&
		!slices.Contains(p.Args, relay)
}

// listen returns only a port that the process itself holds: when its inspector's
// port is taken, a signalled process merely logs that, and another would answer.
func listen(ctx context.Context, m probe.Machine, p probe.Process) (port int, opened bool, err error) {
	before, err := m.Sockets(ctx, p.PID)
	if err != nil {
		return 0, false, err
	}
	wanted := inspectorPort(p.Args)
	if slices.Contains(before.Listening, wanted) {
		return wanted, false, nil
	}
	signal := []string{"sh", "-c", `kill -USR1 "$1"`, "sh", strconv.Itoa(p.PID)}
	if m.System() == "windows" {
		signal = []string{p.Program, "-e", fmt.Sprintf("process._debugProcess(%d)", p.PID)}
	}
	if _, err := m.Run(ctx, signal...); err != nil {
		return 0, false, fmt.Errorf("cannot signal process %d: %w. Start it with --inspect and connect by port",
			p.PID, err)
	}
	m = m.Through(p.Program, "-e", relay)
	asked := map[int]bool{}
	for start := time.Now(); time.Since(start) < openLimit; time.Sleep(50 * time.Millisecond) {
		now, err := m.Sockets(ctx, p.PID)
		if err != nil {
			return 0, false, err
		}
		for _, port := range now.Listening {
			// The app's own ports are asked last: it would log the question.
			isNew := !slices.Contains(before.Listening, port)
			if asked[port] || !isNew && time.Since(start) < time.Second {
				continue
			}
			if asked[port] = true; isInspector(ctx, client(m.Dialer(port)), port) {
				return port, isNew, nil
			}
		}
	}
	return 0, false,
		fmt.Errorf("process %d did not open its inspector; most likely port %d is taken. "+
			"Start it with --inspect-port=0, which picks a free one", p.PID, wanted)
}

func isInspector(ctx context.Context, c *http.Client, port int) bool {
	_, err := socketPath(ctx, c, port)
	return err == nil
}

// inspectorPort reads --inspect=host:port and its kin.
func inspectorPort(args []string) int {
	port := defaultPort
	for _, arg := range args {
		if strings.HasPrefix(arg, "--inspect") {
			if n, err := strconv.Atoi(arg[strings.LastIndexAny(arg, "=:")+1:]); err == nil {
				port = n
			}
		}
	}
	return port
}
