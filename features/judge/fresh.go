package judge

import (
	"iter"
	"slices"

	"proofmark/protocol"
)

// maxNamed is how many files a reason names. Lists keep one more, to show that there are others.
const maxNamed = 3

// Staleness says why evidence does not count for a snapshot. The zero value means fresh.
type Staleness struct {
	// By names some of the files that differ.
	By []string
	// Why is set when the cause is not a later edit.
	Why protocol.Reason
}

// Fresh reports whether the evidence counts for the snapshot.
func (s Staleness) Fresh() bool { return len(s.By) == 0 && !s.Why.Given() }

// Stale compares any run, even one that is not among the facts, with a snapshot. changes are those
// from run.After to that snapshot, and are read only as far as needed.
func (f Facts) Stale(
	check protocol.Check, run protocol.Run, fingerprint string, changes iter.Seq2[protocol.Change, error],
) Staleness {
	if invalid := f.alwaysStale(check, run); !invalid.Fresh() {
		return invalid
	}
	return f.withComparison(forRun(check, run, fingerprint), changes).stale(check, run, fingerprint)
}

// FreshForCycle reports whether a call made on any tree, even one that is not among the facts, is
// fresh for the turn's files. changes are those from that tree to the turn's files.
func (f Facts) FreshForCycle(from string, changes iter.Seq2[protocol.Change, error]) bool {
	return f.withComparison(f.forCycle(from), changes).freshForCycle(from)
}

// withComparison returns a copy of the facts that holds only this comparison. It leaves the
// original map alone, since other goroutines may be reading it.
func (f Facts) withComparison(c Comparison, changes iter.Seq2[protocol.Change, error]) Facts {
	if c.needed() {
		f.TreeDiffs = map[Comparison]TreeDiff{c: f.Compare(c, changes)}
	}
	return f
}

// stale compares a run with the snapshot named by fingerprint.
func (f Facts) stale(check protocol.Check, run protocol.Run, fingerprint string) Staleness {
	if invalid := f.alwaysStale(check, run); !invalid.Fresh() {
		return invalid
	}
	return f.stalenessOf(forRun(check, run, fingerprint))
}

// alwaysStale says why a run is stale for every snapshot: its check has been redefined, or files
// changed while it ran.
func (f Facts) alwaysStale(check protocol.Check, run protocol.Run) Staleness {
	if run.Definition != check.Definition {
		return Staleness{Why: protocol.Reason{Code: protocol.ReasonRedefined}}
	}
	var during []string
	for _, path := range run.ChangedDuring {
		if len(during) < maxNamed && f.includes(forCheck(check, run.Before, run.After), path) {
			during = append(during, path)
		}
	}
	if len(during) > 0 {
		return Staleness{By: during, Why: protocol.Reason{Code: protocol.ReasonChangedDuring, Names: during}}
	}
	return Staleness{}
}

// freshForCycle reports whether these trees differ from the turn's files in nothing that matters but
// prose. That is freshness for a call or a verdict, and also says that a run saw the turn's code.
func (f Facts) freshForCycle(fingerprints ...string) bool {
	return !slices.ContainsFunc(fingerprints, func(from string) bool {
		return !f.stalenessOf(f.forCycle(from)).Fresh()
	})
}

func (f Facts) stalenessOf(c Comparison) Staleness {
	diff, known := f.TreeDiffs[c]
	switch {
	case c.From == "" || c.To == "":
		return Staleness{Why: protocol.Reason{Code: protocol.ReasonTreeUnknown}}
	case c.From == c.To:
		return Staleness{}
	case !known || diff.Lost:
		return Staleness{Why: protocol.Reason{Code: protocol.ReasonTreeGone}}
	}
	return Staleness{By: diff.Paths}
}

// matters reports whether a change to a file can make evidence stale.
func (f Facts) matters(path string) bool {
	return !IsAgentFile(path, f.Turn.Settings.AgentFolders) && !Matches(f.Turn.Settings.Ignore, path)
}

func (f Facts) mattersToCycle(path string) bool {
	return f.matters(path) && !f.Languages.isProse(path)
}

// isByProduct reports whether a change only adds or removes a file that a run wrote.
func (f Facts) isByProduct(change protocol.Change) bool {
	blob := change.New.Blob
	if blob == "" {
		blob = change.Old.Blob
	}
	return f.ByProducts[change.Path][blob]
}

// SplitWrites sorts what changed during a run into its by-products and the
// paths that make it stale. untracked holds the paths that git does not track,
// and attributed those that an edit tool or a person wrote meanwhile.
func (l *Languages) SplitWrites(
	changes []protocol.Change, untracked, attributed map[string]bool,
) (byProducts map[string]string, staleBy []string) {
	for _, change := range changes {
		// Reports and build output hold HTML and scripts that nobody wrote.
		generated := InFolder(change.Path, "dist") || InFolder(change.Path, l.written...) ||
			InFolder(change.Path, "coverage", "test-results", "target", "build") && l.Of(change.Path) == "web"
		if !untracked[change.Path] || attributed[change.Path] || l.Of(change.Path) != "" && !generated {
			staleBy = append(staleBy, change.Path)
		} else if change.New.Blob != "" {
			if byProducts == nil {
				byProducts = map[string]string{}
			}
			byProducts[change.Path] = change.New.Blob
		}
	}
	return byProducts, staleBy
}
