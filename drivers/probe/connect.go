package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// startGrace is how long a process that waited for the debugger gets to load its first file.
const startGrace = 5 * time.Second

type connectArgs struct {
	App       *string `json:"app,omitempty" jsonschema:"One of the project's apps, started if need be"`
	PID       int     `json:"pid,omitempty"`
	Name      string  `json:"name,omitempty" jsonschema:"Part of its command line"`
	Port      int     `json:"port,omitempty" jsonschema:"The debugger's port on loopback"`
	Container string  `json:"container,omitempty" jsonschema:"Look inside this Docker container"`
}

func (a connectArgs) check() error {
	ways := 0
	for _, given := range []bool{a.App != nil, a.PID != 0, a.Name != "", a.Port != 0} {
		if given {
			ways++
		}
	}
	if a.PID < 0 || a.Port < 0 || a.Port > 65535 {
		return errors.New("a pid is above 0, and a port from 1 to 65535")
	}
	if ways > 1 || a.App != nil && a.Container != "" {
		return errors.New("give only one of app, pid, name and port; container goes alone or with pid, name or port")
	}
	return nil
}

func (d *driver) connect(ctx context.Context, args connectArgs) (drivers.Result, error) {
	if err := args.check(); err != nil {
		return drivers.Result{}, err
	}
	result := drivers.Result{Errors: d.disconnect().Errors}
	s := &session{subject: rand.Text(), store: NewStore(), paths: NewPaths(d.host.Root), ledger: loadedVersions{}}
	if args.App != nil {
		if d.host.App == nil {
			return result,
				errors.New("the project has no apps: add one to the setting apps, or connect by pid, name or port")
		}
		var err error
		if s.app, err = d.host.App(ctx, *args.App); err != nil {
			return result, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	if err := d.attach(ctx, s, args); err != nil {
		return result, drivers.Obstructed(err)
	}
	for deadline := time.Now().Add(startGrace); ; {
		if err := s.target.Sync(ctx); err != nil && s.store.ending() == "" {
			s.target.Close()
			return result, err
		}
		if len(s.store.loadedFiles()) > 0 || s.store.ending() != "" || time.Now().After(deadline) {
			break
		}
		s.store.await(ctx, 100*time.Millisecond)
	}
	d.session = s

	if args.PID != 0 {
		result.Replay, _ = json.Marshal(connectArgs{Name: s.name, Container: args.Container})
	}
	if d.host.Lines {
		for _, file := range names(s.store.loadedFiles()) {
			result.Ran = append(result.Ran, protocol.FileCoverage{Path: file, Partial: true})
		}
	}
	result.Shows = []string{ShowsConnection}
	result.Text = fmt.Sprintf("Connected to %s process %d, which has loaded %s.", d.runtime.Title, s.target.PID(),
		toolset.Count(len(names(s.store.loadedFiles())), "workspace file"))
	return result, d.sync(ctx)
}

// attach fills in the session.
func (d *driver) attach(ctx context.Context, s *session, args connectArgs) (err error) {
	var process Process
	r := d.runtime
	if args.Container != "" {
		s.machine = Machine{Container: args.Container}
		if s.paths, err = s.machine.mounts(ctx, s.paths); err != nil {
			return err
		}
	}
	link := Link{Port: args.Port, Paths: s.paths, Store: s.store}
	switch {
	case args == connectArgs{}:
		link.Port = r.DefaultPort
	case args.Port == 0:
		if process, err = d.find(ctx, s, args); err != nil {
			return err
		}
		if link.Port, link.Opened, err = r.Listen(ctx, s.machine, process); err != nil {
			return err
		}
		link.PID = process.PID
	}
	s.machine = s.machine.Through(append([]string{cmp.Or(process.Program, r.Name)}, r.Relay...)...)
	s.port, link.Dial = link.Port, s.machine.Dialer(link.Port)
	if s.target, err = r.Attach(ctx, link); err == nil {
		return nil
	}
	var refusal *net.OpError
	if errors.As(err, &refusal) && refusal.Op == "dial" {
		err = errors.New("nothing listens there")
	}
	if link.PID != 0 {
		return fmt.Errorf("cannot attach to process %d on port %d: %w", link.PID, link.Port, err)
	}
	return fmt.Errorf("cannot attach on port %d: %w. Start the program with `%s`, or connect by app, pid or name",
		link.Port, err, r.Start)
}
