package config

import (
	"net/url"

	"proofmark/protocol"
)

func replayShape() shape {
	return record("replay",
		field{
			name: "env", shape: tableOf(text(nil)),
			doc: "Variables that differ in a replay, such as the database and the port.",
		},
		field{name: "ready", shape: text(oneLine), doc: "The app's ready URL in a replay, on another port."},
		field{name: "command", shape: text(notBlank), doc: "A shell line in place of the app's command."},
	)
}

// replay reads an app's replay-only environment, if it has one.
func (b *builder) replay(e entry, app protocol.App) (*protocol.AppReplay, error) {
	fields, given := e.value.(map[string]any)["replay"].(map[string]any)
	if !given {
		return nil, nil
	}
	ready, _ := fields["ready"].(string)
	command, _ := fields["command"].(string)
	own := &protocol.AppReplay{
		Ready: b.expand(e, "replay", ready, false), Command: b.expand(e, "replay", command, true),
	}
	env, _ := fields["env"].(map[string]any)
	for name, value := range env {
		put(&own.Env, name, b.expand(e, "replay", value.(string), false))
	}
	if own.Env == nil && own.Command == "" {
		return nil, e.errorf("replay",
			"it changes nothing; give env or command, so that a replay has data and a port of its own")
	}
	if app.Ready == "" && own.Ready == "" || hasPlaceholder(app.Ready+own.Ready) {
		return own, nil
	}
	usual, _ := url.Parse(app.Ready) // addApp has read it.
	if other, err := url.Parse(own.Ready); err != nil || webAddress(own.Ready) != nil || other.Port() == usual.Port() {
		return nil, e.errorf("replay",
			"its ready must be an http(s) URL on another port than the app's, since both may run at once")
	}
	return own, nil
}
