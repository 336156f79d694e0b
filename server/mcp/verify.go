package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

// failureRoom is what the reports of failed checks share of a reply, in bytes.
const failureRoom = 4500

func ownTools() []tool {
	return []tool{
		{drivers.Tool{
			Name: "verify",
			Description: "Run the checks and saved scenarios that your changes need, and get the turn's badge. " +
				"Call it after your last edit. " +
				"`prove` also finds the changed functions that no test would miss; `list` shows the checks; " +
				"`status` gives the badge and runs nothing.",
			Schema: []byte(
				`{"type":"object","properties":{"action":{"type":"string","enum":["list","run","prove","status"]},` +
					`"checks":{"type":"array","items":{"type":"string"},"description":"ids or kinds to run; default: ` +
					`what the changes need"}},` +
					`"required":["action"],"additionalProperties":false}`),
		}, typed(verify)},
		{drivers.Tool{
			Name: "verdict",
			Description: "Say how the cycles went, after exercising the change with the platforms' tools. " +
				"A pass counts only with their evidence on the current files, and must name every error that they saw.",
			Schema: []byte(`{"type":"object","properties":{"status":{"type":"string","enum":["pass","fail",` +
				`"not_applicable","blocked"]},` +
				`"checks":{"type":"array","items":{"type":"string"},"description":"what you saw work"},` +
				`"issues":{"type":"array","items":{"type":"string"},"description":"what is wrong; in a pass, ` +
				`each error seen and why it is harmless"},` +
				`"fixes":{"type":"array","items":{"type":"string"},"description":"what you fixed after a fail"},` +
				`"reason":{"type":"string","description":"needed for not_applicable and blocked"},` +
				`"notApplicable":{"type":"object","additionalProperties":{"type":"string"},"description":"cycle name ` +
				`to the reason that it does not apply"}},` +
				`"required":["status"],"additionalProperties":false}`),
		}, typed(verdict)},
		scenarioTool(),
	}
}

type verifyArgs struct {
	Action string   `json:"action"`
	Checks []string `json:"checks"`
}

func verify(ctx context.Context, c call, args verifyArgs) (reply, error) {
	switch args.Action {
	case "list":
		choices, warnings, err := c.Checks(ctx)
		if err != nil {
			return reply{}, err
		}
		return reply{text: render.Terminal{}.Choices(choices), tail: lines("Warning: ", warnings)}, nil
	case "status":
		receipt, err := c.CurrentReceipt(ctx, c.session)
		if err != nil {
			return reply{}, err
		}
		return c.receipt(receipt), nil
	}
	if err := c.approve(ctx, args.Checks); err != nil {
		return reply{}, err
	}
	run := c.Verify
	if args.Action == "prove" {
		run = c.Prove
	}
	receipt, err := run(ctx, engine.Request{Session: c.session, Checks: args.Checks, Progress: c.progress.update})
	if err != nil {
		return reply{}, err
	}
	r := c.receipt(receipt)
	if args.Action == "prove" {
		r.text = paragraphs(r.text, lines("", render.DepthDetails(receipt, 12)))
	}
	r.guidance = c.guidance(ctx)
	return r, nil
}

// maxVerdict bounds a verdict, in bytes: every receipt of its turn repeats it.
const maxVerdict = 32 << 10

func verdict(ctx context.Context, c call, given protocol.Verdict) (reply, error) {
	if len(c.args) > maxVerdict {
		return reply{}, fmt.Errorf("the verdict is %d KiB, over the limit of %d KiB; say it in fewer words",
			len(c.args)>>10, maxVerdict>>10)
	}
	receipt, refusal := c.GiveVerdict(ctx, c.session, given)
	if receipt.Badge == "" {
		return reply{}, refusal
	}
	c.guided.Store(false)
	if refusal != nil {
		return reply{tail: badge(receipt)}, errors.New("Verdict refused: " + refusal.Error() + ".")
	}
	return reply{
		text: "Verdict recorded: " + string(given.Status) + ".\n" + badge(receipt) + "\n" + cycleLines(receipt),
	}, nil
}

func badge(receipt protocol.Receipt) string {
	return render.Cut(render.Terminal{}.Verdict(receipt), 1000)
}

// receipt words a receipt for the agent: the badge, what failed, then the rest.
func (c call) receipt(r protocol.Receipt) reply {
	var files, remarks []string
	for _, file := range r.Files {
		if file.Badge == protocol.Unverified {
			files = append(files, file.Path+": "+file.Reason)
		}
	}
	if most := 10; len(files) > most {
		files = append(files[:most], fmt.Sprintf("and %d more", len(files)-most))
	}
	for _, flag := range r.Flags {
		remarks = append(remarks, "⚑ "+render.Flag(flag.Kind)+": "+flag.Detail)
	}
	unexecuted, _ := render.LineDetails(r.Lines)
	text := paragraphs(badge(r), c.results(r.Checks), cycleLines(r), lines("Unproven: ", files),
		lines("", unexecuted[:min(len(unexecuted), 5)]),
		lines("", remarks)+lines("Note: ", r.Notes))
	return reply{text: text, tail: nextStep(r)}
}

// results words runs: a report of each that failed, then a line for each of the others.
func (c call) results(results []protocol.CheckResult) string {
	var checks []string
	var failed []protocol.CheckResult
	for _, check := range results {
		mark := render.CheckBadge(check)
		line := fmt.Sprintf("%s %s: %s", render.Symbol(mark), check.ID, render.CheckLine(check))
		if mark == protocol.Failed {
			failed = append(failed, check)
			continue
		}
		if why := check.Problem + check.Doubt; why != "" && check.Fresh {
			line += " (" + why + ")"
		}
		checks = append(checks, line)
	}
	var reports []string
	for _, check := range failed {
		reports = append(reports, fmt.Sprintf("%s %s: %s\n%s", render.Symbol(protocol.Failed), render.Clean(check.ID),
			render.CheckLine(check),
			render.FailureReport(check, c.OutputPath(check.Run), failureRoom/len(failed))))
	}
	return paragraphs(append(reports, lines("", checks))...)
}

func cycleLines(r protocol.Receipt) string {
	var cycles []string
	for _, cycle := range r.Cycles {
		cycles = append(cycles, fmt.Sprintf("%s %s cycle %s: %s", render.Symbol(render.CycleBadge(cycle)), cycle.Name,
			strings.ReplaceAll(string(cycle.Status), "_", " "), render.Cut(cycle.Reason, 500)))
	}
	return lines("", cycles)
}

func nextStep(r protocol.Receipt) string {
	has := func(status protocol.CycleStatus) bool {
		return slices.ContainsFunc(r.Cycles, func(c protocol.CycleResult) bool { return c.Status == status })
	}
	switch {
	case r.Badge == protocol.Failed && has(protocol.CycleFailed):
		return "Next: find the cause, with the platform's tools if need be. Fix it and verify again, " +
			"or give a fail `verdict` that says what you found."
	case r.Badge == protocol.Failed && onlyOld(r):
		return "Next: nothing failed because of your change. Unless you were asked to fix those failures, " +
			"leave them and tell the user."
	case r.Badge == protocol.Failed:
		return "Next: fix the cause, without weakening tests, and run `verify` again."
	case r.Badge == protocol.Unverified && has(protocol.CycleMissing):
		return "Next: exercise the change with the missing cycle's tools, then call `verdict`."
	case slices.ContainsFunc(r.Functions, func(f protocol.FunctionResult) bool {
		return f.Tried && f.Depth != protocol.DepthPinned
	}):
		return "Next: strengthen the tests of the functions that are not pinned, " +
			"unless their behaviour was meant to stay the same."
	}
	return ""
}

// onlyOld reports whether checks failed, and all in ways that they did before the change.
func onlyOld(r protocol.Receipt) bool {
	failed := slices.DeleteFunc(slices.Clone(r.Checks), func(c protocol.CheckResult) bool {
		return render.CheckBadge(c) != protocol.Failed
	})
	return len(failed) > 0 && !slices.ContainsFunc(failed, func(c protocol.CheckResult) bool {
		return len(c.Failures) == 0 || slices.ContainsFunc(c.Failures, func(f protocol.Failure) bool {
			return f.Age == "" || f.Age == protocol.FailureNew
		})
	})
}

// lines gives each item a line of its own, after a prefix.
func lines(prefix string, items []string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(prefix + render.Clean(item) + "\n")
	}
	return b.String()
}
