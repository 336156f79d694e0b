package cycles

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"proofmark/drivers"
	"proofmark/features/apps"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// scripted is a driver whose calls a test answers.
type scripted struct {
	answer func(tool string, args json.RawMessage) (drivers.Result, error)
	closed *atomic.Int32
}

func (s scripted) Call(_ context.Context, tool string, args json.RawMessage) (drivers.Result, error) {
	return s.answer(tool, args)
}

func (s scripted) Close() error {
	s.closed.Add(1)
	return nil
}

// platform has the tools NAME_do and NAME_run, of which the second runs code.
func platform(
	name string, answer func(string, json.RawMessage) (drivers.Result, error),
) (p drivers.Platform, closed *atomic.Int32) {
	closed = new(atomic.Int32)
	schema := []byte(`{"type":"object","properties":{"url":{"type":"string"},"text":{"type":"string"}},` +
		`"additionalProperties":false}`)
	return drivers.Platform{
		Name: name, Prefix: name + "_",
		Tools: func() []drivers.Tool {
			return []drivers.Tool{
				{Name: name + "_do", Schema: schema}, {Name: name + "_run", Schema: schema, RunsCode: true},
			}
		},
		Available: func(map[string]string) error { return nil },
		Open:      func(drivers.Host) drivers.Driver { return scripted{answer, closed} },
	}, closed
}

func call(t *testing.T, pool *DriverPool, p drivers.Platform, setup Setup, args string) CallResult {
	lease, err := pool.Acquire(t.Context(), p)
	if err != nil {
		t.Error(err)
		return CallResult{}
	}
	defer lease.Release()
	return lease.Call(t.Context(), setup, p.Tools()[0], json.RawMessage(args))
}

func TestADriverGetsOneCallAtATimeAndPlatformsWorkTogether(t *testing.T) {
	var pool DriverPool
	var inside atomic.Int32
	entered, other := make(chan struct{}, 8), make(chan struct{})
	slow, _ := platform("a", func(string, json.RawMessage) (drivers.Result, error) {
		if inside.Add(1) > 1 {
			t.Error("two calls at once")
		}
		defer inside.Add(-1)
		entered <- struct{}{}
		<-other
		return drivers.Result{}, nil
	})
	quick, _ := platform("b", func(string, json.RawMessage) (drivers.Result, error) {
		close(other)
		return drivers.Result{}, nil
	})
	var calls sync.WaitGroup
	for range cap(entered) {
		calls.Go(func() { call(t, &pool, slow, Setup{}, "{}") })
	}
	<-entered
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := pool.Acquire(cancelled, slow); !errors.Is(err, context.Canceled) {
		t.Errorf("a second call got the driver: %v", err)
	}
	call(t, &pool, quick, Setup{}, "{}")
	calls.Wait()
}

func TestAPanicCostsOneCall(t *testing.T) {
	var pool DriverPool
	p, closed := platform("a", func(_ string, args json.RawMessage) (drivers.Result, error) {
		if string(args) != "{}" {
			panic("index out of range")
		}
		return drivers.Result{Shows: []string{"it"}}, nil
	})
	if made := call(t, &pool, p, Setup{}, `{"text":"hunter22"}`); made.Err == nil || made.Evidence.OK ||
		made.Evidence.Args != nil || closed.Load() != 1 {
		t.Errorf("%+v, closed %d times", made, closed.Load())
	}
	if made := call(t, &pool, p, Setup{}, "{}"); !made.Evidence.OK {
		t.Errorf("the next call: %v", made.Err)
	}
	if err := pool.Close(); err != nil || closed.Load() != 2 {
		t.Errorf("%v, closed %d times", err, closed.Load())
	}
	if _, err := pool.Acquire(t.Context(), p); err == nil {
		t.Error("a closed pool took a call")
	}
}

func TestAFailedCallShowsNothingAndKeepsItsErrorsWithoutSecrets(t *testing.T) {
	var pool DriverPool
	long := "500 for hunter22 " + strings.Repeat("and more ", 50)
	p, _ := platform("a", func(string, json.RawMessage) (drivers.Result, error) {
		return drivers.Result{
			Shows: []string{"it"}, Expectation: true, Secrets: map[string]string{"password": "hunter22"},
			Errors: []protocol.ObservedError{{Text: long, Keys: []string{"hunter22!"}}},
		}, errors.New("hunter22 was refused")
	})
	evidence := call(t, &pool, p, Setup{}, `{"text":"hunter22"}`).Evidence
	stored, _ := json.Marshal(evidence)
	if evidence.OK || evidence.Shows != nil || evidence.Expectation || strings.Contains(string(stored), "hunter22") {
		t.Errorf("%s", stored)
	}
	if seen := evidence.Errors[0]; !judge.MentionsError("I saw "+Quote(seen), seen) {
		t.Errorf("%q does not name the error", Quote(seen))
	}
}

func TestACallIsDatedFromItsProgramOrApp(t *testing.T) {
	var pool DriverPool
	p, _ := platform("a", func(_ string, args json.RawMessage) (drivers.Result, error) {
		var given struct{ Text string }
		err := json.Unmarshal(args, &given)
		return drivers.Result{Subject: given.Text}, err
	})
	setup := Setup{
		Settings: protocol.Settings{Apps: []protocol.App{{Name: "web", Ready: "http://localhost:3000"}}},
		Ensure: func(context.Context, protocol.App) (apps.Running, error) {
			return apps.Running{Fingerprint: "app"}, nil
		},
	}
	dates := StartSnapshots{}
	for _, step := range [][3]string{
		{`{}`, "1", "1"},
		{`{"text":"program"}`, "2", "2"},
		{`{"text":"program"}`, "3", "2"},
		{`{"url":"http://localhost:3000/","text":"page"}`, "4", "app"},
		{`{"text":"the page behind a link"}`, "5", "app"},
		{`{"url":"http://localhost:4000/"}`, "6", "6"},
		{`{"text":"page"}`, "7", "app"},
	} {
		if got := dates.Of(call(t, &pool, p, setup, step[0]), step[1]); got != step[2] {
			t.Errorf("%s on %s is dated %s, want %s", step[0], step[1], got, step[2])
		}
	}
}
