package live

import (
	"testing"

	"proofmark/features/engine"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
	"proofmark/server/render"
)

func TestOnlyTheLatest500TurnsAreFollowed(t *testing.T) {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	e, err := engine.Open(t.TempDir(), engine.Dependencies{Toolchains: builtin.All(), Wording: render.Reason})
	if err != nil || e.Workspace().Prepare() != nil {
		t.Fatal(err)
	}
	f := Follow(e)
	for seq := range int64(502) {
		session := []string{"a", "b"}[seq%2]
		start := protocol.Record{
			Kind: protocol.RecordTurnStart, Start: &protocol.TurnStart{Session: session, Seq: seq + 1},
		}
		if err := f.store.Session(session).Append(t.Context(), start); err != nil {
			t.Fatal(err)
		}
	}
	if turns, err := f.history(); err != nil || len(turns) != 500 || turns[0].Seq != 502 || turns[499].Seq != 3 {
		t.Errorf("%d turns: %v", len(turns), err)
	}
}
