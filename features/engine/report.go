package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/config"
	"proofmark/features/cycles"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// maxReportedText bounds the texts of the changed files that a report shows, in bytes.
const maxReportedText = 8 << 20

// Report gathers what a page about a receipt shows.
func (e *Engine) Report(ctx context.Context, receipt protocol.Receipt) (protocol.Report, error) {
	settings, err := e.Settings()
	if err != nil {
		return protocol.Report{}, err
	}
	var params secrets.Params
	settings.Secrets = e.knownSecrets.All()
	params.AddSettings(settings)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if name, isParam := strings.CutPrefix(name, config.ParamVariable("")); isParam {
			params.AddParams(map[string]string{strings.ToLower(name): value})
		}
	}
	// The page will be read on other machines, where a path in the state folder means nothing.
	hide := func(text string) string { return strings.ReplaceAll(params.Redact(text), e.ws.State, "…") }
	report := protocol.Report{Receipt: receipt, Hide: hide}

	var steps []protocol.Evidence
	for _, check := range receipt.Checks {
		if check.Kind != protocol.KindScenario {
			continue
		}
		if run, found, err := e.Run(check.Run); err != nil {
			return report, err
		} else if found {
			report.Replays, steps = append(report.Replays, run), slices.Concat(steps, run.Steps)
		}
	}
	for _, cycle := range receipt.Cycles {
		steps = append(steps, cycle.Steps...)
	}
	report.Frames, report.FramesLeftOut = cycles.Frames(filepath.Join(e.ws.State, "output"), steps)

	room := maxReportedText
	err = e.EachDiff(ctx, receipt, func(diff protocol.FileDiff) error {
		if size := len(diff.Old) + len(diff.New); size > room {
			report.DiffsLeftOut++
		} else {
			report.Diffs, room = append(report.Diffs, diff), room-size
		}
		return nil
	})
	return report, err
}
