package judge

import (
	"errors"
	"slices"

	"proofmark/protocol"
)

// Wording turns a reason into a sentence; main supplies render.Reason. Its methods are the only
// place where the judge's findings get their text. Most call the function of the same name and fill
// in the text of its result.
type Wording func(protocol.Reason) string

// Assess returns a turn's receipt, and what is missing for Verified.
func (describe Wording) Assess(f Facts) (protocol.Receipt, []protocol.Gap) {
	receipt, gaps := Assess(f)
	for i := range gaps {
		gaps[i].Detail = describe(gaps[i].Why)
	}
	for i := range receipt.Files {
		receipt.Files[i].Reason = describe(receipt.Files[i].Why)
	}
	for i := range receipt.Cycles {
		receipt.Cycles[i].Reason = describe(receipt.Cycles[i].Why)
	}
	for i := range receipt.Flags {
		receipt.Flags[i].Detail = describe(receipt.Flags[i].Why)
	}
	if lines := receipt.Lines; lines != nil {
		for i := range lines.NotMeasured {
			lines.NotMeasured[i].Reason = describe(lines.NotMeasured[i].Why)
		}
	}
	for i := range receipt.Functions {
		receipt.Functions[i].Reason = describe(receipt.Functions[i].Why)
	}
	receipt.Trials = describe.Each(receipt.WhyTrials)
	receipt.Notes = describe.Each(receipt.WhyNotes)
	return describe.headline(receipt), gaps
}

// Unknown is the receipt of a turn whose facts could not be gathered.
func (describe Wording) Unknown(turn protocol.Turn, err error) protocol.Receipt {
	return describe.headline(Unknown(turn, err))
}

// ForFile narrows a receipt from Wording.Assess to one of its files.
func (describe Wording) ForFile(
	r protocol.Receipt, file protocol.FileResult, cycles []protocol.Cycle, unsaved bool,
) protocol.Receipt {
	return describe.headline(ForFile(r, file, cycles, unsaved))
}

// Unsaved returns the receipt for text that has not been saved: Unverified, with every run stale.
func (describe Wording) Unsaved(r protocol.Receipt) protocol.Receipt {
	return describe.headline(Unsaved(r))
}

func (describe Wording) headline(r protocol.Receipt) protocol.Receipt {
	r.Reason = describe(r.Why)
	return r
}

// RuleOn returns the verdict to record, if any, and the refusal to tell the agent, if any.
func (describe Wording) RuleOn(f Facts, verdict protocol.Verdict) (*protocol.Verdict, error) {
	ruling := RuleOn(f, verdict)
	if len(ruling.Issues) > 0 {
		ruling.Kept.Issues = slices.Concat(describe.Each(ruling.Issues), ruling.Kept.Issues)
	}
	if ruling.Refusal.Given() {
		return ruling.Kept, errors.New(describe(ruling.Refusal))
	}
	return ruling.Kept, nil
}

// SharedOutput corrects the outcome of a check that shared a shell line with others.
func (describe Wording) SharedOutput(
	check protocol.Check, line []protocol.Check, outcome protocol.Outcome,
) protocol.Outcome {
	outcome, doubt := SharedOutput(check, line, outcome)
	if doubt.Given() {
		outcome.Doubt = describe(doubt)
	}
	return outcome
}

// Each returns the text of each reason.
func (describe Wording) Each(reasons []protocol.Reason) []string {
	var texts []string
	for _, reason := range reasons {
		texts = append(texts, describe(reason))
	}
	return texts
}
