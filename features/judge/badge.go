package judge

import (
	"slices"

	"proofmark/protocol"
)

// assessment holds the intermediate results of one call of Assess.
type assessment struct {
	Facts
	// code lists the changed files that need proof.
	code   []string
	checks []checkState
	// covers indexes checks by folder, and ran lists the indexes of those that have a run. They
	// save each file from being compared with every check.
	covers CoverIndex
	ran    []int
	cycles []cycleState
	// verdict is the newest one on the turn's files, or nil.
	verdict *protocol.Verdict
	// lines holds which lines ran of each changed source file, by path.
	lines map[string]fileLines
	// deletedPaths and deletedBlobs hold the files that the turn deleted, by path and by content.
	deletedPaths, deletedBlobs map[string]bool
	// described remembers each failed check's reason, which every file that it covers repeats.
	described map[string]protocol.Reason
	// freshCalls are the agent's driver calls on the turn's files, and allCalls is what they
	// reached together.
	freshCalls []protocol.Evidence
	allCalls   callCoverage
}

func assess(f Facts) *assessment {
	a := &assessment{
		Facts: f, code: f.Code(), deletedPaths: map[string]bool{}, deletedBlobs: map[string]bool{},
		described: map[string]protocol.Reason{},
	}
	for _, change := range f.Changed {
		if change.New.Blob == "" {
			a.deletedBlobs[change.Old.Blob], a.deletedPaths[change.Path] = true, true
		}
	}
	for _, check := range f.Checks {
		a.checks = append(a.checks, f.checkStateOf(check))
	}
	a.applyFallbacks()
	a.covers = NewCoverIndex(f.Checks)
	for i := range a.checks {
		if s := &a.checks[i]; len(s.runs) > 0 || s.fresh != nil || s.mustPassAgain {
			a.ran = append(a.ran, i)
		}
	}
	a.assessCycles()
	return a
}

// Assess returns a turn's receipt, and what is missing for Verified. Both hold reasons as data,
// with no text: Wording.Assess adds that.
func Assess(f Facts) (protocol.Receipt, []protocol.Gap) {
	receipt := baseReceipt(f)
	if f.Turn.Settings.Mode == protocol.ModeOff {
		receipt.Badge, receipt.Why = protocol.NotApplicable, protocol.Reason{Code: protocol.ReasonOff}
		return receipt, nil
	}
	a := assess(f)
	a.assessLines()
	proofs := a.proofs()
	unreachedNote := a.setAsideUnreached(proofs)
	for _, p := range proofs {
		receipt.Files = append(receipt.Files, p.FileResult)
	}
	proofs = slices.DeleteFunc(proofs, func(p proof) bool { return !p.code })
	receipt.Cycles = a.cycleResults()
	if len(a.code) == 0 {
		receipt.Badge, receipt.Why = protocol.NotApplicable, a.noCodeReason()
		if f.All {
			a.judgeChecksAlone(&receipt)
		}
		receipt.Flags = a.flags(receipt.Badge)
		return receipt, nil
	}

	receipt.Badge, receipt.Why = a.badge(proofs)
	receipt.BuildOnly = receipt.Badge == protocol.Verified &&
		!slices.ContainsFunc(proofs, func(p proof) bool { return !p.buildOnly })
	if receipt.BuildOnly {
		receipt.Why.Code = protocol.ReasonProvenByBuild
	}
	receipt.ByFolder = receipt.Badge == protocol.Verified &&
		slices.ContainsFunc(proofs, func(p proof) bool { return p.ByFolder })
	if blocked := a.blockedReason(); blocked != "" && receipt.Badge != protocol.Verified {
		receipt.Why = because(protocol.ReasonAll, receipt.Why,
			protocol.Reason{Code: protocol.ReasonBlocked, Detail: blocked})
	}
	receipt.Checks = a.checkResults()
	a.markRepeats(receipt.Checks)
	receipt.Lines = a.lineResults()
	receipt.WhyNotes = slices.Concat(a.notes(receipt), a.lineNotes(), a.knownNotes(receipt.Checks), a.ageNotes(),
		unreachedNote)
	receipt.Flags, receipt.Functions = a.flags(receipt.Badge), a.functions()
	a.addTrials(&receipt)
	gaps := a.gaps(proofs)
	a.markBackgroundGaps(gaps)
	receipt.Settling, receipt.WhyNotes = f.Settling, append(receipt.WhyNotes, a.neverRunNote(receipt.Badge, gaps)...)
	if f.All && receipt.Badge == protocol.Failed {
		receipt.Files = a.withoutUnchanged(receipt.Files)
	}
	return receipt, gaps
}

// judgeChecksAlone applies when the whole project is judged and no check covers any file. The runs
// have nothing to prove, but they are shown, and one that failed or could not run decides the badge.
func (a *assessment) judgeChecksAlone(receipt *protocol.Receipt) {
	receipt.Checks = a.checkResults()
	if failures := a.failures(); len(failures) > 0 {
		receipt.Badge, receipt.Why = protocol.Failed, because(protocol.ReasonSeveral, failures...)
		return
	}
	var passed []protocol.Reason
	for _, s := range a.checks {
		if s.fresh != nil && s.fresh.Status == protocol.RunCouldNotRun {
			receipt.Badge, receipt.Why = protocol.Unverified, problemOf(*s.fresh)
			return
		} else if s.reliablePass() {
			passed = append(passed, quote(s.ID))
		}
	}
	if len(passed) > 0 {
		receipt.Why = because(protocol.ReasonAll, because(protocol.ReasonProven, passed...), receipt.Why)
	}
}

// setAsideUnreached applies when the whole project is judged. It stops the files that nothing
// reaches from affecting the badge, and returns a note that counts them.
func (a *assessment) setAsideUnreached(proofs []proof) []protocol.Reason {
	if !a.All || !slices.ContainsFunc(proofs, func(p proof) bool { return p.Badge == protocol.Verified }) {
		return nil
	}
	var files []string
	for i, p := range proofs {
		if p.unreached {
			proofs[i].code, proofs[i].Badge, files = false, protocol.NotApplicable, append(files, p.Path)
		}
	}
	if len(files) == 0 {
		return nil
	}
	return []protocol.Reason{{Code: protocol.ReasonUnreachedCount, Names: files}}
}

// withoutUnchanged drops the unchanged files, which are listed only because the whole project is
// judged. They should not be shown as the cause of a failure.
func (a *assessment) withoutUnchanged(files []protocol.FileResult) []protocol.FileResult {
	return slices.DeleteFunc(files, func(file protocol.FileResult) bool { return a.Unchanged[file.Path] })
}

// baseReceipt returns a receipt with only the fields that need no judging.
func baseReceipt(f Facts) protocol.Receipt {
	turn := f.Turn
	receipt := protocol.Receipt{
		Session: turn.Session, Client: turn.Client, Turn: turn.Number, Prompt: turn.Prompt,
		Base: f.Base, Fingerprint: f.Fingerprint, StartedAt: turn.StartedAt, Retries: turn.Retries,
		Open:    turn.Session != "" && turn.End == nil,
		Changed: []string{}, Checks: []protocol.CheckResult{}, Cycles: []protocol.CycleResult{},
		Flags: []protocol.Flag{},
	}
	if turn.End != nil {
		receipt.Interrupted, receipt.Usage = turn.End.Interrupted, turn.End.Receipt.Usage
		receipt.DurationMs = max(0, turn.EndedAt.Sub(turn.StartedAt).Milliseconds())
	}
	for _, change := range f.Changed {
		if !f.isByProduct(change) {
			receipt.Changed = append(receipt.Changed, change.Path)
		}
	}
	return receipt
}

// Unknown is the receipt of a turn whose facts could not be gathered.
func Unknown(turn protocol.Turn, err error) protocol.Receipt {
	receipt := baseReceipt(Facts{Turn: turn})
	receipt.Badge, receipt.Why = protocol.Unverified, protocol.Reason{Code: protocol.ReasonUnknown, Detail: err.Error()}
	return receipt
}

func (a *assessment) noCodeReason() protocol.Reason {
	reason := protocol.Reason{Code: protocol.ReasonNoCode}
	if len(a.Earlier) > 0 {
		return because(protocol.ReasonAll, reason,
			protocol.Reason{Code: protocol.ReasonEarlierUnproven, Names: a.Earlier})
	}
	return reason
}

// badge picks the badge. The first case that matches wins, so a failure outranks any proof.
func (a *assessment) badge(proofs []proof) (protocol.Badge, protocol.Reason) {
	if failures := a.failures(); len(failures) > 0 {
		return protocol.Failed, because(protocol.ReasonSeveral, failures...)
	}
	if a.Turn.Damaged {
		return protocol.Unverified, protocol.Reason{Code: protocol.ReasonDamaged}
	}
	unproven := slices.DeleteFunc(slices.Clone(proofs), func(p proof) bool { return p.Badge == protocol.Verified })
	if len(unproven) == 0 {
		if unmet := a.unmet(); unmet.Given() {
			return protocol.Unverified, unmet
		}
		return protocol.Verified, verifiedReason(proofs)
	}
	if !slices.ContainsFunc(proofs, func(p proof) bool { return p.Badge != protocol.NotApplicable }) &&
		!a.unmet().Given() {
		return protocol.NotApplicable, proofs[0].Why
	}
	var reasons []protocol.Reason
	if proven := len(proofs) - len(unproven); proven > 0 {
		reasons = append(reasons, protocol.Reason{Code: protocol.ReasonPartlyProven, Count: proven, Of: len(proofs)})
	}
	reasons = append(reasons, unprovenReasons(unproven)...)
	if settings := a.Turn.Settings; !settings.Trusted && (Gated(settings.Mode) || len(settings.Withheld) > 0) {
		reasons = append(reasons, protocol.Reason{Code: protocol.ReasonUntrusted})
	}
	return protocol.Unverified, because(protocol.ReasonAll, reasons...)
}

// failures describes the fresh failed runs and the fresh fail verdict.
func (a *assessment) failures() []protocol.Reason {
	var failures []protocol.Reason
	for _, s := range a.checks {
		if s.failed() {
			failures = append(failures, a.describeFailure(s))
		}
	}
	if a.verdict != nil && a.verdict.Status == protocol.VerdictFail {
		failures = append(failures, protocol.Reason{Code: protocol.ReasonVerdictFail, Names: a.verdict.Issues})
	}
	return failures
}

// unmet names a required check or due cycle that has not passed. It applies only in enforce mode.
func (a *assessment) unmet() protocol.Reason {
	if a.Turn.Settings.Mode != protocol.ModeEnforce {
		return protocol.Reason{}
	}
	for _, s := range a.checks {
		if a.isRequired(s) && !s.reliablePass() {
			return because(protocol.ReasonRequired, a.whyNot(s))
		}
	}
	for _, c := range a.cycles {
		if len(c.files) > 0 && c.status != protocol.CyclePassed && c.status != protocol.CycleNotApplicable {
			return c.describe()
		}
	}
	return protocol.Reason{}
}

// isRequired reports whether a check is required for this turn. A required check with paths applies
// only if a changed file matches them.
func (a *assessment) isRequired(s checkState) bool {
	return s.required() && (len(s.Paths) == 0 || slices.ContainsFunc(a.code, s.affectedBy))
}

func verifiedReason(proofs []proof) protocol.Reason {
	reason := protocol.Reason{Code: protocol.ReasonProven}
	for _, p := range proofs {
		reason.Count += p.Why.Count
		if !mentions(reason.Parts, p.by) {
			reason.Parts = append(reason.Parts, p.by)
		}
	}
	return reason
}

// unprovenReasons returns up to two reasons that someone can act on, followed by the files that
// nothing reaches, grouped by cause.
func unprovenReasons(unproven []proof) []protocol.Reason {
	var reasons []protocol.Reason
	groups := []protocol.ReasonCode{
		protocol.ReasonUntested, protocol.ReasonRaised, protocol.ReasonUnreached, protocol.ReasonUnopened,
		protocol.ReasonFilesUncovered,
	}
	grouped := map[protocol.ReasonCode][]string{}
	for _, p := range unproven {
		if p.Why.Code == protocol.ReasonUncovered {
			grouped[protocol.ReasonFilesUncovered] = append(grouped[protocol.ReasonFilesUncovered], p.Path)
		} else if slices.Contains(groups, p.Why.Code) {
			grouped[p.Why.Code] = append(grouped[p.Why.Code], p.Path)
		} else if len(reasons) < 2 &&
			!slices.ContainsFunc(reasons, func(r protocol.Reason) bool { return same(r, p.Why) }) {
			reasons = append(reasons, p.Why)
		}
	}
	for _, code := range groups {
		if len(grouped[code]) > 0 {
			reasons = append(reasons, protocol.Reason{Code: code, Names: grouped[code]})
		}
	}
	return reasons
}

// withRuns yields the checks that have any run.
func (a *assessment) withRuns(yield func(*checkState) bool) {
	for _, i := range a.ran {
		if !yield(&a.checks[i]) {
			return
		}
	}
}
