package collector

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyAnOutageIsTriedThreeTimes(t *testing.T) {
	for status, want := range map[int]int{429: 3, 502: 3, 503: 3, 504: 3, 400: 1, 500: 1} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			s, tries := newStage(t), 0
			s.run("go:test", "", 1)
			s.answer = func(w http.ResponseWriter, _ int) bool { tries++; w.WriteHeader(status); return true }
			_, err := s.Export(t.Context(), s.to)
			s.Lock()
			defer s.Unlock()
			if err == nil || tries != want {
				t.Errorf("%d tries: %v", tries, err)
			}
		})
	}
}

func TestLongTextIsCut(t *testing.T) {
	s := newStage(t)
	s.run(strings.Repeat("x", 300), "", 1)
	s.export()
	if !bytes.Contains(s.wire, bytes.Repeat([]byte("x"), 256)) ||
		bytes.Contains(s.wire, bytes.Repeat([]byte("x"), 257)) {
		t.Errorf("sent %q", s.wire)
	}
}

func TestANewEndpointGetsNoHistory(t *testing.T) {
	s, next := newStage(t), newStage(t)
	s.run("go:test", "", 1)
	s.export()
	s.run("go:vet", "", 2)
	next.Source = s.Source
	next.export()
	next.expect("run go:vet")
}
