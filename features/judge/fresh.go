package judge

import (
	"slices"

	"proofmark/protocol"
)

// named is how many files or checks a reason names.
const named = 3

// Staleness says why evidence does not speak for a snapshot. The zero value means fresh.
type Staleness struct {
	// By names some of the files that differ.
	By []string
	// Why is set when the cause is not a later edit.
	Why string
}

// Fresh reports whether the evidence speaks for the snapshot.
func (s Staleness) Fresh() bool { return len(s.By) == 0 && s.Why == "" }

// Stale compares a run with the snapshot named by fingerprint.
func (f Facts) Stale(check protocol.Check, run protocol.Run, fingerprint string) Staleness {
	if run.Definition != check.Definition {
		return Staleness{Why: "its command or script has changed since it ran"}
	}
	matters := func(path string) bool { return f.mattersTo(check, path) }
	var during []string
	for _, path := range run.Disturbed {
		if matters(path) && len(during) < named {
			during = append(during, path)
		}
	}
	if len(during) > 0 {
		return Staleness{By: during, Why: list(during) + " changed while it ran"}
	}
	return f.drift(run.After, fingerprint, matters)
}

// FreshForCycle reports whether a call or verdict on these trees speaks for the turn's files.
func (f Facts) FreshForCycle(fingerprints ...string) bool {
	return !slices.ContainsFunc(fingerprints, func(from string) bool {
		return !f.drift(from, f.Fingerprint, f.mattersToCycle).Fresh()
	})
}

func (f Facts) drift(from, to string, matters func(string) bool) Staleness {
	if from == "" || to == "" {
		return Staleness{Why: "the files that it saw are not known"}
	}
	var stale Staleness
	if from == to {
		return stale
	}
	for change, err := range f.Differ(from, to) {
		if err != nil {
			return Staleness{Why: "the files that it saw are no longer on record"}
		}
		if matters(change.Path) && !f.isByProduct(change) {
			if stale.By = append(stale.By, change.Path); len(stale.By) > named {
				break
			}
		}
	}
	return stale
}

func (f Facts) mattersTo(check protocol.Check, path string) bool {
	switch {
	case check.Kind == protocol.KindScenario:
		return f.mattersToCycle(path)
	case len(check.Paths) > 0:
		return Matches(check.Paths, path)
	}
	return f.matters(path)
}

func (f Facts) matters(path string) bool {
	return !IsTooling(path) && !Matches(f.Turn.Settings.Ignore, path)
}

func (f Facts) mattersToCycle(path string) bool {
	return f.matters(path) && !isProse(path)
}

// isByProduct reports whether a change is a run's doing, or the removal of what a run wrote.
func (f Facts) isByProduct(change protocol.Change) bool {
	blob := change.New.Blob
	if blob == "" {
		blob = change.Old.Blob
	}
	return f.ByProducts[change.Path][blob]
}

// SplitWrites sorts what changed during a run into its by-products and the
// paths that make it stale. Untracked holds the paths that git does not track,
// and claimed those that an edit tool or a person wrote meanwhile.
func SplitWrites(changes []protocol.Change, untracked, claimed map[string]bool) (byProducts map[string]string, disturbed []string) {
	for _, change := range changes {
		// Reports and build output hold HTML and scripts that nobody wrote.
		generated := InFolder(change.Path, "lcov-report", "htmlcov", "playwright-report", "dist", "CMakeFiles") ||
			InFolder(change.Path, "coverage", "test-results", "target", "build") && Language(change.Path) == "web"
		if !untracked[change.Path] || claimed[change.Path] || Language(change.Path) != "" && !generated {
			disturbed = append(disturbed, change.Path)
		} else if change.New.Blob != "" {
			if byProducts == nil {
				byProducts = map[string]string{}
			}
			byProducts[change.Path] = change.New.Blob
		}
	}
	return byProducts, disturbed
}
