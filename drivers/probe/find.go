package probe

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// find returns the one process of the runtime that the arguments mean. It
// never guesses, since the next step sends it a signal or injects code.
func (d *driver) find(ctx context.Context, s *session, args connectArgs) (Process, error) {
	all, err := s.machine.Processes(ctx)
	if err != nil {
		return Process{}, err
	}
	found, what := candidates(all, d.runtime.Runs, args, s.app.PID, s.paths.Root)
	if len(found) > 1 && args.App != nil {
		if serving := serving(ctx, s, found); len(serving) > 0 {
			found = serving
		}
	}
	if args.Name != "" {
		found = append(found, workers(ctx, s, all, found, d.runtime.Runs)...)
	}
	if found = innermost(all, found); len(found) == 1 {
		// A worker of Python's multiprocessing is known only by the program that started it.
		parent := slices.IndexFunc(all, func(p Process) bool { return p.PID == found[0].Parent })
		if s.name = found[0].script(); parent >= 0 && slices.Contains(found[0].Args, "--multiprocessing-fork") {
			s.name = all[parent].script()
		}
		return found[0], nil
	}
	if len(found) == 0 {
		return Process{},
			fmt.Errorf("no %s process %s: start it, or connect another way (app, pid, name, port or container)",
				d.runtime.Title, what)
	}
	var list []string
	for _, p := range found {
		list = append(list, fmt.Sprintf("%d (%s)", p.PID, p.script()))
	}
	return Process{}, fmt.Errorf("more than one %s process %s: %s. Give the pid of one", d.runtime.Title, what,
		few(list))
}

// candidates returns the processes that fit, and the end of a sentence that says how.
func candidates(all []Process, runs func(Process) bool, args connectArgs, appPID int, root string) ([]Process, string) {
	own := keep(all, runs)
	under := func(pid int) []Process {
		return keep(own, func(p Process) bool { return p.PID == pid || descends(all, p, pid) })
	}
	switch {
	case args.App != nil:
		return under(appPID), "runs under the app"
	case args.PID != 0:
		if exact := keep(own, func(p Process) bool { return p.PID == args.PID }); len(exact) > 0 {
			return exact, ""
		}
		return under(args.PID), fmt.Sprintf("has pid %d or runs under it", args.PID)
	case args.Name == "":
		return own, "runs in the container"
	}
	named := keep(own, func(p Process) bool { return strings.Contains(p.Command(), args.Name) })
	if args.Container != "" {
		return named, fmt.Sprintf("in the container has %q in its command line", args.Name)
	}
	// Another project's server.js is not ours to touch.
	here := func(p Process) bool {
		_, inside := within(root, p.Dir)
		return p.Dir == "" || inside || strings.Contains(p.Command(), root+string(filepath.Separator))
	}
	return keep(named, here), fmt.Sprintf("in this workspace has %q in its command line", args.Name)
}

// serving returns the processes that listen on the app's port.
func serving(ctx context.Context, s *session, among []Process) []Process {
	address, err := url.Parse(s.app.URL)
	if err != nil {
		return nil
	}
	port, _ := strconv.Atoi(address.Port())
	return keep(among, func(p Process) bool {
		sockets, _ := s.machine.Sockets(ctx, p.PID)
		return slices.Contains(sockets.Listening, port)
	})
}

// workers returns the processes that serve for the given ones, as under uvicorn --reload: their
// command lines do not name the program, but they listen on its port, or it has none.
func workers(ctx context.Context, s *session, all, named []Process, runs func(Process) bool) (found []Process) {
	for _, supervisor := range named {
		for _, p := range all {
			isNamed := slices.ContainsFunc(slices.Concat(named, found), func(other Process) bool {
				return other.PID == p.PID
			})
			if isNamed || !runs(p) || !descends(all, p, supervisor.PID) {
				continue
			}
			// A process that has just exited serves nothing.
			above, _ := s.machine.Sockets(ctx, supervisor.PID)
			own, _ := s.machine.Sockets(ctx, p.PID)
			serves := func(port int) bool { return len(above.Listening) == 0 || slices.Contains(above.Listening, port) }
			if slices.ContainsFunc(own.Listening, serves) {
				found = append(found, p)
			}
		}
	}
	return found
}

// innermost drops launchers, such as npm or a reloader, that started another of the processes.
func innermost(all, found []Process) []Process {
	return keep(found, func(launcher Process) bool {
		return !slices.ContainsFunc(found, func(p Process) bool { return descends(all, p, launcher.PID) })
	})
}

func descends(all []Process, p Process, ancestor int) bool {
	// The bound ends a loop that reused ids can make.
	for range all {
		if p.Parent == ancestor {
			return ancestor > 0
		}
		i := slices.IndexFunc(all, func(q Process) bool { return q.PID == p.Parent })
		if i < 0 {
			break
		}
		p = all[i]
	}
	return false
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// script returns the part of the command line by which to find the program in
// another session: no pid, port or folder of this machine.
func (p Process) script() string {
	for i, arg := range p.Args {
		switch {
		case i == 0 || strings.HasPrefix(arg, "-"):
		case p.Args[i-1] == "-m" && arg != "debugpy":
			return "-m " + arg
		case slices.Contains([]string{"-r", "--require", "--import", "--loader"}, p.Args[i-1]):
		case slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py"}, filepath.Ext(arg)),
			strings.Contains(arg, "bin/"):
			return filepath.Base(arg)
		}
	}
	if len(p.Args) == 0 {
		return filepath.Base(p.Program)
	}
	return filepath.Base(p.Args[0])
}
