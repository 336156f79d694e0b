package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

type driver struct {
	runtime Runtime
	host    drivers.Host
	masker  *masker
	// secrets are those of the requests that were sent.
	secrets toolset.Secrets
	// session is nil before the first connection and after a disconnection.
	session *session
}

// session is one connection.
type session struct {
	// subject ties all that is read to the snapshot at the connection's start, since a hit may wait
	// in the store across an edit.
	subject string
	// name finds the process again in another session.
	name    string
	target  Target
	store   *Store
	paths   Paths
	machine Machine
	// port is the debugger's, and app is set for one of the project's apps.
	port   int
	app    drivers.App
	ledger loadedVersions
}

// Call runs a tool, and discounts its result if the process is running out-of-date code.
func (d *driver) Call(ctx context.Context, tool string, args json.RawMessage) (drivers.Result, error) {
	result, err := tools(d.runtime).Call(ctx, d, tool, args)
	if s := d.session; s != nil {
		errs := s.store.takeErrors()
		if doubt := d.doubt(); doubt == "" {
			result.Errors, result.Subject = append(result.Errors, errs...), s.subject
		} else {
			if err != nil {
				err = errors.New(doubt + "\n" + err.Error()) // An expectation that fails on old code is not a Miss.
			} else if result.Expectation {
				err = fmt.Errorf("%s\n%s", doubt, result.Text)
			}
			result = drivers.Result{Text: doubt + "\n" + result.Text, Replay: result.Replay}
		}
	}
	result.Harmless = harmless(args)
	var errs []protocol.ObservedError
	for _, raw := range result.Errors {
		if seen := observedError(d.masker.mask(raw.Text)); !slices.ContainsFunc(errs,
			func(s protocol.ObservedError) bool { return s.Text == seen.Text }) {
			errs = append(errs, seen)
		}
	}
	if result.Errors, result.Secrets = errs, d.secrets.All(); err != nil {
		return drivers.Result{Errors: result.Errors, Replay: result.Replay, Secrets: result.Secrets}, err
	}
	return result, nil
}

// harmless reports whether a call only looks: it sends no request but a GET, and none of its
// expressions calls a function.
func harmless(args json.RawMessage) bool {
	var a struct {
		probeArgs
		Request request
	}
	_ = json.Unmarshal(args, &a) // Each tool has some of these.
	gets := a.Request.Body == "" && (a.Request.Method == "" || strings.EqualFold(a.Request.Method, "GET"))
	return gets && !strings.Contains(a.Condition+a.Log+strings.Join(a.Watch, ""), "(")
}

// sync brings the store up to date. It returns an ended error if the process is gone.
func (d *driver) sync(ctx context.Context) error {
	s := d.session
	err := s.target.Sync(ctx)
	if how := s.store.ending(); how != "" {
		return ended(fmt.Sprintf("process %d %s: start it again if need be, then call %sconnect", s.target.PID(), how,
			d.runtime.Prefix))
	}
	return err
}

// ended is the error of a connection that is over. What it gathered can still be read.
type ended string

func (e ended) Error() string { return string(e) }

func isEnded(err error) bool {
	var e ended
	return errors.As(err, &e)
}

// doubt says why the process does not count as evidence for the code on disk, or returns "".
func (d *driver) doubt() string {
	s := d.session
	loaded := s.store.loadedFiles()
	if len(loaded) == 0 {
		return fmt.Sprintf("Not evidence: process %d has loaded no file of this workspace. "+
			"Connect to the one that runs your code.", s.target.PID())
	}
	old := s.ledger.outdated(s.paths.Root, loaded)
	if len(old) == 0 {
		return ""
	}
	fix := "Rebuild if need be, restart it, and call " + d.runtime.Prefix + "connect again."
	if s.app.PID != 0 {
		fix = "Rebuild if need be and call " + d.runtime.Prefix +
			"connect again, which restarts the app; if this stays, end the process first."
	}
	return fmt.Sprintf("Not evidence: process %d runs old code, from before the last change of %s. %s", s.target.PID(),
		few(old), fix)
}

func (d *driver) disconnect() drivers.Result {
	s := d.session
	if s == nil {
		return drivers.Result{Text: "Not connected."}
	}
	s.target.Close()
	result := drivers.Result{Text: fmt.Sprintf("Left process %d; every probe is removed.", s.target.PID())}
	if d.doubt() == "" {
		result.Errors = s.store.takeErrors()
	}
	d.session = nil
	return result
}

// Close leaves the process running, with no probe.
func (d *driver) Close() error {
	d.disconnect()
	return nil
}
