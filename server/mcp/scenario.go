package mcp

import (
	"context"
	"errors"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func scenarioTool() tool {
	return tool{drivers.Tool{
		Name: "scenario",
		Description: "`save` keeps the calls just made, with at least one expectation, " +
			"to be replayed whenever their files change; " +
			"they should make their own data, with {{unique}} in its text, and remove it. " +
			"`run` replays one scenario, or all.",
		Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["list","show","save","run",` +
			`"delete"]},"name":{"type":"string"},` +
			`"description":{"type":"string"},` +
			`"paths":{"type":"array","items":{"type":"string"},"description":"globs that it vouches for; default: ` +
			`the changed files"},` +
			`"knownErrors":{"type":"array","items":{"type":"string"},"description":"parts of harmless errors' ` +
			`texts"},` +
			`"login":{"type":"string","description":"a scenario to replay first; default: your latest login"},` +
			`"setUp":{"type":"integer","minimum":0,"description":"how many of the first calls only prepare"},` +
			`"tearDown":{"type":"integer","minimum":0,"description":"how many of the last calls clean up; ` +
			`they run after a failure too"},` +
			`"last":{"type":"integer","minimum":1,"maximum":200,"description":"save only this many latest calls"}},` +
			`"required":["action"],"additionalProperties":false}`),
	}, typed(scenario)}
}

type scenarioArgs struct {
	Action string
	engine.SaveRequest
}

func scenario(ctx context.Context, c call, args scenarioArgs) (reply, error) {
	if args.Name == "" && args.Action != "list" && args.Action != "run" {
		return reply{}, errors.New(args.Action + " needs a name, such as add-to-cart")
	}
	switch args.Action {
	case "list":
		all, warnings := c.Scenarios().All()
		return reply{text: render.Terminal{}.Scenarios(all), tail: lines("Warning: ", warnings)}, nil
	case "show":
		s, err := c.Scenarios().Get(args.Name)
		if err != nil {
			return reply{}, err
		}
		return reply{text: render.Terminal{Full: true}.Scenario(s)}, nil
	case "delete":
		if err := c.Scenarios().Delete(args.Name); err != nil {
			return reply{}, err
		}
		return reply{text: "Deleted the scenario " + args.Name + "."}, nil
	case "save":
		saved, notes, err := c.SaveScenario(ctx, c.session, args.SaveRequest)
		if err != nil {
			return reply{}, err
		}
		return reply{text: "Saved " + render.Terminal{}.Scenario(saved), tail: lines("Note: ", notes)}, nil
	}

	request := engine.ReplayRequest{Session: c.session, Progress: c.progress.update}
	if args.Name != "" {
		request.Names = []string{args.Name}
	}
	runs, warnings, err := c.Replay(ctx, request)
	if err != nil {
		return reply{tail: lines("Warning: ", warnings)}, err
	}
	var results []protocol.CheckResult
	for _, run := range runs {
		results = append(results, render.Replayed(run))
	}
	receipt, err := c.CurrentReceipt(ctx, c.session)
	if err != nil {
		return reply{text: c.results(results)}, err
	}
	return reply{
		text: c.results(results), tail: badge(receipt) + "\n" + cycleLines(receipt) + lines("Warning: ", warnings),
	}, nil
}
