package render

import "proofmark/protocol"

// maxSummaryBytes is under the 65,536 characters that GitHub takes in a comment.
const maxSummaryBytes = 60_000

// Summary renders a receipt as Markdown for a pull request: whole, if that fits in a comment.
func Summary(r protocol.Receipt) string {
	if whole := (Markdown{Full: true}).Receipt(r); len(whole) < maxSummaryBytes {
		return whole + "\n"
	}
	return Paragraphs(Markdown{}.Receipt(r),
		"The list of "+Count(len(r.Changed), "changed file")+" is left out for size; `--json` has it all.") + "\n"
}
