package lsp

import (
	"testing"

	"proofmark/protocol"
)

func TestALensSaysCheckingOnlyWhileTheBackgroundLives(t *testing.T) {
	p := newScripted(t, "true")
	p.turn("Say two", "app.sh", "echo one\necho two\n")
	c := start(p, fullEditor(), nil)
	file := c.open(p, "app.sh")
	idle := []string{nothingRan, "1: Verify", "2: ○ Unverified · turn 1"}
	c.draws(file, idle...)

	// The test stands in for the process, which a test binary cannot detach.
	_, store := p.engine().Storage()
	background := store.Background()
	release, err := background.Hold(t.Context())
	p.must(err)
	p.must(background.Add(protocol.QueuedTurn{Session: "s1", Turn: 1}))
	p.must(background.Start(t.Context(), nil))
	c.draws(file, "1: ○ Unverified · checking…", "1: Verify", "2: ○ Unverified · turn 1 · checking…")

	// A process that is killed leaves no event behind.
	release()
	c.draws(file, idle...)
}
