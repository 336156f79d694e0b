package hook

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"proofmark/protocol"
)

func TestEachEventsWorkIsCancelledAtItsLimit(t *testing.T) {
	for event, want := range map[string]time.Duration{
		"Stop": 29 * time.Minute, "UserPromptSubmit": 45 * time.Second, "SessionEnd": 2250 * time.Millisecond,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			serve(t, "claude", strings.NewReader(strings.Replace(stop, "Stop", event, 1)),
				func(ctx context.Context, _ protocol.Event) (protocol.Reply, error) {
					<-ctx.Done()
					return protocol.Reply{}, nil
				})
			if got := time.Since(start); got != want {
				t.Errorf("%s was given %v, want %v", event, got, want)
			}
		})
	}
}
