package render

import (
	"fmt"

	"proofmark/protocol"
)

// linesReason words the reasons about the lines that ran.
func linesReason(r protocol.Reason) string {
	switch r.Code {
	case protocol.ReasonUnmeasured:
		return "no passing test or cycle measured it"
	case protocol.ReasonRunUnmeasured:
		return r.Check + " was not measured; run `proofmark verify --lines`"
	case protocol.ReasonUnmeasurable:
		return r.Check +
			" gives no coverage by itself; name the report that it writes in the check's `coverage` setting"
	case protocol.ReasonRunByAgent:
		return r.Check + " ran in the agent's own shell; run `proofmark verify --lines`"
	case protocol.ReasonLinesRequired:
		return "lineProof is require, and " + r.Path + " was not measured: " + parts(r)
	case protocol.ReasonUnexecuted:
		return "no test or cycle ran " + list(functionNames(r.Functions)) + " in " + r.Path
	case protocol.ReasonPassedOnlyPlain:
		return parts(r) +
			" while its lines were measured, then passed unmeasured; if measuring is not the cause, it is flaky"
	}
	return ""
}

func functionNames(functions []protocol.Function) []string {
	var names []string
	for _, f := range functions {
		lines := fmt.Sprintf("lines %d-%d", f.Start, f.End)
		if f.Start == f.End {
			lines = fmt.Sprintf("line %d", f.Start)
		}
		if f.Name != "" {
			lines = f.Name + " (" + lines + ")"
		}
		names = append(names, lines)
	}
	return names
}
