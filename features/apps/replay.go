package apps

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"proofmark/protocol"
)

// replaySuffix ends the name of an app's second instance, which only replays use.
const replaySuffix = " (replay)"

// ForReplay returns the settings as a replay sees them: each app that has a
// replay-only environment is replaced by an instance of its own in it.
func ForReplay(settings protocol.Settings) protocol.Settings {
	settings.Apps = slices.Clone(settings.Apps)
	for i, app := range settings.Apps {
		own := app.Replay
		if own == nil {
			continue
		}
		env := map[string]string{}
		maps.Copy(env, app.Env)
		maps.Copy(env, own.Env)
		app.Name, app.Env, app.Ready, app.Replay = app.Name+replaySuffix, env, cmp.Or(own.Ready, app.Ready), nil
		if own.Command != "" {
			app.Command, app.Args = own.Command, nil
		}
		settings.Apps[i] = app
	}
	return settings
}

// Isolated reports whether every app has a replay-only environment. One that
// has none may be called by the others, and holds the developer's data.
func Isolated(all []protocol.App) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(app protocol.App) bool { return app.Replay == nil })
}

// ReplayEnv returns the variables of all the replay-only environments, less those on which two apps differ.
func ReplayEnv(all []protocol.App) map[string]string {
	env, differ := map[string]string{}, map[string]bool{}
	for _, app := range all {
		if app.Replay == nil {
			continue
		}
		for name, value := range app.Replay.Env {
			earlier, set := env[name]
			env[name], differ[name] = value, differ[name] || set && earlier != value
		}
	}
	maps.DeleteFunc(env, func(name, _ string) bool { return differ[name] })
	return env
}

// Redirect puts each app's replay-only address in place of its usual one in a text, such as a URL or a command.
func Redirect(all []protocol.App, text string) string {
	var out strings.Builder
	for text != "" {
		end := strings.IndexAny(text, " \t\r\n\"'`=()<>|;,/?#@")
		if end < 0 {
			end = len(text)
		}
		word := text[:max(end, 1)]
		text = text[len(word):]
		if end > 0 && strings.Contains(word, ":") {
			if found := Mentioned(all, word); len(found) > 0 && found[0].Replay != nil {
				word = Address(found[0].Replay.Ready)
			}
		}
		out.WriteString(word)
	}
	return out.String()
}
