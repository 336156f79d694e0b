package python

import (
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"path"
	"slices"

	"proofmark/drivers/sourcemap"
	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

//go:embed sitecustomize.py
var pythonPreload string

func (m meter) beginPython(_ context.Context, paths []string) error {
	dir, err := m.Plant("python", "sitecustomize.py", pythonPreload, paths)
	if err != nil {
		return err
	}
	search := dir
	if own := m.Getenv("PYTHONPATH"); own != "" {
		search += string(os.PathListSeparator) + own
	}
	m.Setenv("PYTHONPATH", search)
	*m.read = func() []protocol.FileCoverage { return m.readPython(dir, paths) }
	return nil
}

func (m meter) readPython(dir string, paths []string) []protocol.FileCoverage {
	var all []protocol.FileCoverage
	partial := map[string]bool{}
	saved := toolchains.Saved(dir, ".json")
	for _, name := range saved {
		var files []protocol.FileCoverage
		data, err := os.ReadFile(name)
		if err != nil || json.Unmarshal(data, &files) != nil {
			return coverage.NotMeasured(paths, "what coverage.py saved cannot be read")
		}
		for _, file := range files {
			partial[file.Path] = partial[file.Path] || file.Partial
		}
		all = sourcemap.Merge(append(all, files...))
	}
	// A launcher such as Poetry may have coverage.py while the tests' Python lacks it.
	if absent := len(toolchains.Saved(dir, ".absent")) > 0; absent && !slices.ContainsFunc(all, func(f protocol.FileCoverage) bool { return len(f.Hit) > 0 }) {
		return coverage.NotMeasured(paths, "coverage.py is not installed; add `coverage` to the environment that "+m.Check.ID+" runs in")
	}
	if len(saved) == 0 {
		return coverage.NotMeasured(paths, "no Python process of "+m.Check.ID+" said what it ran; "+coverage.NameReport)
	}
	files := coverage.NotMeasured(paths, "coverage.py cannot parse it")
	for i, file := range paths {
		unsure, parsed := partial[m.Abs(file)]
		if !parsed {
			continue
		}
		if j := slices.IndexFunc(all, func(f protocol.FileCoverage) bool { return f.Path == m.Abs(file) }); j >= 0 {
			files[i].Hit, files[i].Missed = all[j].Hit, all[j].Missed
		}
		if files[i].NotMeasured = ""; unsure && len(files[i].Missed) > 0 {
			files[i].Missed, files[i].NotMeasured = nil, m.Check.ID+" collects coverage itself, and leaves this file out"
		}
	}
	return files
}

type meter struct {
	*toolchains.Execution
	read *func() []protocol.FileCoverage
}

func observe(ctx context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	paths := slices.DeleteFunc(slices.Clone(x.Measure), func(file string) bool { return !measures(x.Check, file) })
	if len(paths) == 0 || x.Check.Coverage == "" && !x.Thorough {
		return nil, nil
	}
	read := func() []protocol.FileCoverage { return nil }
	if err := (meter{x, &read}).beginPython(ctx, paths); err != nil {
		read = func() []protocol.FileCoverage { return coverage.NotMeasured(paths, err.Error()) }
	}
	return func(context.Context, toolchains.Ended) toolchains.Record { return toolchains.Record{Lines: read()} }, nil
}

func measures(check protocol.Check, file string) bool {
	return path.Ext(file) == ".py" && (check.Ecosystem == "python" || toolchains.Mentions(check, "python", "python3", "pytest"))
}
