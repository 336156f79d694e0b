// Package terminal exercises command-line programs in a pseudo-terminal, and
// reads their screen through a terminal emulator.
//
// Every result about a program carries that program as its Subject, so what is
// read counts only for the code on which the program was spawned. The shell's
// "not found" and the terminal's echo of what was typed are not output.
package terminal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// What a call can show.
const (
	showsSpawn  = "spawn"
	showsOutput = "output"
)

// Platform describes the terminal cycle.
func Platform() drivers.Platform {
	return drivers.Platform{
		Name:    "terminal",
		Prefix:  "tdt_",
		Summary: "Command-line programs, REPLs and full-screen apps, in a real terminal",
		Patterns: []string{
			"**/cli/**/*.{ts,js,mjs,cjs,py,go,rs,rb,java,kt}",
			"**/cmd/**/*.{go,ts,js,mjs,cjs,py,rs}",
			"**/commands/**/*.{ts,js,mjs,cjs,py,go,rs,rb}",
			"bin/**",
			"**/bin/**/*.{ts,js,mjs,cjs,py,go,rs,rb,sh}",
			"**/cli.{ts,js,mjs,cjs,py,go,rs,rb}",
			"**/main.{go,rs}",
			"**/*.{sh,bash,zsh,fish}",
		},
		Needs: []protocol.Need{
			{AnyOf: []string{showsSpawn}, How: "the program started (tdt_spawn)"},
			{AnyOf: []string{showsOutput}, How: "its output read (tdt_wait or tdt_screen)"},
		},
		Lesson: "Start the changed program with `tdt_spawn`, in a way that builds it (`go run`, `cargo run`). " +
			"Use it with `tdt_send`, and check what it prints with `tdt_wait`. " +
			"Give `exitCode` to `tdt_wait` when the program should fail. After an edit, spawn it again. " +
			"Name every crash or unexpected exit code in the verdict.",
		Glances:   []string{"tdt_screen"},
		Tools:     func() []drivers.Tool { return tools().Specs() },
		Available: func(map[string]string) error { return nil },
		Open:      func(host drivers.Host) drivers.Driver { return &driver{host: host} },
	}
}

func tools() toolset.Set[*driver] {
	return toolset.Set[*driver]{
		toolset.New(drivers.Tool{Name: "tdt_spawn", RunsCode: true,
			Description: "Run a shell command in a terminal, ending the program of the same name."}, (*driver).spawn),
		toolset.New(drivers.Tool{Name: "tdt_send", RunsCode: true,
			Description: "Type text, then press keys. Returns the screen."}, (*driver).send),
		toolset.New(drivers.Tool{Name: "tdt_wait", ReadOnly: true,
			Description: "Expect text, a regex or the program's exit; fails if it does not come."}, (*driver).wait),
		toolset.New(drivers.Tool{Name: "tdt_screen", ReadOnly: true,
			Description: "Read the screen, the cursor and the exit code."}, (*driver).screen),
		toolset.New(drivers.Tool{Name: "tdt_resize", Description: "Resize the terminal."}, (*driver).resize),
		toolset.New(drivers.Tool{Name: "tdt_stop", Description: "End the program."}, (*driver).stop),
	}
}

type driver struct {
	host     drivers.Host
	programs []*program // oldest first
	secrets  toolset.Secrets
}

func (d *driver) Call(ctx context.Context, tool string, args json.RawMessage) (drivers.Result, error) {
	for _, p := range d.programs {
		p.unread.Store(0)
	}
	result, err := tools().Call(ctx, d, tool, args)
	for _, p := range d.programs {
		result.Aside = result.Aside || p.id == result.Subject && !p.own
		// A spawn leaves its program's exit code for the next call, which may expect it.
		result.Errors = append(result.Errors, p.observedErrors(tool != "tdt_spawn" || p.id != result.Subject)...)
	}
	result.Secrets = d.secrets.All()
	return result, err
}

func (d *driver) Close() error {
	for _, p := range d.programs {
		p.end()
	}
	d.programs = nil
	return nil
}

// named picks a program.
type named struct {
	Name string `json:"name,omitempty" jsonschema:"of the program; default: the latest"`
}

func (d *driver) find(n named) (*program, error) {
	var names []string
	for _, p := range slices.Backward(d.programs) {
		if n.Name == "" || n.Name == p.name {
			return p, nil
		}
		names = append(names, p.name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no program has been started; call tdt_spawn first")
	}
	return nil, fmt.Errorf("no program is named %q; the names are %s", n.Name, strings.Join(names, ", "))
}
