package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/features/config"
	"proofmark/protocol"
	"proofmark/server/render"
	"proofmark/server/setup"
)

const modeKey = "verification.mode"

// configure changes one of the settings that have a few values.
func (in invocation) configure(ctx context.Context) (any, error) {
	settings, err := config.List(in.engine.Workspace())
	if err != nil {
		return nil, err
	}
	var options []protocol.Option
	for _, s := range config.Switches(in.engine.Workspace().Platforms) {
		option := protocol.Option{Label: s.Key, Detail: s.Doc}
		if i := slices.IndexFunc(settings, func(now protocol.Setting) bool { return now.Key == s.Key }); i >= 0 {
			option.Note = fmt.Sprint(settings[i].Value)
		}
		options = append(options, option)
	}
	key, err := in.s.pickOne(ctx, "Change which setting?", options)
	if err != nil {
		return nil, err
	}
	return in.change(ctx, key)
}

// change asks for a switch's new value, and sets it.
func (in invocation) change(ctx context.Context, key string) (string, error) {
	switches := config.Switches(in.engine.Workspace().Platforms)
	s := switches[slices.IndexFunc(switches, func(s config.Switch) bool { return s.Key == key })]
	now, _ := config.Get(in.engine.Workspace(), key) // Set reports a broken file
	var options []protocol.Option
	for _, value := range s.Values {
		option := protocol.Option{
			Label: value, Detail: render.SettingValue(key, value), Picked: value == fmt.Sprint(now.Value),
		}
		if option.Picked {
			option.Note = "now"
		}
		options = append(options, option)
	}
	value, err := in.s.pickOne(ctx, key+": "+s.Doc, options)
	if err != nil {
		return "", err
	}
	return value, in.set(ctx, key, value)
}

// layerOf is the project's, unless this person's own file sets the key and would hide the change.
func (in invocation) layerOf(key string) config.Layer {
	if now, err := config.Get(in.engine.Workspace(), key); err == nil && now.Layer == string(config.Local) {
		return config.Local
	}
	return config.Project
}

func (in invocation) set(ctx context.Context, key, value string) error {
	warning, err := config.Set(in.engine.Workspace(), in.layerOf(key), key, value)
	name := key
	if key == modeKey {
		name = "The mode"
	}
	return in.changed(ctx, name+" is "+value+".", warning, err)
}

// changed brings the agents' files up to date with a change of settings, and says what came of it.
func (in invocation) changed(ctx context.Context, message, warning string, err error) error {
	defer in.invalidate(true)
	if err != nil {
		return err
	}
	if report, err := setup.Refresh(ctx, in.project()); err != nil {
		warning = strings.TrimSpace(warning + " The installed files were not updated: " + err.Error())
	} else if len(report.Changes) > 0 {
		message += " It applies in full from the agent's next session."
	}
	if warning != "" {
		in.s.tell(lsp.MessageTypeWarning, warning)
	} else {
		in.s.tell(lsp.MessageTypeInfo, message)
	}
	return nil
}

func checkOption(check protocol.Check) protocol.Option {
	return protocol.Option{Label: check.ID, Note: string(check.Kind), Detail: render.Cut(check.Command, 200)}
}

// editChecks adds a check, removes one, or chooses those that run by themselves.
func (in invocation) editChecks(ctx context.Context) (any, error) {
	choices, _, err := in.engine.Checks(ctx)
	if err != nil {
		return nil, err
	}
	const add, auto, forget, remove = "Add a check", "Choose the automatic checks", "Forget known failures", "Remove "
	options := []protocol.Option{{Label: add, Detail: "A command of your own, for what Proofmark did not find."}}
	var checks []protocol.Check
	for _, choice := range choices {
		if choice.Kind != protocol.KindScenario {
			checks = append(checks, choice.Check)
		}
	}
	if len(checks) > 0 && in.s.editor.Load().pickers {
		options = append(options, protocol.Option{
			Label: auto, Detail: "Those that Verify and the agent's stop run without being named.",
		})
	}
	if settings, _ := in.engine.Settings(); len(settings.KnownFailures) > 0 {
		options = append(options, protocol.Option{
			Label: forget, Detail: "Takes the accepted failures that no longer fail off the list.",
		})
	}
	for _, check := range checks {
		if option := checkOption(check); check.Ecosystem == "" {
			option.Label = remove + check.ID
			options = append(options, option)
		}
	}
	switch chosen, err := in.s.pickOne(ctx, "What should change?", options); {
	case err != nil:
		return nil, err
	case chosen == add:
		return nil, in.addCheck(ctx)
	case chosen == auto:
		return nil, in.chooseAutoChecks(ctx, checks)
	case chosen == forget:
		gone, err := in.engine.RemoveKnown("", nil)
		return nil, in.changed(ctx, "Forgot "+render.Count(len(gone), "known failure")+".", "", err)
	default:
		id := strings.TrimPrefix(chosen, remove)
		warning, err := config.RemoveCheck(in.engine.Workspace(), in.layerOfCheck(id), id)
		return nil, in.changed(ctx, id+" is removed.", warning, err)
	}
}

func (in invocation) layerOfCheck(id string) config.Layer {
	settings, _ := config.List(in.engine.Workspace()) // RemoveCheck reports a broken file
	for _, s := range settings {
		if s.Key == "verification.checks["+id+"]" && s.Layer == string(config.Local) {
			return config.Local
		}
	}
	return config.Project
}

func (in invocation) addCheck(ctx context.Context) error {
	command, err := in.s.askText(ctx, "The check's command", "A shell line, run at the top of the project.")
	if err != nil {
		return err
	}
	kind, err := in.s.pickOne(ctx, "What kind of check is it?", []protocol.Option{
		{Label: string(protocol.KindTest), Detail: "A pass proves the files that it reaches."},
		{Label: string(protocol.KindTypecheck), Detail: "A pass proves the files that it checks."},
		{Label: string(protocol.KindBuild), Detail: "A pass proves the files that it compiles, as build only."},
		{Label: string(protocol.KindLint), Detail: "A failure shows. A pass proves nothing."},
		{Label: string(protocol.KindFormat), Detail: "A failure shows. A pass proves nothing."},
		{Label: string(protocol.KindCustom), Detail: "Anything else. A pass proves nothing."},
	})
	if err != nil {
		return err
	}
	name, err := in.s.askText(ctx, "The check's name", "One word, such as e2e.")
	if err != nil {
		return err
	}
	check, what := protocol.Check{ID: name, Command: command, Kind: protocol.Kind(kind)}, " is added."
	if replaces, dropped := config.Replaces(in.engine.Workspace(), config.Project, check, nil); len(dropped) > 0 {
		what = " is replaced, which dropped its " + strings.Join(dropped, ", ") + "."
	} else if replaces {
		what = " is replaced."
	}
	warning, err := config.AddCheck(in.engine.Workspace(), config.Project, check)
	return in.changed(ctx, config.CheckID(name)+what, warning, err)
}

func (in invocation) chooseAutoChecks(ctx context.Context, checks []protocol.Check) error {
	settings, err := in.engine.Settings()
	if err != nil {
		return err
	}
	var options []protocol.Option
	for _, check := range checks {
		option := checkOption(check)
		option.Picked = slices.Contains(settings.AutoChecks, check.ID) ||
			slices.Contains(settings.AutoChecks, string(check.Kind))
		options = append(options, option)
	}
	answer, err := in.s.askQuestion(ctx,
		protocol.Question{Kind: "many", Title: "Which checks run without being named?", Options: options})
	if err != nil {
		return err
	}
	ids := []string{}
	for _, i := range answer.Picked {
		ids = append(ids, checks[i].ID)
	}
	list, err := json.Marshal(ids)
	return cmp.Or(err, in.set(ctx, "verification.autoChecks", string(list)))
}
