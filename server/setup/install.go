package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"proofmark/drivers"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/agents"
)

// Options are the choices of an install. A zero field keeps what is set now.
type Options struct {
	// Clients is nil for the detected ones.
	Clients []string
	// Scope is Personal unless set. A shared install stays shared.
	Scope  agents.Scope
	Mode   protocol.Mode
	Strict *bool
	// Platforms names all that are to be enabled; an empty list is none.
	Platforms []string
	// Checks are added to the configured ones.
	Checks []protocol.Check
	// Program is ThisProgram unless set.
	Program agents.Program
	// DryRun works the report out and writes nothing.
	DryRun bool
}

// Modes lists the modes, from the least to the most demanding.
func Modes() []protocol.Mode {
	return []protocol.Mode{
		protocol.ModeOff, protocol.ModeMonitor, protocol.ModeAssist, protocol.ModeAuto, protocol.ModeEnforce,
	}
}

// Validate refuses a client, mode or platform that does not exist.
func (o Options) Validate(p Project) error {
	if _, err := p.named(o.Clients); err != nil {
		return err
	}
	if o.Mode != "" && !slices.Contains(Modes(), o.Mode) {
		return fmt.Errorf("unknown mode %q: choose from off, monitor, assist, auto, enforce", o.Mode)
	}
	names := platformNames(p.Platforms)
	for _, name := range o.Platforms {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unknown platform %q: choose from %s", name, strings.Join(append(names, "none"), ", "))
		}
	}
	return nil
}

func platformNames(platforms []drivers.Platform) []string {
	names := []string{}
	for _, platform := range platforms {
		names = append(names, platform.Name)
	}
	return names
}

// Install sets the clients up, writes the choices to the settings, and trusts
// the workspace. It asks nothing: a caller first shows the user the Commands of
// a dry run.
func Install(ctx context.Context, p Project, options Options) (Report, error) {
	if err := options.Validate(p); err != nil {
		return Report{}, err
	}
	if options.Clients == nil {
		options.Clients = p.Detected()
	}
	clients, _ := p.named(options.Clients)
	if len(clients) == 0 {
		return Report{}, fmt.Errorf("found no coding agent on this machine; name one with --client: %s",
			strings.Join(agents.Names(p.Agents), ", "))
	}
	if err := p.Engine.Workspace().RefuseWholeHome(); err != nil && options.Scope != agents.Global {
		return Report{}, err
	}
	plan, err := p.start(options.Scope, options.Program)
	if err != nil {
		return Report{}, err
	}
	site, global := p.Site(), plan.Scope == agents.Global
	if plan.Settings, err = site.Preview(global); err != nil {
		return Report{}, err
	}
	report := Report{Trusts: !global && !site.Trusted()}
	if report.SettingsFile, err = site.SettingsFile(global); err != nil {
		return Report{}, err
	}
	keys := options.choose(&plan, exists(report.SettingsFile) || global)
	var warnings []string
	if !global {
		var fitted [][2]string
		if fitted, warnings, err = p.fitLayout(ctx, plan.Settings); err != nil {
			return Report{}, err
		}
		keys = append(keys, fitted...)
	}
	for _, key := range keys {
		report.Settings = append(report.Settings, key[0]+" = "+key[1])
	}
	for _, check := range options.Checks {
		report.Settings = append(report.Settings, "check "+check.ID+" = "+check.Command)
	}

	// The files are drafted before any setting is written, so that one which
	// cannot be parsed leaves everything as it was.
	drafted, err := p.draftInstall(ctx, clients, plan)
	if err != nil {
		return Report{}, err
	}
	if !global {
		var unread []string
		if report.Commands, unread, err = p.commands(ctx, plan.Settings); err != nil {
			return Report{}, err
		}
		warnings = append(warnings, unread...)
	}
	if !options.DryRun {
		written, err := site.Adopt(global, keys, options.Checks)
		if err != nil {
			return Report{}, err
		}
		warnings = append(warnings, written...)
		// A higher layer may shadow a choice, and the files follow what is in force.
		if plan.Settings, err = site.Preview(global); err != nil {
			return Report{}, err
		}
		if drafted, err = write(ctx, func() (*draft, error) { return p.draftInstall(ctx, clients, plan) }); err != nil {
			return Report{}, err
		}
	}

	report.Mode, report.Changes = plan.Settings.Mode, drafted.changes()
	report.Notes = slices.Concat(p.scopeNotes(options.Scope, plan), drafted.notes, warnings, plan.Settings.Warnings)
	for _, client := range clients {
		report.Clients = append(report.Clients, client.Name)
		state := look(client, plan, drafted.record)
		changed := len(state.scopes) == 0 || slices.ContainsFunc(report.Changes, func(change Change) bool {
			return slices.Contains(state.project.files, change.Path) || slices.Contains(state.user.files, change.Path)
		})
		for _, approval := range state.approvals(client, plan) {
			if changed || !approval.Unknown {
				report.Steps = append(report.Steps, Step{Client: client.Title, Do: approval.Step})
			}
		}
	}
	return report, nil
}

// start makes the plan for a scope. In the home folder that is always global.
func (p Project) start(scope agents.Scope, program agents.Program) (plan agents.Plan, err error) {
	if program == "" {
		if program, err = ThisProgram(); err != nil {
			return plan, err
		}
	}
	if p.AtHome() {
		scope = agents.Global
	}
	return p.plan(cmp.Or(scope, agents.Personal), program)
}

func (p Project) scopeNotes(asked agents.Scope, plan agents.Plan) []string {
	var notes []string
	if plan.Scope == agents.Global {
		if asked != agents.Global {
			notes = append(notes,
				"This is your home folder, so these are the user-level files: they apply to every project.")
		}
		notes = append(notes, "Nothing runs by itself in a project until you run `proofmark trust` there.")
	}
	if plan.Scope == agents.Shared && !leadsTo(plan.Program) {
		notes = append(notes,
			fmt.Sprintf("Shared hooks call `proofmark` from PATH, which does not lead to %s. "+
				"They do nothing until it does.", plan.Program))
	}
	return notes
}

// choose lays the choices over the plan's settings, and returns the keys and
// values that differ. A project's settings file is always made: without git,
// it marks the workspace's root.
func (o Options) choose(plan *agents.Plan, fileExists bool) (keys [][2]string) {
	settings := &plan.Settings
	if mode := cmp.Or(o.Mode, settings.Mode); mode != settings.Mode || !fileExists {
		settings.Mode = mode
		keys = append(keys, [2]string{"verification.mode", string(mode)})
	}
	if o.Strict != nil && *o.Strict != settings.Strict {
		settings.Strict = *o.Strict
		keys = append(keys, [2]string{"verification.strict", strconv.FormatBool(*o.Strict)})
	}
	platforms := map[string]protocol.PlatformSettings{}
	maps.Copy(platforms, settings.Platforms)
	for _, name := range platformNames(plan.Platforms) {
		if own, enable := platforms[name], slices.Contains(o.Platforms, name); o.Platforms != nil &&
			own.Enable != enable {
			own.Enable = enable
			platforms[name] = own
			keys = append(keys, [2]string{name + ".enable", strconv.FormatBool(enable)})
		}
	}
	settings.Platforms, settings.Checks = platforms, slices.Concat(settings.Checks, o.Checks)
	return keys
}

// commands lists what trust lets Proofmark run.
func (p Project) commands(ctx context.Context, settings protocol.Settings) ([]Command, []string, error) {
	checks, warnings, err := p.Engine.Catalog(ctx, settings.Checks)
	var commands []Command
	for _, check := range checks {
		// One that repeats another's work is listed too: it runs when its own files change.
		commands = append(commands, Command{Name: check.ID, Line: check.Command, Dir: check.Cwd})
	}
	commands = append(commands, AppCommands(settings)...)
	for _, name := range platformNames(p.Platforms) {
		if program := settings.Platforms[name].Options["executable"]; program != "" {
			commands = append(commands, Command{Name: name + ".executable", Line: program, Dir: "."})
		}
	}
	return commands, warnings, err
}

// AppCommands lists the commands that start the apps, for showing: secrets are hidden.
func AppCommands(settings protocol.Settings) (commands []Command) {
	for _, app := range settings.Apps {
		add := func(name, line string) {
			commands = append(commands, Command{
				Name: name, Line: engine.Conceal(line, settings), Dir: cmp.Or(app.Cwd, "."),
			})
		}
		if add("app "+app.Name, strings.Join(append([]string{app.Command}, app.Args...), " ")); app.Replay != nil &&
			app.Replay.Command != "" {
			add("app "+app.Name+" (replay)", app.Replay.Command)
		}
	}
	return commands
}

func (p Project) draftInstall(ctx context.Context, clients []agents.Agent, plan agents.Plan) (*draft, error) {
	draft := newDraft()
	for _, client := range clients {
		place := placement{draft: draft, site: p.Site(), agent: client, plan: plan}
		if found, _ := projectHooks(client, plan); found.shared && plan.Scope == agents.Personal {
			place.plan.Scope = agents.Shared
		}
		if err := place.install(ctx); err != nil {
			return nil, err
		}
	}
	return draft, nil
}

// write drafts and commits under the install record's lock.
func write(ctx context.Context, build func() (*draft, error)) (*draft, error) {
	lock, err := lockRecord(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	draft, err := build()
	if err != nil {
		return nil, err
	}
	return draft, draft.commit()
}

// Uninstall removes Proofmark from the clients, all of them unless some are
// named. Of the options it reads Clients, Scope and DryRun. Settings, trust
// and history stay.
func Uninstall(ctx context.Context, p Project, options Options) (Report, error) {
	clients, err := p.named(options.Clients)
	if err != nil {
		return Report{}, err
	}
	if options.Clients == nil {
		clients = p.Agents
	}
	plan, err := p.start(options.Scope, options.Program)
	if err != nil {
		return Report{}, err
	}
	report := Report{Clients: []string{}}
	build := func() (*draft, error) {
		draft := newDraft()
		for _, client := range clients {
			before := len(draft.changes())
			place := placement{draft: draft, site: p.Site(), agent: client, plan: plan}
			if err := place.uninstall(ctx); err != nil {
				return nil, err
			}
			if len(draft.changes()) > before {
				report.Clients = append(report.Clients, client.Name)
			}
			if user, _ := userHooks(client, plan); plan.Scope != agents.Global && len(user.files) > 0 &&
				!slices.ContainsFunc(draft.changes(), func(change Change) bool {
					return change.Path == user.files[0]
				}) {
				draft.note("%s still has Proofmark's hooks for every project, in %s. "+
					"`proofmark uninstall --global` removes them.", client.Title, user.files[0])
			}
		}
		return draft, nil
	}
	var done *draft
	if options.DryRun {
		done, err = build()
	} else {
		done, err = write(ctx, build)
	}
	if err != nil {
		return Report{}, err
	}
	report.Changes, report.Notes = done.changes(), done.notes
	return report, nil
}

// Refresh brings what is installed in line with the settings, after a change
// of mode, strictness, platforms or model. It installs no new client, and
// leaves the program that each hook calls as it is.
func Refresh(ctx context.Context, p Project) (Report, error) {
	report := Report{Clients: []string{}}
	done, err := write(ctx, func() (*draft, error) {
		draft := newDraft()
		for _, client := range p.Agents {
			before := len(draft.changes())
			if err := p.refresh(ctx, draft, client); err != nil {
				return nil, err
			}
			if len(draft.changes()) > before {
				report.Clients = append(report.Clients, client.Name)
			}
		}
		return draft, nil
	})
	if err != nil {
		return Report{}, err
	}
	report.Changes = done.changes()
	return report, nil
}

func (p Project) refresh(ctx context.Context, draft *draft, client agents.Agent) error {
	plan, err := p.start(agents.Personal, "")
	if err != nil {
		return err
	}
	state := look(client, plan, draft.record)
	for _, scope := range state.scopes {
		// A clone can bring hook files of its own, which are no install of the user's.
		if scope != agents.Global && !p.Site().Trusted() {
			continue
		}
		place := placement{draft: draft, site: p.Site(), agent: client, plan: plan}
		place.plan.Scope, place.plan.Program = scope, state.program(scope)
		if place.plan.Settings, err = place.site.Settings(scope == agents.Global); err != nil {
			return err
		}
		if err := place.install(ctx); err != nil {
			return err
		}
	}
	return nil
}
