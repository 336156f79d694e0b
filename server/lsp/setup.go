package lsp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/features/config"
	"proofmark/protocol"
	"proofmark/server/render"
	"proofmark/server/setup"
)

func (in invocation) setMode(ctx context.Context) (any, error) {
	mode := string(in.args.Mode)
	if mode == "" {
		var modes []string
		for _, mode := range setup.Modes() {
			modes = append(modes, string(mode))
		}
		settings, _ := in.engine.Settings() // Set reports a broken file
		var err error
		if mode, err = in.s.choose(ctx, fmt.Sprintf("Which mode? It is %s now. In auto and enforce, failures are sent back to the agent.", settings.Mode), modes); err != nil {
			return nil, err
		}
	}
	defer in.outdate(true)
	// A mode that this person's own file sets would hide a change to the project's.
	layer := config.Project
	if now, err := config.Get(in.engine.Workspace(), "verification.mode"); err == nil && now.Layer == string(config.Local) {
		layer = config.Local
	}
	warning, err := config.Set(in.engine.Workspace(), layer, "verification.mode", mode)
	if err != nil {
		return nil, err
	}
	message := "The mode is " + mode + "."
	if report, err := setup.Refresh(ctx, in.project()); err != nil {
		warning = strings.TrimSpace(warning + " The installed files were not updated: " + err.Error())
	} else if len(report.Clients) > 0 {
		message += " It applies in full from the agent's next session."
	}
	if warning != "" {
		in.s.tell(lsp.MessageTypeWarning, warning)
	} else {
		in.s.tell(lsp.MessageTypeInfo, message)
	}
	return protocol.Mode(mode), nil
}

// installHooks installs once the person has seen what that lets Proofmark run.
func (in invocation) installHooks(ctx context.Context) (any, error) {
	project, options := in.project(), setup.Options{Mode: in.args.Mode, DryRun: true}
	if project.AtHome() {
		return nil, errors.New("this is your home folder, not a project; `proofmark install --global` sets up every project")
	}
	if options.Clients = project.Detected(); len(options.Clients) == 0 {
		var titles []string
		for _, agent := range project.Agents {
			titles = append(titles, agent.Title)
		}
		i, err := in.s.ask(ctx, "Install the hooks for which agent?", titles...)
		if err != nil {
			return nil, err
		}
		options.Clients = []string{project.Agents[i].Name}
	}
	plan, err := setup.Install(ctx, project, options)
	if err != nil {
		return nil, err
	}
	clients := strings.Join(plan.Clients, ", ")
	question := fmt.Sprintf("Install the hooks for %s in %s? That changes %s and trusts the workspace. %s",
		clients, filepath.Base(in.engine.Workspace().Root), render.Count(len(plan.Changes), "file"), mayRun(plan.Commands))
	if err := in.confirm(ctx, question, "Install"); err != nil {
		return nil, err
	}
	options.DryRun = false
	report, err := setup.Install(ctx, project, options)
	in.outdate(true)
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
		in.s.tell(lsp.MessageTypeInfo, "This workspace is trusted already; `proofmark trust --revoke` takes that back.")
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
	if err := in.confirm(ctx, "Trust "+site.Root+"? "+mayRun(commands), "Trust"); err != nil {
		return nil, err
	}
	defer in.outdate(true)
	return true, in.engine.Workspace().SetTrusted(true)
}

func (in invocation) confirm(ctx context.Context, question, yes string) error {
	answer, err := in.s.ask(ctx, question, yes, "Cancel")
	if err == nil && answer != 0 {
		return errDismissed
	}
	return err
}

// mayRun lists what trust allows. Editors cut a long message, so this one does so itself and says it.
func mayRun(commands []setup.Command) string {
	if len(commands) == 0 {
		return "Its settings may then name commands, which run outside the agent's sandbox."
	}
	text, shown := "", 0
	for _, command := range commands {
		if line := " `" + command.Line + "`"; len(text)+len(line) <= 600 {
			text, shown = text+line, shown+1
		}
	}
	if shown < len(commands) {
		text += fmt.Sprintf(" and %d more, which `proofmark install --dry-run` lists", len(commands)-shown)
	}
	return "These may then run outside the agent's sandbox:" + text
}
