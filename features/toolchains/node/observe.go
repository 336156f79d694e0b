package node

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
)

//go:embed observer
var observer embed.FS

// observe has every Node process of a run load the observer.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	dir, started := filepath.Join(x.Scratch, "node"), time.Now()
	measure := slices.DeleteFunc(slices.Clone(x.Measure), func(file string) bool { return !measures(x.Check, file) })
	// Jest loads its own modules anew for every test file, and V8 counts in all of those too.
	if toolchains.Mentions(x.Check, "jest", "react-scripts") && !x.Thorough {
		measure = nil
	}
	if err := writeObserver(x, dir, measure); err != nil {
		return nil, err
	}
	option := `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "preload.cjs")) + `"`
	x.Setenv("NODE_OPTIONS", strings.TrimSpace(x.Getenv("NODE_OPTIONS")+" "+option))
	quoted := shell.Join(option)
	restore := `case $NODE_OPTIONS in *` + quoted + `*) ;; ` +
		`*) export NODE_OPTIONS="$NODE_OPTIONS "` + quoted + ` ;; esac`
	if err := errors.Join(x.Shim("node", restore), shimRuntimes(x, dir)); err != nil {
		return nil, err
	}
	bypassTurboCache(x)
	lines := awaitLines(x, dir, measure)
	return func(ctx context.Context, _ toolchains.Ended) toolchains.Record {
		record := recordOf(x, withRuntimes(dir, withoutUnparsed(ctx, dir, readProcesses(dir))), started)
		record.Lines = lines()
		return record
	}, nil
}

// writeObserver writes the observer, and what it must know of the run, to dir.
func writeObserver(x *toolchains.Execution, dir string, measure []string) error {
	scripts, _ := fs.Sub(observer, "observer") // The name is valid.
	if err := os.CopyFS(dir, scripts); err != nil {
		return err
	}
	stems, wanted := []string{}, []string{}
	for _, file := range x.Changed {
		if first, _, _ := strings.Cut(path.Base(file), "."); isScript(file) {
			stems = append(stems, first)
		}
	}
	for _, file := range measure {
		wanted = append(wanted, x.Abs(file))
	}
	// Strings always encode.
	settings, _ := json.Marshal(map[string]any{"root": x.Root, "stems": stems, "wanted": wanted})
	return os.WriteFile(filepath.Join(dir, "settings"), settings, 0o600)
}

// bypassTurboCache makes Turborepo run its tasks: one that is replayed from a cache leaves no record.
func bypassTurboCache(x *toolchains.Execution) {
	if nearest(x.Files, x.Check.Cwd, "turbo.json")+nearest(x.Files, x.Check.Cwd, "turbo.jsonc") != "" {
		x.Setenv("TURBO_FORCE", "true")
	}
}
