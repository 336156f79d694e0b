package judge

import (
	"slices"
	"strings"

	"proofmark/protocol"
)

// Ruling is the decision on the agent's verdict. A pass without the calls that it needs is both
// refused and kept: it is recorded as a fail.
type Ruling struct {
	// Kept is the verdict to record, or nil.
	Kept *protocol.Verdict
	// Issues are those that the judge found. They go before those in Kept.
	Issues []protocol.Reason
	// Refusal is what to tell the agent, if anything.
	Refusal protocol.Reason
}

// RuleOn decides whether to record the agent's verdict, refuse it, or both.
func RuleOn(f Facts, verdict protocol.Verdict) Ruling {
	verdict.Fingerprint, verdict.Unsupported = f.Fingerprint, false
	if refusal := whyMalformed(f, verdict); refusal.Given() {
		return Ruling{Refusal: refusal}
	}
	a := assess(f)
	var conclusive []protocol.Reason
	for _, s := range a.checks {
		if s.Conclusive && a.isRequired(s) && (s.failed() || s.mustPassAgain) {
			conclusive = append(conclusive, because(protocol.ReasonConclusive, a.whyNot(s)))
		}
	}
	switch verdict.Status {
	case protocol.VerdictBlocked:
		if refusal := a.refuseBlocked(); refusal.Given() {
			return Ruling{Refusal: refusal}
		}
		return Ruling{Kept: &verdict}
	case protocol.VerdictFail:
		if len(verdict.Issues) == 0 {
			verdict.Issues = []string{verdict.Reason}
		}
		return Ruling{Kept: &verdict, Issues: conclusive}
	}
	if len(conclusive) > 0 {
		return Ruling{Refusal: because(protocol.ReasonRefusedConclusive, conclusive[0])}
	}
	if verdict.Status == protocol.VerdictNotApplicable || len(verdict.NotApplicable) > 0 {
		if refusal := a.refuseExemption(verdict); refusal.Given() {
			return Ruling{Refusal: refusal}
		}
	}
	if verdict.Status == protocol.VerdictNotApplicable {
		return Ruling{Kept: &verdict}
	}
	return a.ruleOnPass(verdict)
}

func whyMalformed(f Facts, verdict protocol.Verdict) protocol.Reason {
	for name, reason := range verdict.NotApplicable {
		if !slices.ContainsFunc(f.Cycles, func(c protocol.Cycle) bool { return c.Name == name }) {
			return protocol.Reason{Code: protocol.ReasonRefusedCycle, Cycle: name}
		}
		if strings.TrimSpace(reason) == "" {
			return protocol.Reason{Code: protocol.ReasonRefusedBareExemption, Cycle: name}
		}
	}
	switch verdict.Status {
	case protocol.VerdictPass:
	case protocol.VerdictFail:
		if len(verdict.Issues) == 0 && verdict.Reason == "" {
			return protocol.Reason{Code: protocol.ReasonRefusedBareFail}
		}
	case protocol.VerdictNotApplicable, protocol.VerdictBlocked:
		if strings.TrimSpace(verdict.Reason) == "" {
			return protocol.Reason{Code: protocol.ReasonRefusedBareVerdict, Detail: string(verdict.Status)}
		}
	default:
		return protocol.Reason{Code: protocol.ReasonRefusedStatus, Detail: string(verdict.Status)}
	}
	return protocol.Reason{}
}

func (a *assessment) ruleOnPass(verdict protocol.Verdict) Ruling {
	var missing, unreached []protocol.Reason
	var unnamed []string
	for _, c := range a.cycles {
		if verdict.NotApplicable[c.Name] != "" {
			continue
		}
		unnamed = append(unnamed, c.unmentionedErrors(verdict)...)
		if len(c.files) == 0 || c.passedWithoutAgent || c.Unavailable != "" || a.coveringCycle(c) != "" {
			continue
		}
		if why := a.whyNoReach(c); why.Given() && len(a.freshCalls) > 0 {
			unreached = append(unreached, why)
		}
		if lacks := c.unmetNeeds(); len(lacks) > 0 {
			lack := protocol.Reason{
				Code: protocol.ReasonCycleLacks, Cycle: c.Name, Names: lacks,
				Parts: []protocol.Reason{a.whyStale(c.Name)},
			}
			missing = append(missing, lack)
		}
	}
	ruling := Ruling{Issues: missing}
	var refusals []protocol.Reason
	if len(missing) > 0 {
		verdict.Status, verdict.Issues, verdict.Unsupported = protocol.VerdictFail, nil, true
		refusals = append(refusals, because(protocol.ReasonRefusedUnsupported, missing...))
	}
	if len(unreached) > 0 {
		refusals = append(refusals, because(protocol.ReasonRefusedUnreached, unreached...))
	}
	if len(unnamed) > 0 {
		refusals = append(refusals, protocol.Reason{Code: protocol.ReasonRefusedUnnamed, Names: unnamed})
	}
	if len(refusals) > 0 {
		ruling.Refusal = because(protocol.ReasonRefusedAll, refusals...)
	}
	if len(refusals) == 0 || verdict.Unsupported {
		ruling.Kept = &verdict
	}
	return ruling
}

func (a *assessment) refuseExemption(verdict protocol.Verdict) protocol.Reason {
	if a.Turn.Settings.Strict {
		return protocol.Reason{Code: protocol.ReasonRefusedStrictExempt}
	}
	for _, earlier := range slices.Backward(a.Turn.Verdicts) {
		if earlier.Status == protocol.VerdictPass {
			break
		}
		// A cycle that the fail verdict already exempted may stay exempt.
		newly := verdict.Status == protocol.VerdictNotApplicable
		for name := range verdict.NotApplicable {
			newly = newly || earlier.NotApplicable[name] == ""
		}
		if earlier.Status == protocol.VerdictFail && newly {
			return protocol.Reason{Code: protocol.ReasonRefusedAfterFail}
		}
	}
	return protocol.Reason{}
}

func (a *assessment) refuseBlocked() protocol.Reason {
	if a.Turn.Settings.Strict {
		return protocol.Reason{Code: protocol.ReasonRefusedStrictBlocked}
	}
	if a.OthersChanged {
		return protocol.Reason{}
	}
	for _, s := range a.checks {
		if !s.failed() {
			continue
		}
		if before := a.runBeforeTurn(s); before != nil && before.Status == protocol.RunPassed {
			return about(s.ID, protocol.ReasonRefusedBroken)
		}
	}
	return protocol.Reason{}
}

// blockedReason returns the reason in the latest verdict if that is a valid blocked verdict, or "".
// It is validated again here because the gate's own runs come after it.
func (a *assessment) blockedReason() string {
	verdicts := a.Turn.Verdicts
	if len(verdicts) == 0 {
		return ""
	}
	last := verdicts[len(verdicts)-1]
	if last.Status != protocol.VerdictBlocked || !a.freshForCycle(last.Fingerprint) || a.refuseBlocked().Given() {
		return ""
	}
	return last.Reason
}
