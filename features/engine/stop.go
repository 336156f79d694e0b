package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"proofmark/features/checks"
	"proofmark/features/judge"
	"proofmark/features/runner"
	"proofmark/protocol"
)

// gateResult is the gate's final decision on one workspace's turn.
type gateResult struct {
	*Engine
	judgedTurn
	step    judge.Step
	notices []string
}

// stop runs the gate in every workspace where the session has an open turn.
func (h *hookHandler) stop() (protocol.Reply, error) {
	var reply protocol.Reply
	turns, err := h.turnsAtStop()
	if err != nil {
		return reply, err
	}
	// One counter bounds the send-backs, however many workspaces the turn touched.
	retries := 0
	for _, turn := range turns {
		retries += turn.Retries
	}
	var gates []gateResult
	for _, e := range h.hereAndOpen() {
		turn, open := turns[e]
		if !open {
			continue
		}
		turn.Retries = retries
		if h.MaxSendBacks > 0 {
			turn.Settings.MaxRetries = min(turn.Settings.MaxRetries, h.MaxSendBacks)
		}
		g, err := h.gate(e, turn)
		if err != nil {
			return reply, err
		}
		gates = append(gates, g)
	}
	if slices.ContainsFunc(gates, func(g gateResult) bool { return g.step.Action == judge.Wait }) {
		return reply, nil
	}
	if i := slices.IndexFunc(gates, func(g gateResult) bool { return g.step.Action == judge.SendBack }); i >= 0 {
		reply.SendBack, err = h.sendBack(gates[i])
		return reply, err
	}

	for _, g := range gates {
		turn := g.facts.Turn
		if h.Usage != nil && g.Engine == h.here {
			g.receipt.Usage = h.Usage(turn.StartedAt)
		}
		receipt, err := g.closeTurn(h.ctx, h.index, g.judgedTurn, false)
		if err != nil {
			return reply, err
		}
		receipt.Settling = g.queueForBackground(h.ctx, g.judgedTurn)
		reply.Receipts, reply.Detail = append(reply.Receipts, receipt), turn.Settings.Receipt
		reply.Notices = slices.Concat(reply.Notices, g.notices, g.warnings)
		if turn.Damaged {
			reply.Notices = append(reply.Notices, "A record in this session's journal is damaged and was skipped.")
		}
	}
	return reply, nil
}

// turnsAtStop reads the session's open turns. If there is none, it reopens the last turn, or opens
// one whose prompt the hooks missed.
func (h *hookHandler) turnsAtStop() (map[*Engine]protocol.Turn, error) {
	var message []protocol.Record
	if h.Message != "" {
		message = append(message, h.here.successClaimRecord(h.Message))
	}
	engines := h.open
	if last, _ := h.here.store.Session(h.Session).Last(); len(engines) == 0 || last.Open {
		engines = h.hereAndOpen()
	}
	turns := map[*Engine]protocol.Turn{}
	for _, e := range engines {
		e.awaitRecords(h.ctx)
		open, err := e.ensureTurn(h.ctx, h.index, h.turnOptions(true), message...)
		if err != nil {
			return nil, err
		}
		if !open {
			continue
		}
		turn, err := e.store.Session(h.Session).Latest()
		if err != nil {
			return nil, err
		}
		if turn.Number == 0 || turn.End != nil {
			return nil,
				errors.New("this session's journal is damaged, so the turn has no badge; the next prompt starts afresh")
		}
		turns[e] = turn
	}
	return turns, nil
}

// gate asks the judge for the next step and runs it, until the step is to allow, wait or send back.
func (h *hookHandler) gate(e *Engine, turn protocol.Turn) (gateResult, error) {
	// Checks end early enough to leave time for recording them and answering.
	runCtx := h.ctx
	if deadline, ok := h.ctx.Deadline(); ok {
		var cancel context.CancelFunc
		runCtx, cancel = context.WithDeadline(h.ctx, deadline.Add(-2*runner.RecordGrace))
		defer cancel()
	}
	var tried []string
	for {
		j, err := e.judgeOpen(h.ctx, turn)
		if err != nil {
			return gateResult{}, err
		}
		atStop := j.facts.Turn
		atStop.Stop = protocol.Stop{Busy: h.busy(e, j), Tried: tried}
		step := judge.Next(atStop, j.gaps)
		if made, err := e.tryBaselines(runCtx, j.facts, step); err != nil {
			return gateResult{}, err
		} else if made {
			j.receipt, j.gaps = e.Assess(j.facts)
			step = judge.Next(atStop, j.gaps)
		}
		if step.Action != judge.RunChecks && step.Action != judge.Replay {
			notices := e.deps.Wording.Each(step.Notices)
			if runCtx.Err() != nil {
				notices = append(notices,
					fmt.Sprintf("The checks were stopped before %s's hook timeout. "+
						"Run `proofmark verify` to finish them.", h.Client))
			}
			return gateResult{e, j, step, notices}, nil
		}
		if err := e.runAll(runCtx, j.facts, step.Checks, nil); err != nil {
			return gateResult{}, err
		}
		tried = append(tried, step.Checks...)
	}
}

func (h *hookHandler) busy(e *Engine, j judgedTurn) bool {
	return judge.Busy(j.facts, h.Background, func(line string) bool {
		shell := checks.Recognise(e.deps.Toolchains, j.facts.Checks, e.ws.Root, h.Dir, line)
		return len(shell.Checks) > 0 || shell.Note != ""
	})
}

// sendBack records the send-back before returning it. One that was not counted could repeat for
// ever.
func (h *hookHandler) sendBack(g gateResult) (*protocol.SendBack, error) {
	turn := g.facts.Turn
	session := g.store.Session(h.Session)
	stored := false
	err := session.Update(h.ctx, func(last protocol.Record) ([]protocol.Record, error) {
		// Another delivery of this stop may have used the last retry while the checks ran.
		now, err := session.Latest()
		if err != nil || !last.Open || now.Number != turn.Number || now.Retries >= turn.Settings.MaxRetries {
			return nil, err
		}
		stored = true
		return []protocol.Record{{Kind: protocol.RecordSendBack, Gaps: g.step.Gaps, Text: g.snapshot.Fingerprint}}, nil
	})
	if err != nil || !stored {
		return nil, err
	}
	back := &protocol.SendBack{
		Receipt: g.receipt, Gaps: g.step.Gaps, Attempt: turn.Retries + 1, Of: turn.Settings.MaxRetries,
		Root: g.ws.Root, Outputs: map[string]string{}, Strict: turn.Settings.Strict,
	}
	for _, check := range g.receipt.Checks {
		back.Outputs[check.Run] = g.store.OutputPath(check.Run)
	}
	return back, nil
}
