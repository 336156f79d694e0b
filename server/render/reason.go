package render

import (
	"cmp"
	"fmt"
	"strings"

	"proofmark/protocol"
)

// mostNamed is how many files or checks a reason names.
const mostNamed = 3

// Reason words a finding of the judge. The text is stored as it is, and escaped where it is shown.
func Reason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonQuoted:
		return r.Detail
	case protocol.ReasonAll:
		return parts(r)
	case protocol.ReasonSeveral:
		return firstFew(Reasons(r.Parts), "; ")
	}
	return cmp.Or(badgeReason(r), checkReason(r), attemptReason(r), reachReason(r), linesReason(r), trialReason(r),
		cycleReason(r), cycleReachReason(r))
}

// Reasons words each of the reasons that is given.
func Reasons(reasons []protocol.Reason) []string {
	var texts []string
	for _, r := range reasons {
		if r.Given() {
			texts = append(texts, Reason(r))
		}
	}
	return texts
}

func parts(r protocol.Reason) string { return strings.Join(Reasons(r.Parts), "; ") }

// list names the first few items and counts the rest.
func list(items []string) string { return firstFew(items, ", ") }

func firstFew(items []string, separator string) string {
	if len(items) <= mostNamed {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:mostNamed], separator), len(items)-mostNamed)
}

// listOpen is list for items whose full number is not known.
func listOpen(items []string) string {
	if len(items) <= mostNamed {
		return list(items)
	}
	return list(items[:mostNamed]) + " and more"
}

// after puts a separator before a text that is not empty.
func after(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + text
}
