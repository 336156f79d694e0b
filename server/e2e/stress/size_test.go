//go:build stress

package stress

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"testing"

	"proofmark/features/journal"
	"proofmark/protocol"
)

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return data
}

// A project holds 400 MB of photos and a database that changes on every turn.
// Then a text dump changes on every turn too, until more was stored than the budget allows.
func TestStressTheStateStaysWithinItsBudget(t *testing.T) {
	s := newStage(t, "monitor", map[string]string{"a/lib.sh": "price=1\n"}, check("a", "a/**"))
	for i := range 100 {
		s.Write(fmt.Sprintf("photos/%d.jpg", i), string(randomBytes(4<<20)))
	}
	stored := func() int64 { return journal.Open(s.state()).Size(".") >> 20 }
	turn := func(file, content string) {
		s.Prompt("s", "go")
		s.Write(file, content)
		s.Stop("s", "")
	}
	for range 20 {
		turn("app.db", string(randomBytes(6<<20)))
	}
	if size := stored(); size > 2 {
		t.Errorf("photos and a database left %d MiB of state", size)
	}

	const budget = journal.ObjectBytes >> 20
	for range 100 {
		turn("dump.sql", base64.StdEncoding.EncodeToString(randomBytes(6<<20)))
	}
	before := stored()
	s.Sh("proofmark upkeep")
	after := stored()
	t.Logf("%d MiB of state before upkeep, %d MiB after", before, after)
	if before <= budget+5 || after > budget+5 {
		t.Errorf("the budget is %d MiB", budget)
	}
	s.Write("a/lib.sh", "broken=1\n")
	s.want(s.Verify(), protocol.Failed, "custom:a")
}
