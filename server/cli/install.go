package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/render"
	"proofmark/server/setup"
	"proofmark/server/setup/pick"
)

// installing is one run of the install command.
type installing struct {
	*Env
	project setup.Project
	options setup.Options

	global, shared, yes, suggestChecks, validate bool
}

func newInstall(env *Env) *cobra.Command {
	in := &installing{Env: env}
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Connect your coding agents, and trust the workspace",
		Long: "Adds Proofmark's hooks, MCP server, verify command and verifier to each client, and\n" +
			"trusts the workspace. It asks for whatever no flag says; with --yes it keeps the\n" +
			"current settings. Only .proofmark/config.json shows in `git status`, unless --shared.",
		Example: "  proofmark install\n  proofmark install --mode enforce --platforms browser,backend --yes",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&in.options.Clients, "client", nil,
		strings.Join(agents.Names(env.Agents), ", ")+"; several with commas (default: those found)")
	flags.StringVar((*string)(&in.options.Mode), "mode", "", "off, monitor, assist, auto or enforce")
	strict := flags.Bool("strict", false, "in enforce, refuse N/A and blocked verdicts")
	flags.StringSliceVar(&in.options.Platforms, "platforms", nil,
		"the platforms to enable, with commas; or none, or suggest")
	flags.BoolVar(&in.suggestChecks, "suggest-checks", false, "configure checks as `checks suggest` does")
	flags.BoolVar(&in.validate, "validate", false, "with --suggest-checks, run each once and drop those that fail")
	flags.BoolVarP(&in.global, "global", "g", false, "install for all your projects")
	flags.BoolVar(&in.shared, "shared", false, "write files to commit, which do nothing where Proofmark is missing")
	flags.BoolVar(&in.options.DryRun, "dry-run", false, "show the changes as a diff, and make none")
	flags.BoolVarP(&in.yes, "yes", "y", false, "ask nothing")
	asJSON := jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("global", "shared")
	cmd.MarkFlagsMutuallyExclusive("global", "suggest-checks")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "validate")
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		in.project = env.project(e)
		if flags.Changed("strict") {
			in.options.Strict = strict
		}
		return in.run(ctx, *asJSON)
	})
	return cmd
}

func (env *Env) project(e *engine.Engine) setup.Project {
	return setup.Project{Engine: e, Agents: env.Agents, Platforms: env.Platforms}
}

// picker returns false unless a person can both see and answer.
func (env *Env) picker() (pick.Terminal, bool) {
	return pick.Terminal{In: env.Stdin, Out: env.Stdout}, isTerminal(env.Stdin) && isTerminal(env.Stdout)
}

func (in *installing) run(ctx context.Context, asJSON bool) error {
	switch {
	case in.global:
		in.options.Scope = agents.Global
	case in.shared:
		in.options.Scope = agents.Shared
	}
	suggestPlatforms := slices.Equal(in.options.Platforms, []string{"suggest"})
	if suggestPlatforms || slices.Equal(in.options.Platforms, []string{"none"}) {
		in.options.Platforms = []string{}
	}
	if err := in.options.Validate(in.project); err != nil {
		return err
	}
	terminal, asks := in.picker()
	if asks = asks && !in.yes && !asJSON; !asks && !in.yes && !in.options.DryRun {
		return errors.New("install trusts the workspace, and there is no terminal to ask on: " +
			"see what it would do with --dry-run, then add --yes")
	}

	if suggestPlatforms {
		names, note, err := setup.SuggestPlatforms(ctx, in.project, in.adviser())
		if err != nil {
			return err
		}
		in.options.Platforms = names
		fmt.Fprintln(in.Stderr, render.Clean(note))
	}
	var asker *pick.Terminal
	if asks {
		asker = &terminal
		if err := in.interview(ctx, terminal); err != nil {
			return err
		}
	}
	if in.suggestChecks {
		chosen, err := in.chooseChecks(ctx, in.project, asker, in.adviser(), in.validate)
		if err != nil {
			return err
		}
		in.options.Checks = checksOf(chosen)
	}
	if asks && !in.options.DryRun {
		if err := in.confirm(ctx, terminal); err != nil {
			return err
		}
	}

	report, err := setup.Install(ctx, in.project, in.options)
	if err != nil {
		return err
	}
	if !in.options.DryRun && !in.global {
		in.project.Engine.NoteSettings()
	}
	return in.report(asJSON, report, func(render.Terminal) string {
		if asks && !in.options.DryRun {
			return in.installText(report) // the commands were shown before the question
		}
		return commandsText(report.Commands) + in.installText(report)
	})
}

// adviser is the first of the chosen clients that can answer a question.
func (in *installing) adviser() string {
	for _, agent := range in.Agents {
		if _, found, _ := in.project.Adviser(agent.Name); found &&
			(in.options.Clients == nil || slices.Contains(in.options.Clients, agent.Name)) {
			return agent.Name
		}
	}
	return setup.NoClient
}

// interview asks for each choice that no flag has made.
func (in *installing) interview(ctx context.Context, terminal pick.Terminal) error {
	options, global := &in.options, in.global || in.project.AtHome()
	settings, err := in.project.Site().Preview(global)
	if err != nil {
		return err
	}
	answered := func(topic string, answers ...string) {
		fmt.Fprintf(in.Stdout, "%-10s %s\n", topic, cmp.Or(strings.Join(answers, ", "), "none"))
	}

	if options.Clients == nil {
		var choices []pick.Choice
		for _, agent := range in.Agents {
			choices = append(choices, pick.Choice{Name: agent.Name, About: agent.Title})
		}
		if options.Clients, err = terminal.Many(ctx, "Which agents do you use here?", choices,
			in.project.Detected()); err != nil {
			return err
		}
		if len(options.Clients) == 0 {
			return errors.New("no agent was chosen (space selects one); nothing was changed")
		}
	}
	answered("Agents", options.Clients...)

	if options.Mode == "" {
		mode, err := terminal.One(ctx, "What should happen when the agent finishes?", []pick.Choice{
			{Name: "monitor", About: "Record the turn and its badge"},
			{Name: "assist", About: "Also give the agent tools to verify with; never block it"},
			{Name: "auto", About: "Also run the tests, and send failures back"},
			{Name: "enforce", About: "Send it back until its checks pass and the change is exercised"},
		}, string(settings.Mode))
		if err != nil {
			return err
		}
		options.Mode = protocol.Mode(mode)
	}
	answered("Mode", string(options.Mode))

	if options.Mode == protocol.ModeEnforce && options.Strict == nil {
		current := map[bool]string{false: "lenient", true: "strict"}[settings.Strict]
		answer, err := terminal.One(ctx, "May the verifier skip a change?", []pick.Choice{
			{Name: "lenient", About: "Yes, with a reason: a refactor, say, with nothing to exercise"},
			{Name: "strict", About: "No: every cycle that is due needs evidence"},
		}, current)
		if err != nil {
			return err
		}
		options.Strict = new(answer == "strict")
		answered("Verdicts", answer)
	}
	settings.Mode = options.Mode
	plan := agents.Plan{Settings: settings, Platforms: in.Platforms}
	if !plan.HasTools() {
		return nil
	}

	if options.Platforms == nil {
		if options.Platforms, err = in.askPlatforms(ctx, terminal, plan); err != nil {
			return err
		}
	}
	answered("Platforms", options.Platforms...)
	if !in.suggestChecks && !global {
		in.suggestChecks, err = terminal.Confirm(ctx,
			"Checks are found by themselves. Review them and look for more?", false)
	}
	return err
}

func (in *installing) askPlatforms(ctx context.Context, terminal pick.Terminal, plan agents.Plan) ([]string, error) {
	var choices []pick.Choice
	var enabled []string
	for _, platform := range in.Platforms {
		choices = append(choices, pick.Choice{Name: platform.Name, About: platform.Summary})
	}
	for _, platform := range plan.Enabled() {
		enabled = append(enabled, platform.Name)
	}
	adviser, help := in.adviser(), "suggest"
	if adviser != setup.NoClient {
		help += " (" + adviser + ")"
	}
	return terminal.Many(ctx, "Where should changes be exercised?", choices, enabled, pick.Key{
		Key: "s", Help: help,
		Suggest: func(ctx context.Context) ([]string, string, error) {
			return setup.SuggestPlatforms(ctx, in.project, adviser)
		},
	})
}

// confirm shows what trust will allow, before it is given.
func (in *installing) confirm(ctx context.Context, terminal pick.Terminal) error {
	options := in.options
	options.DryRun = true
	report, err := setup.Install(ctx, in.project, options)
	if err != nil {
		return err
	}
	fmt.Fprint(in.Stdout, "\n", commandsText(report.Commands))
	question := "Install?"
	if report.Trusts {
		question = "Trust this workspace and install?"
	}
	yes, err := terminal.Confirm(ctx, question, true)
	if err == nil && !yes {
		return pick.ErrCancelled
	}
	return err
}

func commandsText(commands []setup.Command) string {
	if len(commands) == 0 {
		return ""
	}
	var rows [][2]string
	for _, command := range commands {
		rows = append(rows, [2]string{command.Name, lineIn(command.Line, command.Dir)})
	}
	return "Proofmark may run these, outside the agent's sandbox:\n" + columns(rows) + "\n"
}

func lineIn(line, dir string) string {
	if dir == "." {
		return line
	}
	return line + "  (in " + dir + ")"
}

// columns lines up indented pairs of other people's text.
func columns(rows [][2]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len([]rune(row[0])))
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "  %-*s  %s\n", width, render.Clean(row[0]), render.Clean(row[1]))
	}
	return text.String()
}

func (in *installing) installText(report setup.Report) string {
	var text strings.Builder
	if len(report.Settings) > 0 {
		fmt.Fprintf(&text, "Settings, in %s:\n", render.Clean(in.project.Shorten(report.SettingsFile)))
		for _, setting := range report.Settings {
			fmt.Fprintf(&text, "  %s\n", render.Clean(setting))
		}
		text.WriteString("\n")
	}
	text.WriteString(changesText(in.project, report, in.options.DryRun))
	if in.options.DryRun {
		return text.String()
	}
	fmt.Fprintf(&text, "Installed for %s, in %s mode.", strings.Join(report.Clients, ", "), report.Mode)
	if report.Trusts {
		text.WriteString(" The workspace is now trusted.")
	}
	if settings, err := in.project.Engine.Settings(); err == nil && settings.Background &&
		report.Mode != protocol.ModeOff &&
		report.Mode != protocol.ModeMonitor {
		text.WriteString("\n\nAfter each turn, checks that you or the agent have run whole before are run again in " +
			"the background.\n" +
			"To turn that off: proofmark config set verification.background false")
	}
	var steps [][2]string
	for _, step := range report.Steps {
		steps = append(steps, [2]string{step.Client, step.Do})
	}
	if len(steps) > 0 {
		text.WriteString("\n\nStill for you to do:\n" + strings.TrimSuffix(columns(steps), "\n"))
	}
	text.WriteString("\n\nStart a new agent session; `proofmark doctor` then shows whether the hooks fire.\n")
	return text.String()
}
