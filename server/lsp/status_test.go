package lsp

import (
	"testing"
	"time"

	"proofmark/server/setup"
)

func TestHooksThatAreInstalledAreNeverCalledMissing(t *testing.T) {
	type clients = []setup.ClientHealth
	yesterday, gone := time.Now().AddDate(0, 0, -1), []setup.Fault{{Problem: "the program is gone", Fix: "install"}}
	for _, c := range []struct {
		clients       clients
		state, advice string
	}{
		{clients{{}}, "missing", "Install Hooks"},
		{clients{{Installed: true}, {}}, "never_fired", "send a prompt"},
		{clients{{Installed: true, LastFired: yesterday, Faults: gone}, {}}, "faulty", "the program is gone; install."},
		{clients{{Installed: true, LastFired: time.Now(), Faults: gone}}, "ok", ""},
		{clients{{Installed: true, Faults: gone}, {Installed: true, LastFired: yesterday}}, "ok", ""},
	} {
		state, advice := hooks(c.clients)
		if state != c.state {
			t.Errorf("%+v gives %s, want %s", c.clients, state, c.state)
		}
		has(t, advice, c.advice)
	}
}
