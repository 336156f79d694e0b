//go:build unix

package apps

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStarterThatDoesNotHandOverIsNamed(t *testing.T) {
	starter, other := pools(t)
	release, err := starter.store.Lock(t.Context(), "app running web")
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	synctest.Test(t, func(t *testing.T) {
		if _, err := other.takeOver(t.Context(), "web"); err == nil ||
			!strings.Contains(err.Error(), "did not end it in 20s") {
			t.Error(err)
		}
	})
}

func TestAnOversizedLogIsEmptied(t *testing.T) {
	t.Parallel()
	p, _ := pools(t)
	log := ensure(t, p, served(t), "a").Log
	if err := os.Truncate(log, 32<<20+1); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if info, err := os.Stat(log); err == nil && info.Size() == 0 {
			return
		}
	}
	t.Error("the log was not emptied")
}
