package engine

import (
	"fmt"
	"maps"
	"slices"

	"proofmark/features/config"
	"proofmark/features/flags"
	"proofmark/features/judge"
	"proofmark/features/snapshot"
	"proofmark/protocol"
)

// maxEvidenceTurns is how many recent turns may add their cycles to the working tree's receipt.
const maxEvidenceTurns = 5

// Range says which changes a turn without a session is about. The zero Range
// is the working tree: the changes since HEAD.
type Range struct {
	// Since is a commit. The changes are those since its merge base with HEAD.
	Since string
	// Base is a tree. When set, the changes are those since it.
	Base string
	// All counts every file that a check covers as changed.
	All bool
}

// rangeFacts gathers the facts of a turn without a session.
func (g *factReader) rangeFacts(settings protocol.Settings, r Range, now protocol.Snapshot) (judge.Facts, error) {
	var base string
	var err error
	switch {
	case r.Base != "":
		base = r.Base
	case r.Since != "":
		base, err = g.repo.MergeBase(g.ctx, r.Since)
	default:
		base, err = g.repo.TreeOf(now.Head)
	}
	if err != nil {
		return judge.Facts{}, err
	}
	return g.treeFacts(settings, base, now.Fingerprint, r)
}

// treeFacts gathers the facts of the changes between two trees.
func (g *factReader) treeFacts(settings protocol.Settings, base, fingerprint string, r Range) (judge.Facts, error) {
	f, err := g.between(protocol.Turn{TurnStart: protocol.TurnStart{Settings: settings}}, base, fingerprint)
	if err != nil {
		return f, err
	}
	if before, differ, err := g.baseSettings(f.Changed, r.Since != ""); err != nil {
		return f, err
	} else if differ {
		if r.Since != "" {
			if f, err = g.between(protocol.Turn{
				TurnStart: protocol.TurnStart{Settings: judge.BranchSettings(before, settings)},
			}, base, fingerprint); err != nil {
				return f, err
			}
		}
		// Ignore an uncommitted change of mode: a person made it, or it is flagged on the turn that
		// did.
		if r.Since == "" {
			before.Mode = settings.Mode
			if !slices.Equal(before.KnownFailures, settings.KnownFailures) && !g.turnChangedSettings(settings) {
				before.KnownFailures = settings.KnownFailures
			}
		}
		var altered []string
		altered, f.SettingsChanged = flags.AlteredSettings(before, settings)
		maps.Copy(f.Altered, setOf(altered))
	}
	if r.All {
		if err := g.addCoveredFiles(&f); err != nil {
			return f, err
		}
	}
	if len(f.Cycles) > 0 && len(f.Code()) > 0 {
		turns, err := g.store.RecentTurns(maxEvidenceTurns)
		if err != nil {
			return f, err
		}
		slices.Reverse(turns)
		f.Turn = judge.WithLaterEvidence(f.Turn, turns)
	}
	if f.Turn, err = g.withSessionless(f.Turn); err != nil {
		return f, err
	}
	selectChecks(&f)
	g.compare(&f)
	return f, nil
}

// baseSettings returns the settings from before the changes, if those touch a settings file. A new
// file is ignored in the working tree, where it means that the project is being set up. On a branch
// it counts, so that the reviewer is told.
func (g *factReader) baseSettings(
	changes []protocol.Change, branch bool,
) (before protocol.Settings, differ bool, err error) {
	files := config.Files(g.ws)
	old := map[string][]byte{}
	for _, change := range changes {
		i := slices.IndexFunc(files, func(file string) bool { return file == g.ws.Abs(change.Path) })
		if i < 0 || change.Old.Blob == "" && !branch {
			continue
		}
		if old[files[i]] = nil; change.Old.Blob != "" {
			if old[files[i]], err = g.repo.Blob(change.Old.Blob); err != nil {
				return before, false, fmt.Errorf("read the old %s: %w", change.Path, err)
			}
		}
	}
	if len(old) == 0 {
		return before, false, nil
	}
	before, broken := config.LoadAs(g.ws, old)
	if broken != nil && branch {
		// Treat a broken old file as absent, so that a branch gains nothing by mending it.
		for file := range old {
			old[file] = nil
		}
		before, broken = config.LoadAs(g.ws, old)
	}
	return before, broken == nil, nil
}

// addCoveredFiles counts every file that a check covers as changed.
func (g *factReader) addCoveredFiles(f *judge.Facts) error {
	everything, err := g.repo.Diff(snapshot.EmptyTree, f.Fingerprint)
	if err != nil {
		return err
	}
	f.All, f.Unchanged = true, map[string]bool{}
	changed, index := setOf(pathsOf(f.Changed)), judge.NewCoverIndex(f.Checks)
	for _, file := range everything {
		covers := func(i int) bool { return g.languages.Declares(f.Checks[i], file.Path) }
		if !changed[file.Path] && g.repo.OnDisk(f.Fingerprint, file.Path) &&
			g.languages.NeedsProof(file.Path, f.Checks, f.Turn.Settings.Ignore, f.Turn.Settings.AgentFolders...) &&
			slices.ContainsFunc(index.Near(file.Path), covers) {
			f.Unchanged[file.Path] = true
			f.Changed = append(f.Changed, protocol.Change{Path: file.Path, Old: file.New, New: file.New})
		}
	}
	return nil
}

// turnChangedSettings reports whether an agent may have changed the settings in a recent turn. If
// none did, a change to the known failures is a person's.
func (g *factReader) turnChangedSettings(now protocol.Settings) bool {
	turns, err := g.store.RecentTurns(maxEvidenceTurns)
	return err != nil || slices.ContainsFunc(turns, func(turn protocol.Turn) bool {
		if turn.End == nil {
			return !slices.Equal(turn.Settings.KnownFailures, now.KnownFailures) && !g.personSetIt(turn)
		}
		return turn.End.SettingsChanged
	})
}
