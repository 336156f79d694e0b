package python

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// parseLimit is how long Python may take to find the statements of the changed files.
const parseLimit = time.Minute

func measures(check protocol.Check, file string) bool {
	// A configured check or a recipe may start Python from a script whose text is not known.
	return path.Ext(file) == ".py" &&
		(slices.Contains([]string{"python", "", "make", "just"}, check.Ecosystem) ||
			toolchains.Mentions(check, "python", "python3", "pytest"))
}

// unreported marks the files as not measured, for a run in which no Python process logged its lines.
func unreported(check protocol.Check, paths []string, tooOld bool) []protocol.FileCoverage {
	if tooOld {
		return coverage.NotMeasured(paths, "Python before 3.8 cannot be observed; "+coverage.NameReport)
	}
	return coverage.NotMeasured(paths, "no Python process of "+check.ID+" said what it ran; "+coverage.NameReport)
}

// lines returns the line coverage of the files in paths, merged from the logs of all the run's processes.
func lines(
	ctx context.Context, x *toolchains.Execution, names *names, dir string, paths []string, all []process,
) []protocol.FileCoverage {
	var python, unmeasured string
	ran, loaded, watched, partial := map[string][]int{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	called := map[string][]int{}
	mark := func(marks map[string]bool, files []string) {
		for _, file := range files {
			marks[names.source(file)] = true
		}
	}
	for _, p := range all {
		if len(paths) == 0 || slices.ContainsFunc(p.began, checksTypes) {
			continue
		}
		if p.python != "" && (python == "" || !p.inside) {
			python = p.python
		}
		if p.unmeasured != "" && !p.inside {
			unmeasured = p.unmeasured
		}
		mark(loaded, p.loaded)
		mark(watched, p.watched)
		mark(partial, p.partial)
		for file, numbers := range p.lines {
			name := names.source(file)
			ran[name] = append(ran[name], numbers...)
		}
		for file, numbers := range p.called {
			name := names.source(file)
			called[name] = append(called[name], numbers...)
		}
	}
	switch {
	case unmeasured == "unasked" && len(ran) == 0:
		return nil // With no entries, `verify --lines` will run the check again to measure it.
	case unmeasured != "" && len(ran) == 0:
		return coverage.NotMeasured(paths,
			"coverage.py is not installed; add `coverage` to the environment that "+x.Check.ID+" runs in")
	case python == "":
		return unreported(x.Check, paths, false)
	}
	layouts, err := statements(ctx, x, python, dir, paths)
	if err != nil {
		return coverage.NotMeasured(paths, python+" could not list its statements: "+err.Error())
	}
	files := coverage.NotMeasured(paths, "Python cannot parse it")
	for i, file := range paths {
		if layout, parsed := layouts[x.Abs(file)]; parsed {
			files[i] = tally(file, layout, ran[file], called[file])
			files[i].Unloaded = !loaded[file]
			if (partial[file] || loaded[file] && !watched[file]) && len(files[i].Missed) > 0 {
				files[i].Missed = nil
				files[i].NotMeasured = x.Check.ID + " collects coverage itself, and leaves this file out"
			}
		}
	}
	return files
}

// layout is what statements.py says of one file.
type layout struct{ Starts, Bodies map[int]int }

// tally counts each statement once, at its first line.
func tally(file string, l layout, ran, called []int) protocol.FileCoverage {
	counted, hit := protocol.FileCoverage{Path: file}, map[int]bool{}
	for _, line := range ran {
		hit[l.Starts[line]] = true
	}
	// Defining a function runs its `def` line, but not a body that shares that line.
	for line, function := range l.Bodies {
		hit[line] = slices.Contains(called, function)
	}
	for _, start := range slices.Compact(slices.Sorted(maps.Values(l.Starts))) {
		if hit[start] {
			counted.Hit = append(counted.Hit, start)
		} else {
			counted.Missed = append(counted.Missed, start)
		}
	}
	return counted
}

// statements asks the check's own Python, which knows its syntax, where the statements of some files start.
func statements(
	ctx context.Context, x *toolchains.Execution, python, dir string, paths []string,
) (map[string]layout, error) {
	ctx, cancel := context.WithTimeout(ctx, parseLimit)
	defer cancel()
	files := make([]string, len(paths))
	for i, file := range paths {
		files[i] = x.Abs(file)
	}
	list, _ := json.Marshal(files) // Strings always encode.
	cmd := exec.CommandContext(ctx, python, "-I", "-S", "-B", filepath.Join(dir, "statements.py"))
	cmd.Stdin = bytes.NewReader(list)
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var layouts map[string]layout
	err = json.Unmarshal(out, &layouts)
	return layouts, err
}
