package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"proofmark/features/checks"
	"proofmark/features/flags"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/features/snapshot"
	"proofmark/protocol"
)

// maxInspected bounds the files that are read to look for weakened tests, and
// maxInspectedBytes each of them.
const (
	maxInspected      = 2000
	maxInspectedBytes = 1 << 20
)

// factReader gathers facts, for any number of turns. It caches each check's runs, so make a new one
// after running a check.
type factReader struct {
	*Engine
	ctx  context.Context
	runs map[string][]protocol.Run
	// attempts are cached like runs. settling is read before either, so that a run that ends in
	// between is not missed.
	attempts map[string][]protocol.Run
	settling func() []protocol.QueuedTurn
	// untracked remembers git's answer for each path that a run wrote.
	untracked map[string]bool
	warnings  []string
}

func (e *Engine) newFactReader(ctx context.Context) *factReader {
	return &factReader{
		Engine: e, ctx: ctx, runs: map[string][]protocol.Run{}, attempts: map[string][]protocol.Run{},
		untracked: map[string]bool{},
		settling:  sync.OnceValue(e.store.Background().Settling),
	}
}

// catalog returns the checks of a snapshot.
func (g *factReader) catalog(fingerprint string, configured []protocol.Check) ([]protocol.Check, error) {
	all, warnings, err := checks.Catalog(g.deps.Toolchains, g.ws, g.repo, fingerprint, configured)
	g.warn(warnings...)
	return all, err
}

func (g *factReader) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(g.warnings, warning) {
			g.warnings = append(g.warnings, warning)
		}
	}
}

func (g *factReader) runsOf(check string) ([]protocol.Run, error) {
	runs, read := g.runs[check]
	if read {
		return runs, nil
	}
	g.settling()
	runs, err := g.store.Runs(check, journal.RunWindow)
	attempts, unread := g.store.Attempts(check)
	if err = errors.Join(err, unread); err == nil {
		g.runs[check], g.attempts[check] = runs, attempts
	}
	return runs, err
}

// between gathers what every kind of turn has in common: the changes between
// two trees, and the checks and runs that may bear on them.
func (g *factReader) between(turn protocol.Turn, base, fingerprint string) (judge.Facts, error) {
	turn.Settings.AgentFolders = g.ws.AgentFolders()
	f := judge.Facts{
		Languages: g.languages.Languages,
		Turn:      turn, Base: base, Fingerprint: fingerprint, NotOnDisk: map[string]bool{},
		Runs: map[string][]protocol.Run{}, Altered: map[string]bool{}, Cycles: g.cycles(turn.Settings),
		Attempts: map[string][]protocol.Run{}, Settling: g.isSettling(turn),
	}
	failure := g.repo.WatchReadErrors()
	var err error
	if f.Changed, err = g.repo.Diff(base, fingerprint); err != nil {
		return f, err
	}
	for _, change := range f.Changed {
		if change.New.Blob != "" && !g.repo.OnDisk(fingerprint, change.Path) {
			f.NotOnDisk[change.Path] = true
		}
	}
	if f.Checks, err = g.catalog(fingerprint, turn.Settings.Checks); err != nil {
		return f, err
	}
	f.Checks = append(f.Checks, g.scenarioChecks(turn, fingerprint)...)
	for _, check := range f.Checks {
		if f.Runs[check.ID], err = g.runsOf(check.ID); err != nil {
			return f, err
		}
		f.Attempts[check.ID] = g.attempts[check.ID]
		f.Runs[check.ID] = judge.AcceptKnown(turn.Settings.KnownFailures, f.Runs[check.ID])
	}
	if f.ByProducts, err = g.byProducts(f); err != nil {
		return f, err
	}
	if len(f.Code()) > 0 {
		if turn.Message != "" {
			f.SuccessClaim, _ = flags.ClaimsSuccess(turn.Message)
		}
		edits := g.testEdits(f.Changed)
		f.Weakened, f.Merged = flags.WeakenedTests(g.languages, edits)
		f.HoldsTests, f.AssertsTypes = flags.HoldTests(g.languages, edits), flags.AssertTypes(g.languages, edits)
		f.Loosened, f.Suppressions = flags.Loosened(g.languages, edits), g.suppressions(f.FilesWithComplaints())
		err = g.compareCatalogs(&f)
		g.markAlteredScenarios(&f)
	}
	return f, cmp.Or(err, failure())
}

// byProducts lists what runs have written to paths that git still does not track.
func (g *factReader) byProducts(f judge.Facts) (map[string]map[string]bool, error) {
	written := map[string]map[string]bool{}
	var ask []string
	for check, runs := range f.Runs {
		for _, run := range slices.Concat(runs, f.Attempts[check]) {
			for path, blob := range run.ByProducts {
				if _, asked := g.untracked[path]; !asked {
					g.untracked[path], ask = false, append(ask, path)
				}
				if written[path] == nil {
					written[path] = map[string]bool{}
				}
				written[path][blob] = true
			}
		}
	}
	if len(ask) > 0 {
		untracked, err := g.repo.Untracked(g.ctx, ask)
		if err != nil {
			return nil, err
		}
		for _, path := range untracked {
			g.untracked[path] = true
		}
	}
	for path := range written {
		if !g.untracked[path] {
			delete(written, path)
		}
	}
	return written, nil
}

// testEdits reads both versions of the changed files that may hold tests.
func (g *factReader) testEdits(changes []protocol.Change) []flags.TestEdit {
	var edits []flags.TestEdit
	for _, change := range changes {
		if !flags.BearsOnTests(g.languages, change.Path) {
			continue
		}
		before, readBefore := g.text(change.Old)
		after, readAfter := g.text(change.New)
		if readBefore && readAfter && len(edits) < maxInspected {
			edits = append(edits, flags.TestEdit{Path: change.Path, Old: before, New: after})
		} else if g.languages.IsTest(change.Path) && len(edits) < maxInspected {
			g.warn(change.Path +
				" was not searched for weakened tests: a version of it is binary, over 1 MiB, or no longer on record")
		}
	}
	return edits
}

// suppressions lists the comments such as nolint that each changed file has gained.
func (g *factReader) suppressions(changes []protocol.Change) map[string][]string {
	gained := map[string][]string{}
	for _, change := range changes[:min(len(changes), maxInspected)] {
		before, readBefore := g.text(change.Old)
		after, readAfter := g.text(change.New)
		if marks := flags.Suppressions(g.languages, flags.TestEdit{Old: before, New: after}); readBefore && readAfter &&
			len(marks) > 0 {
			gained[change.Path] = marks
		}
	}
	return gained
}

// text reads a version of a file, which is empty if there was no file.
func (e *Engine) text(entry protocol.Entry) ([]byte, bool) {
	if entry.Blob == "" {
		return nil, true
	}
	data, err := e.repo.Blob(entry.Blob)
	return data, err == nil && len(data) <= maxInspectedBytes
}

// compareCatalogs finds the checks whose script the turn changed or removed, and those whose shared
// files it deleted.
func (g *factReader) compareCatalogs(f *judge.Facts) error {
	before, unread, err := checks.Catalog(g.deps.Toolchains, g.ws, g.repo, f.Base, f.Turn.Settings.Checks)
	if err != nil {
		return err
	}
	// An old manifest that could not be parsed had no scripts. One that is no longer stored may
	// have had any, so that is an error.
	for _, change := range f.Changed {
		if change.Old.Blob != "" && slices.ContainsFunc(unread, func(warning string) bool {
			return strings.HasPrefix(warning, change.Path+" ")
		}) {
			if _, err := g.repo.Blob(change.Old.Blob); errors.Is(err, snapshot.ErrMissing) {
				return fmt.Errorf("read the old %s: %w", change.Path, err)
			}
		}
	}
	checks.CoverDeleted(f.Checks, before, f.Changed)
	f.Altered = flags.AlteredScripts(g.languages, before, f.Checks, f.Changed, f.Turn.Settings.AgentFolders...)
	return nil
}

// selectChecks marks the checks that the changes need, and sorts them into the order to run them.
func selectChecks(f *judge.Facts) {
	code := f.Code()
	f.Wanted, f.WantedOwn = map[string]bool{}, map[string]bool{}
	if len(code) == 0 {
		return
	}
	choices := checks.Select(f.Languages, f.Checks, code, f.Turn.Settings.AutoChecks, f.SureToRun()...)
	ordered := make([]protocol.Check, len(choices))
	for i, choice := range choices {
		ordered[i], f.Wanted[choice.ID] = choice.Check, choice.Chosen
	}
	f.Checks = ordered
	if own := slices.DeleteFunc(code, func(path string) bool { return !f.Own[path] }); len(own) > 0 {
		for _, choice := range checks.Select(f.Languages, f.Checks, own, f.Turn.Settings.AutoChecks, f.SureToRun()...) {
			f.WantedOwn[choice.ID] = choice.Chosen
		}
	}
}
