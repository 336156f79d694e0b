package probe

import (
	"context"
	"fmt"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

func tools(r Runtime) toolset.Set[*driver] {
	spec := func(name, description string) drivers.Tool {
		return drivers.Tool{
			Name: r.Prefix + name, Description: description, RunsCode: name == "probe", ReadOnly: name == "threads",
		}
	}
	set := toolset.Set[*driver]{
		toolset.New(spec("connect",
			fmt.Sprintf("Attach to a running %s process by one of app, pid, name or port (default %d).", r.Title,
				r.DefaultPort)), (*driver).connect),
		toolset.New(spec("probe",
			"Record stack and locals each time a line runs or an exception is thrown. The process keeps running."),
			connected((*driver).probe)),
		toolset.New(spec("hits", "Read the probes' new hits, waiting for one."), connected((*driver).hits)),
		toolset.New(spec("logs", "Read the process's new log lines, waiting for one."), connected((*driver).logs)),
		toolset.New(spec("http", "Read the process's new outbound HTTP requests, waiting for one."),
			connected((*driver).traffic)),
	}
	if r.Threads {
		set = append(set, toolset.New(spec("threads", "Every thread's stack and locals, also in a deadlock."),
			connected((*driver).threads)))
	}
	return append(set, toolset.New(spec("disconnect", "Remove every probe and leave the process running."),
		func(d *driver, _ context.Context, _ struct{}) (drivers.Result, error) { return d.disconnect(), nil }))
}

type method[A any] = func(*driver, context.Context, A) (drivers.Result, error)

// connected guards a tool that needs a session.
func connected[A any](run method[A]) method[A] {
	return func(d *driver, ctx context.Context, args A) (drivers.Result, error) {
		if d.session == nil {
			return drivers.Result{}, fmt.Errorf("not connected: call %sconnect first", d.runtime.Prefix)
		}
		return run(d, ctx, args)
	}
}
