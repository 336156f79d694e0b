package config

import (
	"testing"

	"proofmark/protocol"
)

func TestAReplayEnvironmentMustDifferFromTheApps(t *testing.T) {
	app := protocol.App{Ready: "http://localhost:3000"}
	env := map[string]any{"DB": "replay.db"}
	for _, tc := range []struct {
		replay map[string]any
		ok     bool
	}{
		{map[string]any{"env": env, "ready": "http://localhost:3001"}, true},
		{map[string]any{"env": env, "ready": "http://127.0.0.1:3000/up"}, false},
		{map[string]any{"env": env}, false},
		{map[string]any{"ready": "http://localhost:3001"}, false},
	} {
		own, err := new(builder).replay(entry{value: map[string]any{"replay": tc.replay}}, app)
		if (err == nil) != tc.ok || tc.ok && own.Env["DB"] != "replay.db" {
			t.Errorf("%v gave %+v, %v", tc.replay, own, err)
		}
	}
}
