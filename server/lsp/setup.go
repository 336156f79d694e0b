package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/protocol"
	"proofmark/server/render"
	"proofmark/server/setup"
)

func (in invocation) setMode(ctx context.Context) (any, error) {
	if in.args.Mode != "" {
		return in.args.Mode, in.set(ctx, modeKey, string(in.args.Mode))
	}
	mode, err := in.change(ctx, modeKey)
	return protocol.Mode(mode), err
}

// installHooks installs once the person has seen what that lets Proofmark run.
func (in invocation) installHooks(ctx context.Context) (any, error) {
	project, options := in.project(), setup.Options{Mode: in.args.Mode, DryRun: true}
	if project.AtHome() {
		return nil, errors.New("this is your home folder, not a project; open a project's folder")
	}
	var err error
	if options.Clients, err = in.whichAgents(ctx); err != nil {
		return nil, err
	}
	plan, err := setup.Install(ctx, project, options)
	if err != nil {
		return nil, err
	}
	var titles []string
	for _, agent := range project.Agents {
		if slices.Contains(plan.Clients, agent.Name) {
			titles = append(titles, agent.Title)
		}
	}
	clients := strings.Join(titles, ", ")
	question := fmt.Sprintf("Install the hooks for %s in %s?", clients, filepath.Base(in.engine.Workspace().Root))
	if err := in.s.confirm(ctx, question, render.Paragraphs(in.changes(plan), mayRun(plan.Commands)),
		"Install"); err != nil {
		return nil, err
	}
	options.DryRun = false
	report, err := setup.Install(ctx, project, options)
	in.invalidate(true)
	if err != nil {
		return nil, err
	}
	message := []string{"The hooks are installed for " + clients + "."}
	for _, step := range report.Steps {
		message = append(message, step.Client+": "+strings.TrimSuffix(step.Do, ".")+".")
	}
	in.s.tell(lsp.MessageTypeInfo, strings.Join(append(message, report.Notes...), " "))
	return report, nil
}

func (in invocation) trust(ctx context.Context) (any, error) {
	site := setup.Project{Engine: in.engine}.Site()
	if site.Trusted() {
		in.s.tell(lsp.MessageTypeInfo, "This workspace is trusted already.")
		return true, nil
	}
	settings, err := site.Preview(false)
	if err != nil {
		return nil, err
	}
	checks, _, err := in.engine.Catalog(ctx, settings.Checks)
	if err != nil {
		return nil, err
	}
	var commands []setup.Command
	for _, check := range checks {
		commands = append(commands, setup.Command{Line: check.Command})
	}
	for _, app := range settings.Apps {
		commands = append(commands, setup.Command{Line: strings.Join(append([]string{app.Command}, app.Args...), " ")})
	}
	if err := in.s.confirm(ctx, "Trust "+site.Root+"?", mayRun(commands), "Trust"); err != nil {
		return nil, err
	}
	defer in.invalidate(true)
	return true, in.engine.Workspace().SetTrusted(true)
}

// whichAgents asks, with those on this machine ticked.
func (in invocation) whichAgents(ctx context.Context) ([]string, error) {
	project := in.project()
	detected := project.Detected()
	if len(detected) > 0 && !in.s.editor.Load().pickers {
		return detected, nil // a plain dialog takes one answer, and the next one names them all
	}
	var options []protocol.Option
	for _, agent := range project.Agents {
		found := slices.Contains(detected, agent.Name)
		options = append(options, protocol.Option{
			Label: agent.Title, Picked: found, Note: map[bool]string{true: "found on this machine"}[found],
		})
	}
	answer, err := in.s.askQuestion(ctx,
		protocol.Question{Kind: "many", Title: "Record the turns of which agents?", Options: options})
	if err == nil && len(answer.Picked) == 0 {
		err = errors.New("no agent was ticked, so nothing is installed")
	}
	var names []string
	for _, i := range answer.Picked {
		names = append(names, project.Agents[i].Name)
	}
	return names, err
}

// changes lists the files that an install will write, with those outside the project apart.
func (in invocation) changes(plan setup.Report) string {
	lists := map[bool]string{}
	list := func(path, what string) {
		lists[below(path, in.engine.Workspace().Root)] += "\n• " + render.Clean(in.project().Shorten(path)) + " (" +
			what + ")"
	}
	for _, change := range plan.Changes {
		list(change.Path, strings.TrimSuffix(change.Action+": "+string(change.Purpose), ": "))
	}
	if len(plan.Settings) > 0 {
		list(plan.SettingsFile, render.Clean(strings.Join(plan.Settings, ", ")))
	}
	outside := "Nothing outside the project changes, but for Proofmark's own records."
	if lists[false] != "" {
		outside = "Outside the project:" + lists[false]
	}
	return render.Paragraphs("In the project:"+cmp.Or(lists[true], " nothing"), outside)
}

// maxListedCommands bounds the commands in a dialog, which does not scroll in every editor.
const maxListedCommands = 20

// mayRun lists what trust allows.
func mayRun(commands []setup.Command) string {
	if len(commands) == 0 {
		return "The workspace is then trusted: its settings may name commands, which run outside the agent's sandbox."
	}
	text := "The workspace is then trusted, and these may run outside the agent's sandbox:"
	for _, command := range commands[:min(len(commands), maxListedCommands)] {
		text += "\n• " + render.Clean(command.Line)
	}
	if more := len(commands) - maxListedCommands; more > 0 {
		text += fmt.Sprintf("\nand %d more, from the project's build files and settings", more)
	}
	return text
}
