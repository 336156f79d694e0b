package judge

import (
	"slices"

	"proofmark/protocol"
)

// ForFile narrows a receipt to one of its files: that file's badge, and the runs and cycles that
// concern it. If unsaved is set, the file cannot be Verified, since no evidence has seen its text.
func ForFile(r protocol.Receipt, file protocol.FileResult, cycles []protocol.Cycle, unsaved bool) protocol.Receipt {
	r.Changed, r.Files = []string{file.Path}, []protocol.FileResult{file}
	r.Badge, r.Why, r.Lines = file.Badge, file.Why, linesOf(r.Lines, file.Path)
	r.BuildOnly = file.Badge == protocol.Verified && file.Why.Code == protocol.ReasonProvenByBuild
	r.ByFolder = file.ByFolder
	r.Functions = slices.DeleteFunc(slices.Clone(r.Functions), func(f protocol.FunctionResult) bool {
		return f.Path != file.Path
	})
	r.Checks = slices.DeleteFunc(slices.Clone(r.Checks), func(check protocol.CheckResult) bool {
		blamed := file.Badge == protocol.Failed && check.Fresh && file.Why.Check == check.ID
		return !blamed && !slices.Contains(file.Checks, check.ID)
	})
	for i, check := range r.Checks {
		if !slices.ContainsFunc(r.Checks, func(other protocol.CheckResult) bool { return other.ID == check.Repeats }) {
			r.Checks[i].Repeats = ""
		}
	}
	r.Cycles = slices.DeleteFunc(slices.Clone(r.Cycles), func(result protocol.CycleResult) bool {
		return !slices.ContainsFunc(cycles, func(c protocol.Cycle) bool {
			return c.Name == result.Name && Matches(c.Patterns, file.Path)
		})
	})
	switch {
	case file.Badge == protocol.NotApplicable:
		r.Flags, r.Notes, r.WhyNotes, r.Trials = nil, nil, nil, nil
	case unsaved && file.Badge == protocol.Failed:
		// An edit never erases a failure.
		r.Lines, r.Functions = nil, nil
	case unsaved:
		return Unsaved(r)
	}
	return r
}

// Unsaved returns the receipt for text that has not been saved: Unverified, with every run stale.
func Unsaved(r protocol.Receipt) protocol.Receipt {
	r.Badge, r.Why, r.BuildOnly, r.ByFolder =
		protocol.Unverified, protocol.Reason{Code: protocol.ReasonUnsaved}, false, false
	r.Checks, r.Cycles, r.Lines = slices.Clone(r.Checks), []protocol.CycleResult{}, nil
	r.Functions, r.Trials = nil, nil
	for i := range r.Checks {
		r.Checks[i].Fresh = false
	}
	return r
}
