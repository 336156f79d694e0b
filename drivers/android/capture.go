package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// marker is a device setting that holds "PORT OLD" while our proxy is set, so
// that one left by a device that lost power can be undone.
const marker = "proofmark_proxy"

// capture is the proxy, and the shell on the device that will unset it.
type capture struct {
	proxy *proxy
	guard io.Closer
	ended <-chan struct{}
}

// restore returns the script that puts the old setting back, unless someone has set another since.
func restore(port, old string) string {
	undo := line("settings", "put", "global", "http_proxy", old)
	if old == "null" || old == "" {
		// Android keeps using a proxy whose setting is merely deleted, and reads ":0" a moment later.
		undo = "settings put global http_proxy :0; sleep 1; settings delete global http_proxy"
	}
	return fmt.Sprintf(`if [ "$(settings get global http_proxy)" = %s ]; then %s; fi; settings delete global %s`,
		line("127.0.0.1:"+port), undo, marker)
}

// repairProxy undoes a capture that nobody is running, and reports whether somebody is.
func (d *driver) repairProxy(ctx context.Context) (inUse bool, err error) {
	value, err := d.shell(ctx, "settings get global "+marker)
	port, old, _ := strings.Cut(value, " ")
	if err != nil || port == "null" || port == "" {
		return false, err
	}
	tunnels, err := d.do(ctx, "reverse", "--list")
	if err != nil || strings.Contains(string(tunnels), "tcp:"+port+" ") {
		return err == nil, err
	}
	_, err = d.shell(ctx, restore(port, old))
	return false, err
}

func (d *driver) startCapture(ctx context.Context) error {
	if inUse, err := d.repairProxy(ctx); err != nil {
		return err
	} else if inUse {
		return fmt.Errorf("another session is capturing on %s; stop it there, "+
			"or run `adb reverse --remove-all` if it has ended", d.serial)
	}
	old, err := d.shell(ctx, "settings get global http_proxy")
	if err != nil {
		return err
	}
	p, err := startProxy(device{serial: d.serial}.emulator())
	if err != nil {
		return err
	}
	d.capture = &capture{proxy: p}
	if _, err := d.do(ctx, "reverse", "tcp:"+p.port, "tcp:"+p.port); err != nil {
		return err
	}
	// One shell sets the proxy, waits for the end of its input, and unsets it.
	// That end comes however the connection does: a stop, a kill or a pulled cable.
	address := "127.0.0.1:" + p.port
	script := fmt.Sprintf(
		"trap '' HUP PIPE; %s; settings put global http_proxy %s; read _; { %s; } </dev/null >/dev/null 2>&1",
		line("settings", "put", "global", marker, p.port+" "+old), address, restore(p.port, old))
	if d.capture.guard, d.capture.ended, err = d.adb.hold("-s", d.serial, "shell", script); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	for {
		if now, err := d.shell(ctx, "settings get global http_proxy"); err == nil && now == address {
			return nil
		}
		if d.capture.over() || !toolset.Pause(ctx, 50*time.Millisecond) {
			return errors.New("the device did not take the proxy setting; " +
				"some phones need \"USB debugging (Security settings)\" for it")
		}
	}
}

func (c *capture) over() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (d *driver) stopCapture(ctx context.Context) error {
	c := d.capture
	if c == nil {
		return nil
	}
	d.capture = nil
	defer c.proxy.close()
	var err error
	if c.guard != nil {
		err = c.guard.Close()
	}
	// A device that cannot be reached has dropped the tunnel and run the guard's last step.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if _, gone := d.do(ctx, "reverse", "--remove", "tcp:"+c.proxy.port); gone == nil {
		_, err = d.repairProxy(ctx)
	}
	return err
}

type networkArgs struct {
	Action string `json:"action" jsonschema:"start, read or stop"`
	Expect string `json:"expect,omitempty" jsonschema:"text to wait for in a line: METHOD URL STATUS"`
	toolset.Timeout
}

func (d *driver) network(ctx context.Context, a networkArgs) (result drivers.Result, err error) {
	switch {
	case a.Action == "start":
		if err := d.attach(ctx, ""); err != nil {
			return result, err
		}
		if d.capture == nil || d.capture.over() {
			if err := cmp.Or(d.stopCapture(ctx), d.startCapture(ctx)); err != nil {
				return result, errors.Join(err, d.stopCapture(ctx))
			}
		}
		return drivers.Result{
			Text: "Capturing HTTP on " + d.serial + "; connections that are open already are not seen",
		}, nil
	case a.Action != "read" && a.Action != "stop":
		return result, fmt.Errorf("action is %q; give start, read or stop", a.Action)
	case d.capture == nil:
		return result, errors.New("nothing is being captured; use the action start")
	}

	waiting, cancel, err := a.Bound(ctx)
	if err != nil {
		return result, err
	}
	defer cancel()
	c := d.capture
	for a.Expect != "" && !c.proxy.saw(a.Expect) && err == nil {
		if c.over() || !toolset.Pause(waiting, 20*time.Millisecond) {
			err = drivers.Missed(fmt.Errorf("no request had %q in time: %s", a.Expect, c.proxy.report(false)))
		}
	}
	if err == nil {
		result.Text, result.Expectation = c.proxy.report(true), a.Expect != ""
	}
	result.Errors = c.proxy.takeErrors()
	if c.over() && a.Action == "read" {
		err = errors.Join(errors.New("the capture ended with the connection to the device; use the action start"), err)
	}
	if c.over() || a.Action == "stop" {
		err = errors.Join(err, d.stopCapture(ctx))
	}
	return result, err
}
