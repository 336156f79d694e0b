package judge

import (
	"iter"
	"path"
	"slices"
	"strings"

	"proofmark/protocol"
)

// Comparison is a request for the difference between two trees, limited to the files that matter to
// some evidence. The judge cannot read trees, so the engine fetches the changes.
type Comparison struct {
	From, To string
	Among    fileSet
	// Globs holds a check's paths, or the prose that a run opened, joined by NULs, so that a
	// Comparison can be a map's key.
	Globs string
}

// fileSet names the files that a comparison is about.
type fileSet int

const (
	amongAll fileSet = iota
	amongGlobs
	amongNonProse
	amongTests
	amongNonTests
	// amongOpened is every file except the prose that a run is known not to have opened.
	amongOpened
)

// TreeDiff is the result of a Comparison.
type TreeDiff struct {
	// Paths are the first few files that differ.
	Paths []string
	// Lost says that one of the trees cannot be read.
	Lost bool
}

func forCheck(check protocol.Check, from, to string) Comparison {
	c := Comparison{From: from, To: to}
	if check.Kind == protocol.KindScenario {
		c.Among = amongNonProse
	} else if len(check.Paths) > 0 {
		c.Among, c.Globs = amongGlobs, strings.Join(check.Paths, "\x00")
	}
	return c
}

// forRun compares the tree on which a run ended with another.
func forRun(check protocol.Check, run protocol.Run, to string) Comparison {
	c := forCheck(check, run.After, to)
	if c.Among == amongAll && run.SeesOpens {
		c.Among, c.Globs = amongOpened, strings.Join(run.Prose, "\x00")
	}
	return c
}

// maxProseFiles is how many opened prose files a run's record lists. If a run opens more, an edit
// to any prose makes it stale.
const maxProseFiles = 50

// ProseOpened lists the prose files that a run opened, and reports whether those are known to be all.
func (l *Languages) ProseOpened(reach protocol.Reach) (files []string, all bool) {
	files = slices.DeleteFunc(slices.Concat(reach.Opened, reach.Loaded), func(file string) bool {
		return !l.isProse(file)
	})
	if !reach.SeesOpens || reach.Missing != "" || len(files) > maxProseFiles {
		return nil, false
	}
	return files, true
}

// isUnopenedProse reports whether a change is to prose that the run did not open. A new file counts
// as opened if the run opened another in its folder, since the run may list that folder.
func (f Facts) isUnopenedProse(c Comparison, change protocol.Change) bool {
	return c.Among == amongOpened && f.Languages.isProse(change.Path) &&
		!slices.ContainsFunc(strings.Split(c.Globs, "\x00"), func(file string) bool {
			return file == change.Path || file != "" && change.Old.Blob == "" && path.Dir(file) == path.Dir(change.Path)
		})
}

func (f Facts) forCycle(from string) Comparison {
	return Comparison{From: from, To: f.Fingerprint, Among: amongNonProse}
}

// needed reports whether the trees have to be read to tell how they differ.
func (c Comparison) needed() bool { return c.From != "" && c.To != "" && c.From != c.To }

// includes reports whether a file is among those that a comparison is about.
func (f Facts) includes(c Comparison, path string) bool {
	switch c.Among {
	case amongGlobs:
		return Matches(strings.Split(c.Globs, "\x00"), path)
	case amongNonProse:
		return f.mattersToCycle(path)
	case amongTests, amongNonTests:
		return f.mattersToCycle(path) && f.Languages.IsTest(path) == (c.Among == amongTests)
	}
	return f.matters(path)
}

// Compare computes a comparison's result from the changes between its trees. It stops reading them
// once it has enough.
func (f Facts) Compare(c Comparison, changes iter.Seq2[protocol.Change, error]) TreeDiff {
	var diff TreeDiff
	for change, err := range changes {
		if err != nil {
			return TreeDiff{Lost: true}
		}
		if f.includes(c, change.Path) && !f.isByProduct(change) && !f.isUnopenedProse(c, change) {
			if diff.Paths = append(diff.Paths, change.Path); len(diff.Paths) > maxNamed {
				break
			}
		}
	}
	return diff
}

// Comparisons yields the comparisons that Assess needs and TreeDiffs lacks. The caller must store
// each result in TreeDiffs before taking the next, since a result often makes it needless to
// compare older runs. A new rule that looks at other trees must add them here.
func (f Facts) Comparisons() iter.Seq[Comparison] {
	return func(yield func(Comparison) bool) {
		wanted := true
		ask := func(c Comparison) {
			if _, known := f.TreeDiffs[c]; wanted && !known && c.needed() {
				wanted = yield(c)
			}
		}
		// askRun reports whether the run is fresh for the tree.
		askRun := func(check protocol.Check, run protocol.Run, tree string) bool {
			if f.alwaysStale(check, run).Fresh() {
				ask(forRun(check, run, tree))
			}
			return f.stale(check, run, tree).Fresh()
		}
		hasCode := slices.ContainsFunc(f.Changed, f.isCode)
		for _, check := range f.Checks {
			// Runs before the fresh one are needed to detect flaky tests, and to tell which build
			// another check used.
			all := hasCode || slices.ContainsFunc(f.Checks, func(c protocol.Check) bool {
				return slices.Contains(c.After, check.ID)
			})
			for _, run := range f.runsAndFailedAttempts(check.ID) {
				if askRun(check, run, f.Fingerprint) && (run.Status == protocol.RunPassed || isFailure(run)) && !all {
					break
				}
			}
			// The last run or attempt is still worth mentioning if only prose has changed since.
			for _, runs := range [][]protocol.Run{f.Runs[check.ID], f.Attempts[check.ID]} {
				if i := slices.IndexFunc(runs, func(run protocol.Run) bool { return !f.afterTurn(run) }); hasCode &&
					i >= 0 && f.inTurn(runs[i]) {
					ask(f.forCycle(runs[i].After))
				}
			}
		}
		for _, check := range f.Checks {
			s := f.checkStateOf(check)
			tested := hasCode && s.passedTests()
			if !tested && !s.failed() {
				continue
			}
			for _, run := range s.runs {
				if run.Status != protocol.RunCouldNotRun && run.Attempt == nil &&
					askRun(asDefinedFor(run, check), run, f.Base) {
					break
				}
			}
			for _, run := range s.runs {
				if s.failed() && askRun(asDefinedFor(run, check), run, f.Origin(check.ID)) &&
					run.Status == protocol.RunPassed && run.Doubt == "" {
					break
				}
			}
			if failure := f.fixedFailure(s); tested && failure != nil {
				ask(Comparison{From: failure.After, To: f.Fingerprint, Among: amongTests})
				ask(Comparison{From: failure.After, To: f.Fingerprint, Among: amongNonTests})
			}
		}
		for _, call := range f.Turn.Evidence {
			ask(f.forCycle(call.Before))
			ask(f.forCycle(call.After))
		}
		for _, verdict := range f.Turn.Verdicts {
			ask(f.forCycle(verdict.Fingerprint))
		}
	}
}
