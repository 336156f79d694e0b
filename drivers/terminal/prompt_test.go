//go:build unix

package terminal

import (
	"encoding/json"
	"testing"
)

func TestAReplayedSendWaitsForItsPrompt(t *testing.T) {
	s := open(t)
	s.OK("tdt_spawn", args{"command": `printf 'Step 1, in %s: name? [%s] ' "$PWD" $$; read name; echo "Hi $name"`})
	s.OK("tdt_wait", args{"text": "name?"})
	var saved args
	if err := json.Unmarshal(s.OK("tdt_send", args{"text": "Ada\n"}).Replay, &saved); err != nil ||
		saved["after"] != ": name?" {
		t.Fatalf("saved as %v, %v", saved, err)
	}
	// This run is slow to ask, and throws away what was typed before.
	s.OK("tdt_spawn", args{
		"command": `exec 3<&0; cat <&3 >/dev/null & sleep 1.5; kill $!; wait; printf 'Step 2, in /else: name? [7] '; ` +
			`read name; echo "Hi $name"`,
	})
	s.OK("tdt_send", saved)
	s.OK("tdt_wait", args{"text": "Hi Ada"})

	s.OK("tdt_spawn", args{"command": `printf 'Erase all? '; read answer`})
	saved["timeoutMs"] = 300
	s.Fails("tdt_send", saved, "nothing was sent", "Erase all?")
}
