package judge

import (
	"slices"

	"proofmark/protocol"
)

// ForReview makes the badges of a receipt's files agree with its own, for an editor that shows them
// side by side. In enforce mode, a proven file is not Verified until every required check, and
// every cycle that the file makes due, has passed.
func (describe Wording) ForReview(f Facts, r protocol.Receipt) protocol.Receipt {
	r.Files = slices.Clone(r.Files)
	if f.All {
		unchanged := func(path string) bool { return f.Unchanged[path] }
		r.Changed = slices.DeleteFunc(slices.Clone(r.Changed), unchanged)
		r.Files = slices.DeleteFunc(r.Files, func(file protocol.FileResult) bool { return unchanged(file.Path) })
	}
	if r.Badge != protocol.Unverified || f.Turn.Settings.Mode != protocol.ModeEnforce {
		return r
	}
	a := assess(f)
	unmet := a.unmet()
	for i, file := range r.Files {
		why := unmet
		if unmet.Code != protocol.ReasonRequired {
			why = a.unmetCycle(file.Path)
		}
		if file.Badge == protocol.Verified && why.Given() {
			r.Files[i] = describe.unproven(file, why)
		}
	}
	return r
}

func (a *assessment) unmetCycle(file string) protocol.Reason {
	for _, c := range a.cycles {
		if slices.Contains(c.files, file) && c.status != protocol.CyclePassed &&
			c.status != protocol.CycleNotApplicable {
			return c.describe()
		}
	}
	return protocol.Reason{}
}

func (describe Wording) unproven(file protocol.FileResult, why protocol.Reason) protocol.FileResult {
	file.Badge, file.Why, file.Reason, file.Basis, file.ByFolder = protocol.Unverified, why, describe(why), "", false
	return file
}

// WithUnsaved returns the receipt to show while one of its files has an unsaved edit.
func (describe Wording) WithUnsaved(r protocol.Receipt, path string) protocol.Receipt {
	i := slices.IndexFunc(r.Files, func(file protocol.FileResult) bool { return file.Path == path })
	if i < 0 || r.Files[i].Badge == protocol.NotApplicable || r.Files[i].Badge == protocol.Failed {
		return r
	}
	unsaved := protocol.Reason{Code: protocol.ReasonUnsaved}
	r.Files = slices.Clone(r.Files)
	r.Files[i] = describe.unproven(r.Files[i], unsaved)
	r.Functions = slices.DeleteFunc(slices.Clone(r.Functions), func(f protocol.FunctionResult) bool {
		return f.Path == path
	})
	if r.Badge == protocol.Verified {
		r.Badge, r.Why, r.Reason, r.BuildOnly, r.ByFolder =
			protocol.Unverified, unsaved, describe(unsaved), false, false
	}
	return r
}
