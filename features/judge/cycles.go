package judge

import (
	"cmp"
	"slices"
	"strings"

	"proofmark/protocol"
)

// shownSteps is how many of a cycle's calls a receipt holds.
const shownSteps = 30

// cycleState is the state of one cycle for a turn.
type cycleState struct {
	protocol.Cycle
	// files are the changed ones that make the cycle due.
	files []string
	// proven holds the changed files that the cycle has proven, whether or not they made it due.
	// byPattern marks those that could not be observed, and count only because they match the
	// cycle's patterns.
	proven    map[string]protocol.Basis
	byPattern map[string]bool
	// unproven says, for each file, why the cycle's pass did not prove it.
	unproven map[string]protocol.Reason
	// calls are the agent's fresh calls, and replayed are the steps of replayed scenarios.
	calls, replayed []protocol.Evidence
	// passedWithoutAgent says that scenarios or conclusive checks have passed the cycle, so it
	// needs no verdict.
	passedWithoutAgent bool
	// hasConclusivePass says that one of those was a conclusive check.
	hasConclusivePass bool
	status            protocol.CycleStatus
	reason            protocol.Reason
}

func (c cycleState) passed() bool { return c.status == protocol.CyclePassed }

func (c cycleState) describe() protocol.Reason {
	return protocol.Reason{
		Code: protocol.ReasonCycleStatus, Cycle: c.Name, Detail: string(c.status), Parts: []protocol.Reason{c.reason},
	}
}

// StartsCycles reports whether a changed file can make a cycle due or bring guidance.
func (l *Languages) StartsCycles(file string, settings protocol.Settings) bool {
	return !l.IsTest(file) && !IsAgentFile(file, settings.AgentFolders) &&
		!Matches(settings.IgnoredVerifyPatterns, file) && !Matches(settings.Ignore, file)
}

func (a *assessment) assessCycles() {
	for _, verdict := range slices.Backward(a.Turn.Verdicts) {
		// A blocked verdict says nothing about the change, so an earlier verdict still counts.
		if verdict.Status != protocol.VerdictBlocked && a.freshForCycle(verdict.Fingerprint) {
			a.verdict = &verdict
			break
		}
	}
	a.freshCalls = a.FreshCalls(a.Turn.Evidence)
	a.allCalls = a.coverageOf(a.freshCalls)
	for _, cycle := range a.Cycles {
		c := cycleState{
			Cycle: cycle, proven: map[string]protocol.Basis{}, byPattern: map[string]bool{},
			unproven: map[string]protocol.Reason{},
		}
		for _, file := range a.code {
			if a.makesDue(cycle, file) {
				c.files = append(c.files, file)
			}
		}
		for _, call := range a.freshCalls {
			if call.Cycle == cycle.Name {
				c.calls = append(c.calls, call)
			}
		}
		replayed := slices.ContainsFunc(a.checks, func(s checkState) bool { return a.replays(s, cycle.Name) })
		if len(c.files) > 0 || len(c.calls) > 0 || replayed {
			a.cycles = append(a.cycles, a.assessCycle(c))
		}
	}
}

func (a *assessment) assessCycle(c cycleState) cycleState {
	by, failure := a.creditAutomaticEvidence(&c)
	c.passedWithoutAgent = len(by) > 0 && !failure.Given() && !slices.ContainsFunc(c.files, func(file string) bool {
		return c.proven[file] == "" && c.unproven[file].Code != protocol.ReasonCycleUnseen
	})
	verdict := a.verdict
	exemption := a.exemption(c.Name)
	c.status = protocol.CycleMissing
	unexplained := c.unexplainedErrors(verdict)
	if len(unexplained) > 0 {
		clear(c.proven)
	}
	passes := verdict != nil && verdict.Status == protocol.VerdictPass && len(c.unmentionedErrors(*verdict)) == 0
	other, unreached := a.coveringCycle(c), a.whyNoReach(c)
	due := func(file string) bool { return slices.Contains(c.files, file) }
	switch {
	case failure.Given():
		c.status, c.reason = protocol.CycleFailed, failure
	case verdict != nil && verdict.Status == protocol.VerdictFail && exemption == "":
		c.status, c.reason = protocol.CycleFailed, protocol.Reason{Code: protocol.ReasonSaid, Names: verdict.Issues}
	case c.passedWithoutAgent && len(unexplained) == 0:
		c.status, c.reason = protocol.CyclePassed, protocol.Reason{Code: protocol.ReasonSettled, Names: by}
		if passes && len(c.unmetNeeds()) == 0 {
			a.credit(&c, a.coverageOf(c.calls), due)
		}
	case exemption != "":
		c.status, c.reason = protocol.CycleNotApplicable, quote(exemption)
	case passes && len(c.unmetNeeds()) == 0 && !unreached.Given():
		c.status, c.reason = protocol.CyclePassed, protocol.Reason{Code: protocol.ReasonSaid, Names: verdict.Checks}
		a.credit(&c, a.coverageOf(c.calls), due)
	case passes && other != "":
		c.status, c.reason = protocol.CyclePassed, protocol.Reason{Code: protocol.ReasonReachedBy, Cycle: other}
		a.credit(&c, callCoverage{}, due)
	case a.blockedReason() != "":
		c.status, c.reason = protocol.CycleBlocked, quote(a.blockedReason())
	case c.Unavailable != "":
		c.reason = quote(c.Unavailable)
	case len(unexplained) > 0 && (c.passedWithoutAgent || len(c.unmetNeeds()) == 0):
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsErrorsNamed, Names: unexplained}
	case other != "":
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsVerdict}
	case len(c.unmetNeeds()) > 0:
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsCalls, Names: c.unmetNeeds()}
		if i := slices.IndexFunc(c.files, func(file string) bool { return c.unproven[file].Given() }); i >= 0 {
			c.reason = because(protocol.ReasonAll, c.unproven[c.files[i]], c.reason)
		}
	case unreached.Given():
		c.reason = because(protocol.ReasonSeveral, unreached.Parts...)
	default:
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsVerdict}
	}
	return c
}

// creditAutomaticEvidence credits a cycle with the evidence that needs no agent: replayed scenarios
// and conclusive checks. It returns the ids of those that passed, and the reason if one failed.
func (a *assessment) creditAutomaticEvidence(c *cycleState) (by []string, failure protocol.Reason) {
	concluded := !slices.ContainsFunc(a.checks, func(s checkState) bool {
		return s.Conclusive && a.isRequired(s) && !s.reliablePass()
	})
	for _, s := range a.checks {
		replay := slices.Contains(s.Cycles, c.Name)
		if !a.replays(s, c.Name) && (s.fresh == nil || !slices.ContainsFunc(c.files, s.affectedBy) || !s.Conclusive) {
			// A scenario of another platform counts too, if it ran all of this cycle's files.
			if !replay && s.reliablePass() && a.isComplete(s) && a.reachesAll(a.coverageOf(s.fresh.Steps), c.files) {
				by = append(by, s.ID)
				a.credit(c, a.coverageOf(s.fresh.Steps), func(file string) bool {
					return slices.Contains(c.files, file)
				})
			}
			continue
		}
		steps := slices.DeleteFunc(slices.Clone(s.fresh.Steps), func(step protocol.Evidence) bool {
			return step.Cycle != c.Name
		})
		c.replayed = append(c.replayed, steps...)
		if s.failed() {
			failure = failureOf(*s.fresh)
		}
		switch {
		case replay && s.reliablePass() && (len(c.files) == 0 || len(UnmetNeeds(c.Cycle, steps)) == 0):
			by = append(by, s.ID)
			a.credit(c, a.coverageOf(steps), func(file string) bool {
				return a.Languages.Covers(s.Check, file) && (!a.predatesReach() || slices.Contains(c.files, file))
			})
		case !replay && concluded:
			by, c.hasConclusivePass = append(by, s.ID), true
			for _, file := range c.files {
				if a.Languages.Covers(s.Check, file) {
					c.proven[file] = cmp.Or(c.proven[file], protocol.Declared)
				}
			}
		}
	}
	return by, failure
}

// replays reports whether a check is a scenario of a cycle that has been replayed for the changes.
func (a *assessment) replays(s checkState, cycle string) bool {
	return slices.Contains(s.Cycles, cycle) && s.fresh != nil && slices.ContainsFunc(a.code, s.affectedBy)
}

// isComplete reports whether a scenario's steps meet the needs of one of its platforms.
func (a *assessment) isComplete(s checkState) bool {
	return slices.ContainsFunc(a.Cycles, func(c protocol.Cycle) bool {
		return slices.Contains(s.Cycles, c.Name) && len(UnmetNeeds(c, s.fresh.Steps)) == 0
	})
}

// exemption returns the reason with which the fresh verdict exempts a cycle, or "".
func (a *assessment) exemption(cycle string) string {
	if a.verdict == nil || a.Turn.Settings.Strict {
		return ""
	}
	if a.verdict.Status == protocol.VerdictNotApplicable {
		return a.verdict.Reason
	}
	return a.verdict.NotApplicable[cycle]
}

func (c cycleState) unmetNeeds() []string { return UnmetNeeds(c.Cycle, c.calls) }

// UnmetNeeds lists, in words for the agent, the needs of a cycle that these calls do not meet.
func UnmetNeeds(cycle protocol.Cycle, calls []protocol.Evidence) []string {
	var lacks []string
	for _, need := range cycle.Needs {
		met := slices.ContainsFunc(calls, func(call protocol.Evidence) bool {
			return call.OK && slices.ContainsFunc(call.Shows, func(shown string) bool {
				return slices.Contains(need.AnyOf, shown)
			})
		})
		if !met {
			lacks = append(lacks, need.How)
		}
	}
	return lacks
}

// unmentionedErrors lists the errors that the driver saw and the verdict does not mention.
func (c cycleState) unmentionedErrors(verdict protocol.Verdict) []string {
	words := verdictText(verdict)
	var unnamed []string
	for _, seen := range observedErrors(c.calls) {
		if !MentionsError(words, seen) && !slices.Contains(unnamed, seen.Text) {
			unnamed = append(unnamed, seen.Text)
		}
	}
	return unnamed
}

// unexplainedErrors lists the errors in the agent's calls that the verdict (which may be nil) does
// not mention and that no replayed scenario also saw. A passing replay does not excuse an error
// that its steps never met.
func (c cycleState) unexplainedErrors(verdict *protocol.Verdict) []string {
	if c.hasConclusivePass {
		return nil
	} else if verdict == nil {
		verdict = &protocol.Verdict{}
	}
	known := observedErrors(c.replayed)
	return slices.DeleteFunc(c.unmentionedErrors(*verdict), func(text string) bool {
		return slices.ContainsFunc(known, func(seen protocol.ObservedError) bool { return seen.Text == text })
	})
}

// MentionsError reports whether a text mentions an error that a driver saw.
func MentionsError(text string, seen protocol.ObservedError) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(append([]string{seen.Text}, seen.Keys...), func(key string) bool {
		return key != "" && strings.Contains(text, strings.ToLower(key))
	})
}

// cycleOf returns the due cycle that best explains a file's badge, or nil: a failed one, else a
// missing or blocked one, else any.
func (a *assessment) cycleOf(file string) *cycleState {
	var best *cycleState
	rank := map[protocol.CycleStatus]int{protocol.CycleFailed: 3, protocol.CycleMissing: 2, protocol.CycleBlocked: 1}
	for i := range a.cycles {
		c := &a.cycles[i]
		if slices.Contains(c.files, file) && (best == nil || rank[c.status] > rank[best.status]) {
			best = c
		}
	}
	return best
}

func (a *assessment) cycleResults() []protocol.CycleResult {
	results := []protocol.CycleResult{}
	for _, c := range a.cycles {
		steps := slices.Concat(c.replayed, c.calls)
		results = append(results, protocol.CycleResult{
			Name: c.Name, Status: c.status, Why: c.reason, Steps: steps[max(0, len(steps)-shownSteps):],
		})
	}
	return results
}

// WithLaterEvidence returns the turn with the calls and verdicts of later turns added, oldest
// first. They count only if they are fresh for its files. Exemptions and blocked verdicts are left
// out, since they are about one turn's change.
func WithLaterEvidence(turn protocol.Turn, later []protocol.Turn) protocol.Turn {
	for _, laterTurn := range later {
		turn.Evidence = slices.Concat(turn.Evidence, laterTurn.Evidence)
		for _, verdict := range laterTurn.Verdicts {
			if verdict.Status == protocol.VerdictPass ||
				verdict.Status == protocol.VerdictFail && !verdict.Unsupported {
				verdict.NotApplicable = nil
				turn.Verdicts = append(slices.Clip(turn.Verdicts), verdict)
			}
		}
	}
	return turn
}
