package judge

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"proofmark/protocol"
)

// NoEvidence starts the summary of a call whose server was not running the workspace's current
// code.
const NoEvidence = "This is no evidence: "

// UnmetExpectation returns a call's failed expectation as an error, if it has one. The first key is
// the text by which a verdict should mention it.
func UnmetExpectation(call protocol.Evidence) (protocol.ObservedError, bool) {
	if call.OK || !call.Expectation {
		return protocol.ObservedError{}, false
	}
	// Leave out what was found instead, which is long and differs between tries.
	wanted, _, _ := strings.Cut(call.Summary, ", but ")
	return protocol.ObservedError{
		Text: call.Summary, Keys: []string{strings.TrimSpace(strings.ToValidUTF8(wanted[:min(len(wanted), 120)], ""))},
	}, true
}

// observedErrors lists the errors that calls saw, and the expectations that failed and did not pass
// on a later try.
func observedErrors(calls []protocol.Evidence) []protocol.ObservedError {
	var all []protocol.ObservedError
	for i, call := range calls {
		all = append(all, call.Errors...)
		miss, missed := UnmetExpectation(call)
		if missed && !slices.ContainsFunc(calls[i+1:], func(later protocol.Evidence) bool {
			return later.OK && sameCall(call, later)
		}) {
			all = append(all, miss)
		}
	}
	return all
}

// sameCall reports whether two calls are the same apart from their time limits.
func sameCall(a, b protocol.Evidence) bool {
	asked := func(call protocol.Evidence) (args map[string]any) {
		_ = json.Unmarshal(call.Args, &args) // Arguments that were too large to keep are nil.
		delete(args, "timeoutMs")
		delete(args, "waitMs")
		return args
	}
	return a.Tool == b.Tool && a.Args != nil && reflect.DeepEqual(asked(a), asked(b))
}

// FreshCalls returns the calls that are fresh for the turn's files. TreeDiffs must already hold the
// comparisons of their trees, as it does for the turn's own calls.
func (f Facts) FreshCalls(calls []protocol.Evidence) []protocol.Evidence {
	fresh := map[[2]string]bool{}
	return slices.DeleteFunc(slices.Clone(calls), func(call protocol.Evidence) bool {
		trees := [2]string{call.Before, call.After}
		if _, known := fresh[trees]; !known {
			fresh[trees] = f.freshForCycle(call.Before, call.After)
		}
		return !fresh[trees]
	})
}

// DueFiles lists the changed files that make a cycle due.
func (f Facts) DueFiles(cycle string) []string {
	i := slices.IndexFunc(f.Cycles, func(c protocol.Cycle) bool { return c.Name == cycle })
	return slices.DeleteFunc(f.Code(), func(file string) bool { return i < 0 || !f.makesDue(f.Cycles[i], file) })
}

func (f Facts) makesDue(cycle protocol.Cycle, file string) bool {
	return !f.Unchanged[file] && Matches(cycle.Patterns, file) && f.Languages.StartsCycles(file, f.Turn.Settings)
}

// PassVerdictText returns the text of the newest verdict on the turn's files if it is a pass, and
// otherwise "".
func (f Facts) PassVerdictText() string {
	if verdict := assess(f).verdict; verdict != nil && verdict.Status == protocol.VerdictPass {
		return verdictText(*verdict)
	}
	return ""
}

func verdictText(verdict protocol.Verdict) string {
	return strings.Join(slices.Concat(verdict.Checks, verdict.Issues, verdict.Fixes, []string{verdict.Reason}), "\n")
}

// whyStale finds the latest of a cycle's calls that does not count, and says why. It returns no
// reason if all its calls count.
func (f Facts) whyStale(cycle string) protocol.Reason {
	for _, call := range slices.Backward(f.Turn.Evidence) {
		if why, void := strings.CutPrefix(call.Summary, NoEvidence); void && call.Cycle == cycle {
			return protocol.Reason{
				Code: protocol.ReasonCallVoid, Detail: call.Tool, Parts: []protocol.Reason{quote(why)},
			}
		}
		if call.Cycle != cycle || len(call.Shows) == 0 {
			continue
		}
		for _, from := range []string{call.Before, call.After} {
			if stale := f.stalenessOf(f.forCycle(from)); stale.Why.Given() {
				return protocol.Reason{
					Code: protocol.ReasonCallVoid, Detail: call.Tool, Parts: []protocol.Reason{stale.Why},
				}
			} else if !stale.Fresh() {
				why := protocol.Reason{Code: protocol.ReasonCallStale, Detail: call.Tool, Names: stale.By}
				if slices.ContainsFunc(stale.By, func(file string) bool { return f.Languages.Of(file) == "" }) {
					return because(protocol.ReasonAll, why, protocol.Reason{Code: protocol.ReasonMayBeWritten})
				}
				return why
			}
		}
	}
	return protocol.Reason{}
}

// FilesNeedingRestart lists the cycle's changed files that make a server out of date if it started
// before they changed. A new file whose lines a cycle can see is left out: the file that imports it
// has changed too, and it is proven only by a call that is seen to run it.
func (f Facts) FilesNeedingRestart(cycle string) []string {
	added := map[string]bool{}
	for _, change := range f.Changed {
		added[change.Path] = change.Old.Blob == ""
	}
	return slices.DeleteFunc(f.DueFiles(cycle), func(file string) bool {
		return added[file] && f.Languages.isSeenInCycles(file)
	})
}

// MatterToCycles keeps the files whose change makes a call stale.
func (f Facts) MatterToCycles(files []string) []string {
	return slices.DeleteFunc(files, func(file string) bool { return !f.mattersToCycle(file) })
}
