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

// unreported is the lines of a run in which no Python process was seen at work.
func unreported(check protocol.Check, paths []string, tooOld bool) []protocol.FileCoverage {
	if tooOld {
		return coverage.NotMeasured(paths, "Python before 3.8 cannot be observed; "+coverage.NameReport)
	}
	return coverage.NotMeasured(paths, "no Python process of "+check.ID+" said what it ran; "+coverage.NameReport)
}

// lines joins the lines that the processes ran.
func lines(
	ctx context.Context, x *toolchains.Execution, names *names, dir string, paths []string, all []process,
) []protocol.FileCoverage {
	var python, unmeasured string
	ran, loaded, watched, partial := map[string][]int{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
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
	}
	switch {
	case unmeasured == "unasked" && len(ran) == 0:
		return nil // A pass with no lines is one that `verify --lines` repeats.
	case unmeasured != "" && len(ran) == 0:
		return coverage.NotMeasured(paths,
			"coverage.py is not installed; add `coverage` to the environment that "+x.Check.ID+" runs in")
	case python == "":
		return unreported(x.Check, paths, false)
	}
	starts, err := statements(ctx, x, python, dir, paths)
	if err != nil {
		return coverage.NotMeasured(paths, python+" could not list its statements: "+err.Error())
	}
	files := coverage.NotMeasured(paths, "Python cannot parse it")
	for i, file := range paths {
		if starts, parsed := starts[x.Abs(file)]; parsed {
			files[i] = tally(file, starts, ran[file])
			files[i].Unloaded = !loaded[file]
			if (partial[file] || loaded[file] && !watched[file]) && len(files[i].Missed) > 0 {
				files[i].Missed = nil
				files[i].NotMeasured = x.Check.ID + " collects coverage itself, and leaves this file out"
			}
		}
	}
	return files
}

// tally counts each statement once, at its first line. starts maps each line to the first line of its statement.
func tally(file string, starts map[int]int, ran []int) protocol.FileCoverage {
	counted, hit := protocol.FileCoverage{Path: file}, map[int]bool{}
	for _, line := range ran {
		hit[starts[line]] = true
	}
	for _, start := range slices.Compact(slices.Sorted(maps.Values(starts))) {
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
) (map[string]map[int]int, error) {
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
	var starts map[string]map[int]int
	err = json.Unmarshal(out, &starts)
	return starts, err
}
