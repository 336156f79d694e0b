//go:build e2e

package adbsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Settings is the package that every device has from the start.
const Settings = "com.android.settings"

// APK returns the content of a file that installs as the given package.
func APK(name string) []byte { return []byte("simulated apk " + name) }

// Device is a simulated device. Its methods are safe for concurrent use.
type Device struct {
	Serial   string
	listener net.Listener

	mu        sync.Mutex
	link      *link
	plugged   bool
	powerOff  context.CancelFunc // ends every shell at once
	power     context.Context
	commands  [][]string
	settings  map[string]string
	proxy     string // the one in force, which deleting its setting does not change
	files     map[string]string
	installed map[string]time.Time
	log       []logEntry
	lastPID   int
	app       *app // the one that is running
	busyDumps int
}

func (s *Server) newDevice() *Device {
	d := &Device{
		listener: listen(s.t), plugged: true, lastPID: 4000,
		settings: map[string]string{}, files: map[string]string{},
		installed: map[string]time.Time{Settings: time.Now()},
	}
	d.power, d.powerOff = context.WithCancel(context.Background())
	d.logf(systemPID, 'I', "ActivityManager", "System now ready")
	s.t.Cleanup(func() {
		d.listener.Close()
		d.LosePower()
	})
	go func() {
		for {
			conn, err := d.listener.Accept()
			if err != nil {
				return
			}
			go d.serve(conn)
		}
	}()
	return d
}

func (d *Device) serve(conn net.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	l := &link{conn: conn, ctx: ctx, streams: map[uint32]*stream{}, tunnels: map[string]string{}}
	d.mu.Lock()
	plugged := d.plugged
	if plugged {
		d.link = l
	}
	d.mu.Unlock()
	if plugged {
		l.serve(d.service)
	}
}

func (d *Device) setPlugged(plugged bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.plugged = plugged; !plugged && d.link != nil {
		d.link.conn.Close()
	}
}

// LosePower ends every process with no chance to clean up, and unplugs the device. Settings last.
func (d *Device) LosePower() {
	d.mu.Lock()
	d.powerOff()
	d.power, d.powerOff = context.WithCancel(context.Background())
	d.app = nil
	d.mu.Unlock()
	d.setPlugged(false)
}

// Commands returns the words of every command that the device's shell has run.
func (d *Device) Commands() [][]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.commands)
}

// Proxy returns the proxy that apps are using, or "".
func (d *Device) Proxy() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.proxy
}

// Animate makes the next dumps of the screen fail, as they do while it moves.
func (d *Device) Animate(dumps int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busyDumps = dumps
}

func (d *Device) service(name string, s *stream) {
	switch kind, rest, _ := strings.Cut(name, ":"); {
	case strings.HasPrefix(kind, "shell,v2"):
		stdin, feed, err := os.Pipe()
		if err != nil {
			return
		}
		defer stdin.Close()
		go copyShellInput(feed, s)
		code := d.shell(s, rest, stdin, shellWriter{s, shellStdout}, shellWriter{s, shellStderr})
		_, _ = shellWriter{s, shellExit}.Write([]byte{code})
	case kind == "exec":
		d.shell(s, rest, nil, s, s)
	case kind == "reverse":
		_, _ = io.WriteString(s, s.link.reverse(rest))
	}
}

// reverse answers the requests of `adb reverse`.
func (l *link) reverse(request string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch verb, rest, _ := strings.Cut(request, ":"); verb {
	case "forward":
		from, to, _ := strings.Cut(rest, ";")
		l.tunnels[from] = to
	case "killforward":
		delete(l.tunnels, rest)
	case "list-forward":
		var list string
		for from, to := range l.tunnels {
			list += fmt.Sprintf("host %s %s\n", from, to)
		}
		return fmt.Sprintf("%04x%s", len(list), list)
	}
	return "OKAY"
}

// shell runs a command line. As under adbd, a closed stream hangs the shell up, unless it ignores that.
func (d *Device) shell(s *stream, line string, stdin io.Reader, stdout, stderr io.Writer) byte {
	script, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(line), "")
	if err != nil {
		fmt.Fprintln(stderr, "/system/bin/sh:", err)
		return 1
	}
	d.mu.Lock()
	power := d.power
	d.mu.Unlock()
	var ignoresHangup atomic.Bool
	runner, err := interp.New(interp.StdIO(stdin, stdout, stderr), interp.Env(expand.ListEnviron()),
		interp.OpenHandler(func(_ context.Context, path string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
			if path != "/dev/null" {
				return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrPermission}
			}
			return os.OpenFile(os.DevNull, flag, 0)
		}),
		interp.ReadDirHandler2(func(context.Context, string) ([]fs.DirEntry, error) { return nil, nil }),
		interp.CallHandler(func(_ context.Context, words []string) ([]string, error) {
			if s.ctx.Err() != nil && !ignoresHangup.Load() {
				return nil, errors.New("hung up")
			}
			if len(words) > 2 && words[0] == "trap" && words[1] == "" {
				ignoresHangup.Store(slices.Contains(words, "HUP"))
				return []string{"true"}, nil
			}
			return words, nil
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, words []string) error {
				streams := interp.HandlerCtx(ctx)
				out, complaint, code := d.run(words, s)
				_, _ = io.WriteString(streams.Stdout, out)
				_, _ = io.WriteString(streams.Stderr, complaint)
				if code != 0 {
					return interp.ExitStatus(code)
				}
				return nil
			}
		}))
	if err == nil {
		err = runner.Run(power, script)
	}
	var status interp.ExitStatus
	if err != nil && !errors.As(err, &status) {
		return 1
	}
	return byte(status)
}
