package judge

import (
	"cmp"
	"slices"
	"strings"

	"proofmark/protocol"
)

// shownSteps is how many of a cycle's calls a receipt holds.
const shownSteps = 30

// cycleStanding is where one cycle stands for a turn.
type cycleStanding struct {
	protocol.Cycle
	// files are the changed ones that make the cycle due.
	files []string
	// proven holds the changed files that the cycle has proven, due or not, and byPattern marks those that nothing could observe.
	proven    map[string]protocol.Basis
	byPattern map[string]bool
	// unproven says why it did not prove a file that it passed for.
	unproven map[string]protocol.Reason
	// calls are the agent's on the turn's files, and replayed a scenario's.
	calls, replayed []protocol.Evidence
	// settled says that scenarios or conclusive checks have passed the cycle, so it needs no verdict.
	settled bool
	// concluded says that a conclusive check is among those.
	concluded bool
	status    protocol.CycleStatus
	reason    protocol.Reason
}

func (c cycleStanding) passed() bool { return c.status == protocol.CyclePassed }

func (c cycleStanding) describe() protocol.Reason {
	return protocol.Reason{Code: protocol.ReasonCycleStands, Cycle: c.Name, Detail: string(c.status), Parts: []protocol.Reason{c.reason}}
}

// StartsCycles reports whether a changed file can make a cycle due or bring guidance.
func StartsCycles(file string, settings protocol.Settings) bool {
	return !IsTest(file) && !IsTooling(file) && !Matches(settings.IgnoredVerifyPatterns, file) && !Matches(settings.Ignore, file)
}

func (a *assessment) standCycles() {
	for _, verdict := range slices.Backward(a.Turn.Verdicts) {
		// Being blocked says nothing about the change, so it hides no earlier verdict.
		if verdict.Status != protocol.VerdictBlocked && a.freshForCycle(verdict.Fingerprint) {
			a.verdict = &verdict
			break
		}
	}
	a.freshCalls = a.FreshCalls(a.Turn.Evidence)
	a.allCalls = exerciseOf(a.freshCalls)
	for _, cycle := range a.Cycles {
		c := cycleStanding{
			Cycle: cycle, proven: map[string]protocol.Basis{}, byPattern: map[string]bool{}, unproven: map[string]protocol.Reason{},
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
		replayed := slices.ContainsFunc(a.checks, func(s standing) bool { return a.replays(s, cycle.Name) })
		if len(c.files) > 0 || len(c.calls) > 0 || replayed {
			a.cycles = append(a.cycles, a.standCycle(c))
		}
	}
}

func (a *assessment) standCycle(c cycleStanding) cycleStanding {
	by, failure := a.settle(&c)
	c.settled = len(by) > 0 && !failure.Given() && !slices.ContainsFunc(c.files, func(file string) bool {
		return c.proven[file] == "" && c.unproven[file].Code != protocol.ReasonCycleUnseen
	})
	verdict := a.verdict
	exemption := a.exemption(c.Name)
	c.status = protocol.CycleMissing
	unexplained := c.unexplained(verdict)
	if len(unexplained) > 0 {
		clear(c.proven)
	}
	passes := verdict != nil && verdict.Status == protocol.VerdictPass && len(c.unnamed(*verdict)) == 0
	other, unreached := a.standsIn(c), a.whyNoReach(c)
	due := func(file string) bool { return slices.Contains(c.files, file) }
	switch {
	case failure.Given():
		c.status, c.reason = protocol.CycleFailed, failure
	case verdict != nil && verdict.Status == protocol.VerdictFail && exemption == "":
		c.status, c.reason = protocol.CycleFailed, protocol.Reason{Code: protocol.ReasonSaid, Names: verdict.Issues}
	case c.settled && len(unexplained) == 0:
		c.status, c.reason = protocol.CyclePassed, protocol.Reason{Code: protocol.ReasonSettled, Names: by}
		if passes && len(c.lacks()) == 0 {
			a.credit(&c, exerciseOf(c.calls), due)
		}
	case exemption != "":
		c.status, c.reason = protocol.CycleNotApplicable, quote(exemption)
	case passes && len(c.lacks()) == 0 && !unreached.Given():
		c.status, c.reason = protocol.CyclePassed, protocol.Reason{Code: protocol.ReasonSaid, Names: verdict.Checks}
		a.credit(&c, exerciseOf(c.calls), due)
	case passes && other != "":
		c.status, c.reason = protocol.CyclePassed, protocol.Reason{Code: protocol.ReasonReachedBy, Cycle: other}
		a.credit(&c, exercise{}, due)
	case a.blocked() != "":
		c.status, c.reason = protocol.CycleBlocked, quote(a.blocked())
	case c.Unavailable != "":
		c.reason = quote(c.Unavailable)
	case len(unexplained) > 0 && (c.settled || len(c.lacks()) == 0):
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsErrorsNamed, Names: unexplained}
	case other != "":
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsVerdict}
	case len(c.lacks()) > 0:
		c.reason = protocol.Reason{Code: protocol.ReasonNeedsCalls, Names: c.lacks()}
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

// settle credits a cycle with what needs no agent: replayed scenarios and
// conclusive checks. It returns those that passed, or the one that failed.
func (a *assessment) settle(c *cycleStanding) (by []string, failure protocol.Reason) {
	concluded := !slices.ContainsFunc(a.checks, func(s standing) bool { return s.Conclusive && a.isRequired(s) && !s.sound() })
	for _, s := range a.checks {
		replay := slices.Contains(s.Cycles, c.Name)
		if !a.replays(s, c.Name) && (s.fresh == nil || !slices.ContainsFunc(c.files, s.touches) || !s.Conclusive) {
			// A replay that ran another platform's files has exercised them.
			if !replay && s.sound() && a.isComplete(s) && a.reachesAll(exerciseOf(s.fresh.Steps), c.files) {
				by = append(by, s.ID)
				a.credit(c, exerciseOf(s.fresh.Steps), func(file string) bool { return slices.Contains(c.files, file) })
			}
			continue
		}
		steps := slices.DeleteFunc(slices.Clone(s.fresh.Steps), func(step protocol.Evidence) bool { return step.Cycle != c.Name })
		c.replayed = append(c.replayed, steps...)
		if s.failed() {
			failure = failureOf(*s.fresh)
		}
		switch {
		case replay && s.sound() && (len(c.files) == 0 || len(Lacks(c.Cycle, steps)) == 0):
			by = append(by, s.ID)
			a.credit(c, exerciseOf(steps), func(file string) bool {
				return Covers(s.Check, file) && (!a.byPattern() || slices.Contains(c.files, file))
			})
		case !replay && concluded:
			by, c.concluded = append(by, s.ID), true
			for _, file := range c.files {
				if Covers(s.Check, file) {
					c.proven[file] = cmp.Or(c.proven[file], protocol.Declared)
				}
			}
		}
	}
	return by, failure
}

// replays reports whether a check is a scenario of a cycle that has been replayed for the changes.
func (a *assessment) replays(s standing, cycle string) bool {
	return slices.Contains(s.Cycles, cycle) && s.fresh != nil && slices.ContainsFunc(a.code, s.touches)
}

// isComplete reports whether a scenario's steps meet the needs of one of its platforms.
func (a *assessment) isComplete(s standing) bool {
	return slices.ContainsFunc(a.Cycles, func(c protocol.Cycle) bool {
		return slices.Contains(s.Cycles, c.Name) && len(Lacks(c, s.fresh.Steps)) == 0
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

func (c cycleStanding) lacks() []string { return Lacks(c.Cycle, c.calls) }

// Lacks lists, in words for the agent, the needs of a cycle that these calls do not meet.
func Lacks(cycle protocol.Cycle, calls []protocol.Evidence) []string {
	var lacks []string
	for _, need := range cycle.Needs {
		met := slices.ContainsFunc(calls, func(call protocol.Evidence) bool {
			return call.OK && slices.ContainsFunc(call.Shows, func(shown string) bool { return slices.Contains(need.AnyOf, shown) })
		})
		if !met {
			lacks = append(lacks, need.How)
		}
	}
	return lacks
}

// unnamed lists the errors that the driver saw and the verdict does not mention.
func (c cycleStanding) unnamed(verdict protocol.Verdict) []string {
	words := said(verdict)
	var unnamed []string
	for _, seen := range sightings(c.calls) {
		if !Names(words, seen) && !slices.Contains(unnamed, seen.Text) {
			unnamed = append(unnamed, seen.Text)
		}
	}
	return unnamed
}

// unexplained lists the errors of the agent's calls that neither the verdict,
// which may be nil, nor a scenario accounts for. A replay that passes says
// nothing about a fault that its steps do not reach.
func (c cycleStanding) unexplained(verdict *protocol.Verdict) []string {
	if c.concluded {
		return nil
	} else if verdict == nil {
		verdict = &protocol.Verdict{}
	}
	known := sightings(c.replayed)
	return slices.DeleteFunc(c.unnamed(*verdict), func(text string) bool {
		return slices.ContainsFunc(known, func(seen protocol.Sighting) bool { return seen.Text == text })
	})
}

// Names reports whether a text mentions an error that a driver saw.
func Names(text string, seen protocol.Sighting) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(append([]string{seen.Text}, seen.Keys...), func(key string) bool {
		return key != "" && strings.Contains(text, strings.ToLower(key))
	})
}

// cycleOf returns the due cycle that says most about a file, or nil: one that
// failed, else one that is outstanding, else any.
func (a *assessment) cycleOf(file string) *cycleStanding {
	var best *cycleStanding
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

// Borrow gives a turn the calls and verdicts of later ones, oldest first. They
// count only where they are fresh for its files. An exemption or a blocker
// speaks of one turn's change, so it is not lent.
func Borrow(turn protocol.Turn, later []protocol.Turn) protocol.Turn {
	for _, lender := range later {
		turn.Evidence = slices.Concat(turn.Evidence, lender.Evidence)
		for _, verdict := range lender.Verdicts {
			if verdict.Status == protocol.VerdictPass || verdict.Status == protocol.VerdictFail && !verdict.Unsupported {
				verdict.NotApplicable = nil
				turn.Verdicts = append(slices.Clip(turn.Verdicts), verdict)
			}
		}
	}
	return turn
}
