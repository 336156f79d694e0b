package judge

import (
	"slices"

	"proofmark/protocol"
)

// Facts is all that the badge of one turn depends on.
type Facts struct {
	Turn protocol.Turn
	// Languages tells source from data, and tests from code.
	Languages *Languages
	// Base and Fingerprint are the trees before and after the turn, and
	// Changed their difference.
	Base, Fingerprint string
	Changed           []protocol.Change
	// NotOnDisk holds the changed files that are outside a sparse checkout, or in a submodule that is not checked out.
	NotOnDisk map[string]bool
	// Own holds the changed paths that the turn's agent changed itself. See the function Own.
	Own map[string]bool
	// OthersChanged says that another session has written files since the turn began.
	OthersChanged bool

	Checks []protocol.Check
	// Wanted holds the ids of the checks selected for the changes, and
	// WantedOwn those selected for the turn's own.
	Wanted, WantedOwn map[string]bool
	// Runs holds each check's latest runs, newest first.
	Runs   map[string][]protocol.Run
	Cycles []protocol.Cycle
	// Attempts holds each check's latest attempts, newest first.
	Attempts map[string][]protocol.Run
	// Settling says that the background process is working on these changes.
	Settling bool
	// ByProducts holds, for each path that git does not track, the blobs that runs wrote there,
	// such as a coverage report. They do not count as changes.
	ByProducts map[string]map[string]bool

	// TreeDiffs holds the result of each of Comparisons. Evidence whose comparison is absent is
	// stale.
	TreeDiffs map[Comparison]TreeDiff
	// Reach holds the record of each run that ReachWanted names, by its id. A run whose record is
	// absent proves nothing.
	Reach map[string]protocol.Reach
	// HoldsTests marks the changed files that declare tests.
	HoldsTests map[string]bool
	// AssertsTypes marks the changed test files that hold assertions for a type checker.
	AssertsTypes map[string]bool
	// All says that the question is whether the whole project is green. A file that nothing reaches
	// is then counted in a note, and does not affect the badge.
	All bool
	// Unchanged marks the files that are in Changed only because All is set. They make no cycle
	// due.
	Unchanged map[string]bool

	// Altered holds the checks whose script or settings changed in the turn.
	Altered         map[string]bool
	SettingsChanged bool
	// Weakened describes the tests that the turn deleted, skipped or focused.
	Weakened []protocol.Reason
	// Merged says that tests were merged into others, so that fewer may run.
	Merged bool
	// Loosened describes the runner settings that the turn made less strict. Suppressions holds,
	// for each of FilesWithComplaints, the comments such as nolint that it gained.
	Loosened     []protocol.Reason
	Suppressions map[string][]string
	// SuccessClaim is the sentence in which the agent said that its work succeeded, if it did.
	SuccessClaim string
	// Earlier lists the changes from before the turn that are still unproven.
	Earlier []string

	Lines  LineFacts
	Trials TrialFacts
}

// inTurn reports whether a run was made during the turn. The working tree has
// no start, so every run on record is in it.
func (f Facts) inTurn(run protocol.Run) bool {
	return run.Seq > f.Turn.Seq
}

// afterTurn reports whether a run was made after the turn ended.
func (f Facts) afterTurn(run protocol.Run) bool {
	return f.Turn.End != nil && run.Seq > f.Turn.End.Seq
}

// SureToRun lists the checks that run whatever changed: the required ones, for `verify` and in enforce.
func (f Facts) SureToRun() (ids []string) {
	runsRequired := f.Turn.Session == "" || f.Turn.Settings.Mode == protocol.ModeEnforce
	for _, check := range f.Checks {
		if check.Required && len(check.Paths) == 0 && runsRequired {
			ids = append(ids, check.ID)
		}
	}
	return ids
}

// Code lists the changed files that need proof.
func (f Facts) Code() []string {
	var code []string
	for _, change := range f.Changed {
		if f.isCode(change) {
			code = append(code, change.Path)
		}
	}
	return code
}

func (f Facts) isCode(change protocol.Change) bool {
	return !f.isByProduct(change) &&
		f.Languages.NeedsProof(change.Path, f.Checks, f.Turn.Settings.Ignore, f.Turn.Settings.AgentFolders...)
}

// Untouched reports whether nothing that matters has changed, not even prose.
func (f Facts) Untouched() bool {
	return !slices.ContainsFunc(f.Changed, func(change protocol.Change) bool {
		return !IsAgentFile(change.Path, f.Turn.Settings.AgentFolders) && !f.isByProduct(change)
	})
}

// LostEvidence reports whether a stored receipt relies on a run that is no longer among the facts,
// so that the stored receipt should be shown instead of a new one. It reports false if a check now
// fails on the turn's files, since that must be shown.
func (f Facts) LostEvidence(stored protocol.Receipt) bool {
	lost := slices.ContainsFunc(stored.Checks, func(result protocol.CheckResult) bool {
		return result.Fresh && !slices.ContainsFunc(slices.Concat(f.Runs[result.ID], f.Attempts[result.ID]),
			func(run protocol.Run) bool { return run.ID == result.Run })
	})
	return lost && !slices.ContainsFunc(f.Checks, func(check protocol.Check) bool {
		return f.checkStateOf(check).failed()
	})
}
