package render

import (
	"fmt"
	"strings"

	"proofmark/protocol"
)

// cycleReachReason words the reasons about what a cycle reached.
func cycleReachReason(r protocol.Reason) string {
	const shown = 10
	each := func(separator string) string {
		var texts []string
		for _, part := range r.Parts[:min(len(r.Parts), shown)] {
			texts = append(texts, Reason(part))
		}
		if len(r.Parts) > shown {
			texts = append(texts, fmt.Sprintf("and %d more", len(r.Parts)-shown))
		}
		return strings.Join(texts, separator)
	}
	switch r.Code {
	case protocol.ReasonCycleUnreached:
		return "the " + r.Cycle + " cycle reached none of its changed files: " + each("; ")
	case protocol.ReasonCycleUnexecuted:
		var spans []string
		for _, span := range r.Functions[:min(len(r.Functions), shown)] {
			if span.End > span.Start {
				spans = append(spans, fmt.Sprintf("%d-%d", span.Start, span.End))
			} else {
				spans = append(spans, fmt.Sprint(span.Start))
			}
		}
		return "no call ran " + r.Path + ":" + strings.Join(spans, ",")
	case protocol.ReasonCycleUnloaded:
		return "no call loaded " + r.Path
	case protocol.ReasonCycleUnseen:
		return "nothing could see whether " + r.Path + " ran; let Proofmark start the program with Node or Python " +
			"(list a server in the setting apps, and stop your own), or probe a changed line"
	case protocol.ReasonCycleUnexpected:
		return r.Path + " cannot be observed, so it needs one met expectation on the project's own program"
	case protocol.ReasonReachedBy:
		return "the " + r.Cycle + " cycle ran its files"
	case protocol.ReasonByPattern:
		return "the " + r.Cycle + " cycle (by pattern)"
	case protocol.ReasonRefusedUnreached:
		return each("; ") + ". Use the change so that it runs, then give the verdict again"
	case protocol.ReasonRefusedAll:
		return each(".\nAlso, ")
	}
	return ""
}
