package collector

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"proofmark/protocol"
)

// This file alone decides what leaves the machine: names of tools and checks,
// states, counts and times. Never a prompt, a path, a command, a reason or output.

// turnKey names a turn's first span, the root of its trace.
const turnKey = "turn"

// turnID says which turn a span belongs to.
type turnID struct {
	Session string `json:"session,omitempty"`
	Client  string `json:"client,omitempty"`
	Number  int    `json:"turn,omitempty"`
	Seq     int64  `json:"seq,omitempty"`
}

// adopt puts a span in the turn's trace.
func (t turnID) adopt(s span) span {
	s.trace = fmt.Sprintf("turn %q %d %d", t.Session, t.Number, t.Seq)
	if s.key != turnKey {
		s.parent = turnKey
	}
	maps.Copy(s.attributes, attributes{
		"session.id": t.Session, "proofmark.client": t.Client, "proofmark.turn": t.Number,
	})
	return s
}

func sessionSpan(last turnID, from, until time.Time) span {
	return span{
		trace: fmt.Sprintf("session %q %d", last.Session, until.UnixNano()), key: "session", name: "session",
		from: from, until: until,
		attributes: attributes{
			"session.id": last.Session, "proofmark.client": last.Client, "proofmark.turns": last.Number,
		},
	}
}

// turnSpan describes a turn by its last record, which is nil if it never ended.
func turnSpan(key string, mode protocol.Mode, end *protocol.TurnEnd, from, until time.Time) span {
	s := span{key: key, name: "turn", from: from, until: until, attributes: attributes{
		"proofmark.mode": mode, "proofmark.resumed": key != turnKey, "proofmark.abandoned": end == nil,
	}}
	if end == nil {
		return s
	}
	r := end.Receipt
	var flags []string
	for _, flag := range r.Flags {
		flags = append(flags, string(flag.Kind))
	}
	s.failed = r.Badge == protocol.Failed
	maps.Copy(s.attributes, attributes{
		"proofmark.badge": r.Badge, "proofmark.flags": flags, "proofmark.build_only": r.BuildOnly,
		"proofmark.interrupted": end.Interrupted,
		"proofmark.send_backs":  r.Retries, "proofmark.files.changed": len(r.Changed),
		"proofmark.files.own":   len(end.Own),
		"proofmark.fingerprint": end.Snapshot.Fingerprint, "vcs.ref.head.revision": end.Snapshot.Head,
	})
	depths := map[protocol.Depth]int{}
	for _, function := range r.Functions {
		depths[function.Depth]++
		s.attributes["proofmark.functions."+string(function.Depth)] = depths[function.Depth]
	}
	if r.Usage != (protocol.Usage{}) {
		s.attributes["gen_ai.usage.input_tokens"], s.attributes["gen_ai.usage.output_tokens"] =
			r.Usage.InputTokens, r.Usage.OutputTokens
	}
	if r.Usage.CostUSD > 0 {
		s.attributes["proofmark.cost_usd"] = r.Usage.CostUSD
	}
	return s
}

func cycleSpan(turn span, cycle protocol.CycleResult) span {
	s := span{
		key: turn.key + " cycle " + cycle.Name, name: "cycle " + cycle.Name, from: turn.until, until: turn.until,
		failed:     cycle.Status == protocol.CycleFailed,
		attributes: attributes{"proofmark.cycle": cycle.Name, "proofmark.status": cycle.Status},
	}
	if n := len(cycle.Steps); n > 0 {
		s.from, s.until = cycle.Steps[0].At, cycle.Steps[n-1].At
	}
	return s
}

func callSpan(call protocol.Call, from, until time.Time) span {
	return span{name: "execute_tool " + call.Name, from: from, until: until, failed: call.Failed,
		attributes: attributes{
			"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.Name, "proofmark.kind": call.Kind,
			"proofmark.background": call.Background,
		}}
}

// momentSpan describes a record that takes no time, if it is of a kind that is sent.
func momentSpan(r protocol.Record) (s span, ok bool) {
	s = span{from: r.At, until: r.At}
	switch {
	case r.Evidence != nil:
		s.name, s.failed = "evidence "+r.Evidence.Tool, !r.Evidence.OK
		s.attributes = attributes{
			"proofmark.cycle": r.Evidence.Cycle, "gen_ai.tool.name": r.Evidence.Tool,
			"proofmark.errors": len(r.Evidence.Errors),
		}
	case r.Verdict != nil:
		s.name, s.failed = "verdict", r.Verdict.Status == protocol.VerdictFail
		s.attributes = attributes{
			"proofmark.status": r.Verdict.Status, "proofmark.unsupported": r.Verdict.Unsupported,
			"proofmark.issues": len(r.Verdict.Issues),
		}
	case r.Kind == protocol.RecordSendBack:
		var kinds []string
		for _, gap := range r.Gaps {
			kinds = append(kinds, string(gap.Kind))
		}
		slices.Sort(kinds)
		s.name, s.attributes = "send_back", attributes{"proofmark.gaps": slices.Compact(kinds)}
	}
	return s, s.name != ""
}

// runSpan is a trace of its own until a turn adopts it.
func runSpan(run protocol.Run) span {
	key := fmt.Sprintf("run %s %d", run.ID, run.Seq)
	s := span{
		trace: key, key: key, name: "run " + run.Check, from: run.StartedAt,
		until:  run.StartedAt.Add(time.Duration(run.DurationMs) * time.Millisecond),
		failed: run.Status == protocol.RunFailed || run.Status == protocol.RunTimedOut,
		attributes: attributes{
			"proofmark.run": run.ID, "proofmark.check": run.Check, "proofmark.kind": run.Kind,
			"proofmark.status":  run.Status,
			"process.exit.code": run.ExitCode, "proofmark.by_agent": run.ByAgent, "proofmark.fingerprint": run.Before,
		},
	}
	if tests := run.Tests; tests != nil {
		maps.Copy(s.attributes, attributes{
			"proofmark.tests.passed": tests.Passed, "proofmark.tests.failed": tests.Failed,
			"proofmark.tests.skipped": tests.Skipped,
		})
	}
	return s
}
