package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"proofmark/protocol"
)

const (
	defaultTimeoutMs = 600_000
	ironBeeTimeoutMs = 120_000
)

func (s *stack) defaults() protocol.Settings {
	settings := protocol.Settings{
		Mode: protocol.ModeAssist, Trusted: s.trusted, Platforms: map[string]protocol.PlatformSettings{},
		AgentFolders: s.ws.AgentFolders(),
	}
	for _, declaration := range s.settings {
		if declaration.standard != nil && declaration.key != keyMode {
			assign(&settings, declaration, declaration.standard)
		}
	}
	return settings
}

// build lays effective entries over the defaults.
func (s *stack) build(entries []entry) (protocol.Settings, error) {
	b := builder{stack: s, Settings: s.defaults()}
	b.Mode, _ = modeOf(entries)
	b.Warnings = slices.Clone(s.warnings)
	b.Withheld = slices.Clone(s.links)
	for _, e := range s.withheld {
		if !slices.Contains(b.Withheld, e.key) {
			b.Withheld = append(b.Withheld, e.key)
		}
	}
	for _, e := range entries {
		if e.key == keyParams {
			put(&b.Params, e.item, e.value.(string))
		}
	}
	for _, e := range entries {
		if err := b.take(e); err != nil {
			return protocol.Settings{}, err
		}
	}
	b.AutoByDefault = !slices.ContainsFunc(entries, func(e entry) bool { return e.key == "verification.autoChecks" })
	b.Background = b.Background && os.Getenv("PROOFMARK_BACKGROUND") != "off"
	b.AutoChecks = fullIDs(b.AutoChecks, b.Checks)
	return b.Settings, nil
}

type builder struct {
	*stack
	protocol.Settings
}

func (b *builder) take(e entry) error {
	switch e.key {
	case keyMode, keyEnable, keyAuto, keyParams:
	case keyChecks:
		return b.addCheck(e)
	case keyApps:
		return b.addApp(e)
	case keyKnown:
		b.KnownFailures = append(b.KnownFailures, knownFailure(e.value.(map[string]any)))
	case keyModel:
		put(&b.Models, e.item, e.value.(string))
	case keyMessage:
		b.Context.Message = b.message(e)
	default:
		declaration, _, _ := find(b.settings, e.key)
		assign(&b.Settings, declaration, e.value)
	}
	return nil
}

func assign(settings *protocol.Settings, declaration setting, value any) {
	if _, isList := value.([]any); isList {
		value = texts(value)
	}
	if declaration.field != nil {
		target := reflect.ValueOf(declaration.field(settings)).Elem()
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
		return
	}
	name, key, _ := strings.Cut(declaration.key, ".")
	platform := settings.Platforms[name]
	switch key {
	case "enable":
		platform.Enable = value.(bool)
	case "verifyPatterns":
		platform.VerifyPatterns = value.([]string)
	case "additionalVerifyPatterns":
		platform.AdditionalVerifyPatterns = value.([]string)
	default:
		put(&platform.Options, key, fmt.Sprint(value))
	}
	settings.Platforms[name] = platform
}

// texts returns a list's strings: nil for no list, and not nil for an empty one.
func texts(value any) []string {
	list, ok := value.([]any)
	if !ok {
		return nil
	}
	all := make([]string, len(list))
	for i, element := range list {
		all[i] = element.(string)
	}
	return all
}

func put(table *map[string]string, name, value string) {
	if *table == nil {
		*table = map[string]string{}
	}
	(*table)[name] = value
}

// fullIDs lets autoChecks name a configured check as its file does.
func fullIDs(names []string, checks []protocol.Check) []string {
	ids := []string{}
	for _, name := range names {
		id := CheckID(name)
		configured := slices.ContainsFunc(checks, func(c protocol.Check) bool { return c.ID == id })
		if configured {
			ids = append(ids, id)
		}
		if kind := kindNamed(name); kind != "" {
			ids = append(ids, string(kind))
		} else if !configured {
			ids = append(ids, name)
		}
	}
	return ids
}

func kindNamed(name string) protocol.Kind {
	kinds := kindShape()
	if name = cmp.Or(kinds.aliases[name], name); slices.Contains(kinds.choices, name) {
		return protocol.Kind(name)
	}
	return ""
}

// message expands the standing instruction. A file in the workspace stays a
// relative path, which guidance reads without following links out of it.
func (b *builder) message(e entry) string {
	message := b.expand(e, "", e.value.(string), false)
	path, isFile := messageFile(b.ws.Root, message)
	if !isFile {
		return message
	}
	if rel, inside := within(b.ws.Root, path); inside {
		return "file:" + rel
	}
	return "file:" + path
}

// launch reads the fields that checks and apps share.
func (b *builder) launch(e entry, defaultCwd string) (protocol.App, error) {
	fields := e.value.(map[string]any)
	app := protocol.App{Name: fields["name"].(string), Args: texts(fields["args"])}
	app.Command = b.expand(e, "command", fields["command"].(string), app.Args == nil)
	if strings.TrimSpace(app.Command) == "" {
		return app, e.errorf("command", "it is empty once its placeholders are filled in; give them values")
	}
	for i, arg := range app.Args {
		app.Args[i] = b.expand(e, "args", arg, false)
	}
	env, _ := fields["env"].(map[string]any)
	for name, value := range env {
		put(&app.Env, name, b.expand(e, "env", value.(string), false))
	}
	cwd, _ := fields["cwd"].(string)
	var err error
	app.Cwd, err = b.inside(e, "cwd", b.ws.Root, cmp.Or(cwd, defaultCwd))
	return app, err
}

// inside returns a field's path from dir, and refuses one outside the workspace.
func (b *builder) inside(e entry, field, dir, written string) (string, error) {
	path := absolute(dir, b.expand(e, field, written, false))
	rel, err := filepath.Rel(dir, path)
	if err != nil || leaves(b.ws.Root, path) {
		return "", e.errorf(field, "%s leaves the workspace; name a path inside it", quoted(written))
	}
	return filepath.ToSlash(rel), nil
}

func (b *builder) addApp(e entry) error {
	app, err := b.launch(e, ".")
	if err != nil {
		return err
	}
	if ready, ok := e.value.(map[string]any)["ready"].(string); ok {
		app.Ready = b.expand(e, "ready", ready, false)
		// A placeholder with no value has had its warning, and costs only this app.
		if err := webAddress(app.Ready); err != nil && !hasPlaceholder(app.Ready) {
			return e.errorf("ready", "%w", err)
		}
	}
	app.DependsOn = texts(e.value.(map[string]any)["dependsOn"])
	if app.Replay, err = b.replay(e, app); err != nil {
		return err
	}
	b.Apps = append(b.Apps, app)
	return nil
}

// impliedBy returns the kind and folder of a check that states neither. A replacement for
// "web/npm:test" is a test in web.
func impliedBy(id string) (kind protocol.Kind, cwd string) {
	tool, task, ok := strings.Cut(id, ":")
	if !ok || tool == "custom" {
		return protocol.KindCustom, "."
	}
	return cmp.Or(kindNamed(task), protocol.KindCustom), cmp.Or(tool[:max(strings.LastIndex(tool, "/"), 0)], ".")
}

func (b *builder) addCheck(e entry) error {
	fields := e.value.(map[string]any)
	text := func(name string) string { s, _ := fields[name].(string); return s }
	kind, cwd, timeout := protocol.KindCustom, ".", defaultTimeoutMs
	if e.from.dialect == ironBee {
		timeout = ironBeeTimeoutMs
	}
	if e.from.dialect == proofmark {
		kind, cwd = impliedBy(e.item)
	}
	if own, ok := fields["timeoutMs"].(int); ok {
		timeout = own
	}
	launch, err := b.launch(e, cwd)
	if err != nil {
		return err
	}
	check := protocol.Check{
		ID:         e.item,
		Kind:       cmp.Or(protocol.Kind(text("kind")), kind),
		Label:      cmp.Or(text("label"), launch.Name),
		Command:    launch.Command,
		Cwd:        launch.Cwd,
		Env:        launch.Env,
		TimeoutMs:  timeout,
		Required:   fields["required"] == true || fields["conclusive"] == true,
		Conclusive: fields["conclusive"] == true,
		Paths:      texts(fields["paths"]),
	}
	if launch.Args != nil {
		check.Argv = append([]string{launch.Command}, launch.Args...)
		check.Command = shellLine(check.Argv)
	}
	if e.from.dialect == ironBee {
		if check.Advisory = !check.Required; check.Required && !check.Conclusive && text("kind") == "" {
			check.Kind = kindByWords(check)
		}
	}
	if report := text("coverage"); report != "" {
		if check.Coverage, err = b.inside(e, "coverage", absolute(b.ws.Root, check.Cwd), report); err != nil {
			return err
		}
	}
	b.Checks = append(b.Checks, check)
	return nil
}
