package cycles

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"proofmark/drivers"
	"proofmark/protocol"
)

func TestACallKeepsItsFirstHundredErrors(t *testing.T) {
	p, _ := platform("a", func(string, json.RawMessage) (result drivers.Result, err error) {
		for i := range 101 {
			result.Errors = append(result.Errors, protocol.ObservedError{Text: fmt.Sprint("error ", i)})
		}
		return result, nil
	})
	if kept := call(t, new(DriverPool), p, Setup{}, "{}").Evidence.Errors; len(kept) != 100 ||
		kept[99].Text != "error 99" {
		t.Errorf("kept %v", kept)
	}
}

func TestACallWithHugeArgumentsCountsButCannotBeSaved(t *testing.T) {
	p, _ := platform("a", func(string, json.RawMessage) (drivers.Result, error) { return drivers.Result{}, nil })
	evidence := call(t, new(DriverPool), p, Setup{}, `{"text":"`+strings.Repeat("x", 64<<10)+`"}`).Evidence
	_, _, err := Compose(Draft{Name: "big", Calls: []protocol.Evidence{evidence}}, []drivers.Platform{p})
	if !evidence.OK || err == nil || !strings.Contains(err.Error(), "over 64 KiB") {
		t.Errorf("ok is %v: %v", evidence.OK, err)
	}
}

// hung is a driver that answers no call until it is cancelled.
type hung struct{}

func (hung) Call(ctx context.Context, _ string, _ json.RawMessage) (drivers.Result, error) {
	<-ctx.Done()
	return drivers.Result{}, ctx.Err()
}

func (hung) Close() error { return nil }

func TestAReplayTimesOutAfterTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := platform("a", nil)
		p.Open = func(drivers.Host) drivers.Driver { return hung{} }
		r, start := Replayer{Platforms: []drivers.Platform{p}, Log: io.Discard}, time.Now()
		r.Settings.Platforms = map[string]protocol.PlatformSettings{"a": {Enable: true}}
		outcome, _ := r.Replay(t.Context(),
			protocol.Scenario{Steps: []protocol.Step{{Tool: "a_do", Args: json.RawMessage("{}")}}})
		if outcome.Status != protocol.RunTimedOut || time.Since(start) != 10*time.Minute {
			t.Errorf("after %v: %+v", time.Since(start), outcome)
		}
	})
}
