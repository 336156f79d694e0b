package engine

import (
	"errors"
	"maps"
	"slices"
	"time"

	"proofmark/features/flags"
	"proofmark/features/judge"
	"proofmark/features/secrets"
	"proofmark/features/snapshot"
	"proofmark/protocol"
)

// openFacts gathers the facts of an open turn, on the files as they are now.
func (g *factReader) openFacts(turn protocol.Turn, now protocol.Snapshot) (judge.Facts, error) {
	base, sincePrompt, err := g.base(turn, now)
	if err != nil {
		return judge.Facts{}, err
	}
	var altered []string
	var settingsChanged bool
	if live, err := g.Settings(); err == nil {
		altered, settingsChanged = flags.AlteredSettings(turn.Settings, live)
		settingsChanged = settingsChanged && !g.personSetIt(turn)
		turn.Settings = judge.TurnSettings(secrets.Reveal(turn.Settings, live.Secrets), live, nil)
	} else {
		settingsChanged = true
		g.warn(err.Error())
	}
	f, err := g.between(turn, base, now.Fingerprint)
	if err != nil {
		return f, err
	}
	f.SettingsChanged = settingsChanged
	maps.Copy(f.Altered, setOf(altered))

	changedAt := map[string]time.Time{}
	for _, change := range f.Changed {
		if sincePrompt[change.Path] {
			changedAt[change.Path] = g.ws.ChangedAt(change.Path)
		}
	}
	// Read authorship after the file times, so that it includes every write that those times show.
	writes, err := g.store.AuthorshipSince(turn.AuthorshipOffset)
	if err != nil {
		return f, err
	}
	f.Own = judge.Own(turn, changedAt, writes)
	f.OthersChanged = slices.ContainsFunc(writes, func(c protocol.Authorship) bool {
		return !c.Pending && c.Session != "" && c.Session != turn.Session
	})
	selectChecks(&f)
	g.compare(&f)
	if len(f.Code()) == 0 {
		f.Earlier = g.unprovenEarlier(turn.Settings, now)
	}
	return f, nil
}

// base returns the tree from which an open turn's changes are counted, and
// the paths that have changed since its prompt.
func (g *factReader) base(turn protocol.Turn, now protocol.Snapshot) (string, map[string]bool, error) {
	prompt := turn.Snapshot.Fingerprint
	during, err := g.repo.Diff(prompt, now.Fingerprint)
	if err != nil {
		return "", nil, err
	}
	older := map[string]protocol.Entry{}
	if turn.Since != "" {
		// If that tree has been pruned, the changes between the turns show only in the working
		// tree's receipt.
		between, err := g.repo.Diff(turn.Since, prompt)
		if err != nil && !errors.Is(err, snapshot.ErrMissing) {
			return "", nil, err
		}
		for _, change := range between {
			older[change.Path] = change.Old
		}
	}
	for _, change := range judge.Inherited(turn) {
		older[change.Path] = change.Old
	}
	// Undoing what was done before the prompt is a change too.
	for _, change := range during {
		if old, ok := older[change.Path]; ok && old == change.New {
			delete(older, change.Path)
		}
	}
	imported, err := g.repo.Imported(g.ctx, turn.Snapshot, now)
	if err != nil {
		return "", nil, err
	}
	maps.Copy(older, imported)
	base, err := g.repo.Overlay(prompt, older)
	return base, setOf(pathsOf(during)), err
}

// unprovenEarlier lists the working tree's unproven files, for a turn that changed none.
func (g *factReader) unprovenEarlier(settings protocol.Settings, now protocol.Snapshot) []string {
	f, err := g.rangeFacts(settings, Range{}, now)
	if err != nil {
		g.warn(err.Error())
		return nil
	}
	receipt, _ := g.Assess(f)
	var unproven []string
	for _, file := range receipt.Files {
		if file.Badge == protocol.Unverified || file.Badge == protocol.Failed {
			unproven = append(unproven, file.Path)
		}
	}
	return unproven
}

// closedFacts gathers the facts of a turn that has ended, on the snapshot on
// which it ended and with all the runs since. live are today's settings.
func (g *factReader) closedFacts(turn protocol.Turn, live protocol.Settings) (judge.Facts, error) {
	end := turn.End
	turn.Settings = judge.TurnSettings(secrets.Reveal(turn.Settings, live.Secrets), live, func(id string) bool {
		runs, _ := g.runsOf(id)
		return len(runs) > 0 && runs[0].Seq > end.Seq && runs[0].After == end.Snapshot.Fingerprint
	})
	f, err := g.between(turn, end.Base, end.Snapshot.Fingerprint)
	if err != nil {
		return f, err
	}
	f.Own, f.SettingsChanged = setOf(end.Own), end.SettingsChanged
	// Keep a blocked verdict that was accepted when the turn ended: OthersChanged stops the judge
	// from refusing it now. A refused one was never recorded.
	f.OthersChanged = true
	maps.Copy(f.Altered, setOf(end.Altered))
	selectChecks(&f)
	g.compare(&f)
	return f, nil
}
