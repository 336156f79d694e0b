package judge

import (
	"slices"
	"time"

	"proofmark/protocol"
)

// maxBackgroundDuration is the longest that a check's last run may have taken for the background to
// run it.
const maxBackgroundDuration = 5 * time.Minute

// RunsInBackground reports whether settings let anything run after a stop.
func RunsInBackground(settings protocol.Settings) bool {
	return settings.Background && settings.Trusted && (settings.Mode == protocol.ModeAssist || Gated(settings.Mode))
}

// lastWholeRun returns the latest finished run of the whole check, with its current definition and
// in the way that Proofmark would run it.
func (f Facts) lastWholeRun(check protocol.Check) (last protocol.Run, ok bool) {
	for _, run := range slices.Concat(f.Runs[check.ID], f.Attempts[check.ID]) {
		ended := run.Status == protocol.RunPassed || isFailure(run)
		if ended && (run.Basis != "" || run.Plain) && run.Definition == check.Definition &&
			(!ok || run.Seq > last.Seq) {
			last, ok = run, true
		}
	}
	return last, ok
}

// SafeInBackground reports whether a check may run without anyone asking. Someone must have run it
// whole first, since an unknown test suite may do harm, such as emptying a database.
func (f Facts) SafeInBackground(check protocol.Check) bool {
	last, ok := f.lastWholeRun(check)
	return ok && check.Kind != protocol.KindScenario && last.Status != protocol.RunTimedOut &&
		last.DurationMs < maxBackgroundDuration.Milliseconds()
}

// markBackgroundGaps marks the gaps that the background may close. A whole run that failed on these
// files is not repeated.
func (a *assessment) markBackgroundGaps(gaps []protocol.Gap) {
	states := make(map[string]*checkState, len(a.checks))
	for i := range a.checks {
		states[a.checks[i].ID] = &a.checks[i]
	}
	// leftOpen holds the checks, so far, with a gap that the background will not close.
	leftOpen := map[string]bool{}
	for i := range gaps {
		gap := &gaps[i]
		if s := states[gap.Check]; s != nil {
			open := gap.Kind == protocol.GapNotRun || gap.Kind == protocol.GapFailed && s.fresh.Attempt != nil
			unbuilt := slices.ContainsFunc(s.After, func(build string) bool { return leftOpen[build] })
			gap.RunsInBackground = open && !unbuilt && a.SafeInBackground(s.Check)
		}
		leftOpen[gap.Check] = leftOpen[gap.Check] || !gap.RunsInBackground
	}
}

// BackgroundChecks lists the checks that the background should run next for a turn: first those
// that the badge needs, then those that only the agent ran, so that their lines were not measured.
func BackgroundChecks(f Facts, receipt protocol.Receipt, gaps []protocol.Gap, tried []string) []string {
	if !RunsInBackground(f.Turn.Settings) {
		return nil
	}
	unasked := slices.DeleteFunc(slices.Clone(gaps), func(gap protocol.Gap) bool { return !gap.RunsInBackground })
	checks := ToRun(unasked, tried).Checks
	if measures, _ := f.MeasuresLines(); len(checks) > 0 || !measures || receipt.Lines == nil {
		return checks
	}
	for _, file := range receipt.Lines.NotMeasured {
		id := file.Why.Check
		if file.Why.Code == protocol.ReasonRunByAgent && !slices.Contains(tried, id) && !slices.Contains(checks, id) &&
			slices.ContainsFunc(f.Checks, func(check protocol.Check) bool {
				return check.ID == id && f.SafeInBackground(check)
			}) {
			checks = append(checks, id)
		}
	}
	return checks
}

// neverRunNote names the checks that the background skips only because nobody has run them whole
// yet.
func (a *assessment) neverRunNote(badge protocol.Badge, gaps []protocol.Gap) []protocol.Reason {
	settings := a.Turn.Settings
	if badge != protocol.Unverified || a.Turn.Session == "" || !RunsInBackground(settings) || Gated(settings.Mode) {
		return nil
	}
	var neverRun []string
	for _, s := range a.checks {
		missing := slices.ContainsFunc(gaps, func(gap protocol.Gap) bool {
			return gap.Check == s.ID && gap.Kind == protocol.GapNotRun && !gap.Replay
		})
		if _, ran := a.lastWholeRun(s.Check); missing && !ran {
			neverRun = append(neverRun, s.ID)
		}
	}
	if len(neverRun) == 0 {
		return nil
	}
	return []protocol.Reason{{Code: protocol.ReasonNeverRunWhole, Names: neverRun}}
}

// FailedSinceStop lists the checks that have failed in a new way on a closed turn's files since it ended.
func FailedSinceStop(f Facts) (checks []string) {
	for _, check := range f.Checks {
		if s := f.checkStateOf(check); s.failed() && f.afterTurn(*s.fresh) && !f.onlyOld(s) {
			checks = append(checks, check.ID)
		}
	}
	return checks
}

// BackgroundFailures describes those of the given checks that fail on the current files.
func (describe Wording) BackgroundFailures(f Facts, checks []string) (found []protocol.BackgroundFailure) {
	for _, run := range f.Failing() {
		if slices.Contains(checks, run.Check) {
			result := protocol.CheckResult{
				ID: run.Check, Kind: run.Kind, Command: run.Command, Cwd: run.Cwd, Run: run.ID, Fresh: true,
			}
			result.Outcome = run.Outcome
			found = append(found, protocol.BackgroundFailure{CheckResult: result, Reason: describe(failureOf(run))})
		}
	}
	return found
}
