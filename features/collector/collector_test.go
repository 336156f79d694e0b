package collector

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"proofmark/features/journal"
	"proofmark/protocol"
)

// receiver keeps what it is sent, even when it then fails to acknowledge it.
type receiver struct {
	sync.Mutex
	// answer may be nil. It reports whether it has answered.
	answer func(w http.ResponseWriter, spans int) bool
	wire   []byte
	header http.Header
	spans  map[string]*tracepb.Span
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.Lock()
	defer r.Unlock()
	var in io.Reader = request.Body
	if request.Header.Get("Content-Encoding") == "gzip" {
		in, _ = gzip.NewReader(in)
	}
	body, _ := io.ReadAll(in)
	var data tracepb.TracesData
	if proto.Unmarshal(body, &data) != nil || request.URL.Path != "/v1/traces" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.wire, r.header = append(r.wire, body...), request.Header
	spans := data.ResourceSpans[0].ScopeSpans[0].Spans
	if r.answer != nil && r.answer(w, len(spans)) {
		return
	}
	for _, s := range spans {
		r.spans[fmt.Sprintf("%x/%x", s.TraceId, s.SpanId)] = s
	}
}

// tree lists each span as "parent > name".
func (r *receiver) tree() (lines []string) {
	for _, s := range r.spans {
		line := s.Name
		if len(s.ParentSpanId) > 0 {
			line = r.spans[fmt.Sprintf("%x/%x", s.TraceId, s.ParentSpanId)].GetName() + " > " + line
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

type stage struct {
	*testing.T
	*receiver
	Source
	store *journal.Store
	to    Destination
}

func newStage(t *testing.T, env ...string) stage {
	s := stage{
		T: t, receiver: &receiver{spans: map[string]*tracepb.Span{}},
		Source: Source{State: t.TempDir(), Project: "shop", Version: "1"},
	}
	server := httptest.NewServer(s.receiver)
	t.Cleanup(server.Close)
	var err error
	s.store = journal.Open(s.State)
	s.to, err = Resolve(env, Setting{server.URL, true})
	s.must(err)
	return s
}

func (s stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s stage) record(records ...protocol.Record) {
	s.must(s.store.Session("s").Append(s.Context(), records...))
}

func (s stage) export() int {
	s.Helper()
	sent, err := s.Export(s.Context(), s.to)
	s.must(err)
	return sent.Spans
}

func (s stage) expect(want ...string) {
	s.Helper()
	if diff := cmp.Diff(want, s.tree()); diff != "" {
		s.Error(diff)
	}
}

const secret = "PRIVATE"

func start(seq int64) protocol.Record {
	return protocol.Record{
		Kind: protocol.RecordTurnStart, Start: &protocol.TurnStart{
			Session: "s", Client: "claude", Seq: seq, Prompt: secret,
		},
	}
}

func call(kind protocol.RecordKind, name string) protocol.Record {
	return protocol.Record{
		Kind: kind, Call: &protocol.Call{
			ID: name, Name: name, Paths: []string{secret}, Checks: []protocol.Check{{Command: secret}},
		},
	}
}

func end(cycles ...protocol.CycleResult) protocol.Record {
	return protocol.Record{Kind: protocol.RecordTurnEnd,
		End: &protocol.TurnEnd{Own: []string{secret}, Receipt: protocol.Receipt{
			Badge: protocol.Failed, Prompt: secret, Reason: secret, Changed: []string{secret}, Notes: []string{secret},
			Cycles: cycles,
			Flags:  []protocol.Flag{{Kind: protocol.FlagFlaky, Detail: secret}},
		}}}
}

func (s stage) run(check, session string, seq int64) {
	s.must(s.store.AddRun(protocol.Run{
		ID: journal.NewRunID(), Seq: seq, Check: check, Session: session, Command: secret, Cwd: secret,
		ChangedDuring: []string{secret},
		Outcome: protocol.Outcome{
			Excerpt: secret, Problem: secret, Doubt: secret,
			Failures: []protocol.Failure{{Test: secret, Message: secret}},
		},
	}))
}

func TestEveryKindOfRecordLeavesAndNoneOfItsText(t *testing.T) {
	s := newStage(t, "OTEL_EXPORTER_OTLP_COMPRESSION=gzip", "OTEL_EXPORTER_OTLP_HEADERS=x-key=a%20b")
	evidence := protocol.Record{Kind: protocol.RecordEvidence, Evidence: &protocol.Evidence{
		Tool: "bdt_click", Args: []byte(`"` + secret + `"`), Summary: secret, Screenshot: secret,
		Errors: []protocol.ObservedError{{Text: secret}},
	}}
	s.record(protocol.Record{Kind: protocol.RecordSessionStart}, start(10),
		call(protocol.RecordCallStart, "Edit"), call(protocol.RecordCallEnd, "Edit"),
		call(protocol.RecordCallEnd, "Bad\xff"), evidence,
		protocol.Record{
			Kind: protocol.RecordVerdict, Verdict: &protocol.Verdict{
				Reason: secret, Issues: []string{secret}, Checks: []string{secret},
			},
		},
		protocol.Record{Kind: protocol.RecordSendBack, Gaps: []protocol.Gap{{Detail: secret}}},
		protocol.Record{Kind: protocol.RecordMessage, Text: secret},
		end(protocol.CycleResult{Name: "browser", Reason: secret}), protocol.Record{Kind: protocol.RecordSessionEnd})
	s.must(s.store.Sessionless().Append(t.Context(), evidence))
	s.run("go:test", "s", 11)
	s.run("go:vet", "", 12)
	s.export()
	s.expect("evidence bdt_click", "run go:vet", "session", "turn", "turn > cycle browser", "turn > evidence bdt_click",
		"turn > execute_tool Bad\ufffd", "turn > execute_tool Edit", "turn > run go:test", "turn > send_back",
		"turn > verdict")
	if bytes.Contains(s.wire, []byte(secret)) || s.header.Get("X-Key") != "a b" ||
		s.header.Get("Content-Encoding") != "gzip" {
		t.Errorf("sent %v %q", s.header, s.wire)
	}
	if s.export() != 0 || s.HasUnsent() {
		t.Error("acknowledged spans are still owed")
	}
}

func TestATurnLeavesWhenItEndsResumesOrIsAbandoned(t *testing.T) {
	s := newStage(t)
	s.record(start(1), call(protocol.RecordCallEnd, "A"))
	if s.export() != 0 || !s.HasUnsent() {
		t.Fatal("an open turn was sent, or is not owed")
	}
	s.record(end(), protocol.Record{Kind: protocol.RecordResume}, call(protocol.RecordCallEnd, "B"), end(), start(2))
	s.export()
	s.expect("turn", "turn > execute_tool A", "turn > execute_tool B", "turn > turn")

	feeds, _ := s.store.SessionFeeds()
	path := filepath.Join(s.State, feeds[0].Name)
	text, _ := os.ReadFile(path)
	s.must(os.WriteFile(path, append(text, `{"torn`...), 0o600))
	s.must(os.Chtimes(path, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	if s.export() != 1 || s.HasUnsent() {
		t.Error("the abandoned turn is still owed")
	}
	s.record(end())
	s.export()
	s.expect("turn", "turn", "turn > execute_tool A", "turn > execute_tool B", "turn > turn", "turn > turn")
}

// However exports and outages fall between the records, the collector ends up
// with the very spans that one export at the end gives.
func TestOutagesChangeNothingThatArrives(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newStage(t)
		s.record(start(1))
		for i, step := range rapid.SliceOfN(rapid.IntRange(0, 9), 0, 20).Draw(r, "steps") {
			records := []protocol.Record{start(int64(i + 2)), call(protocol.RecordCallStart, "A"),
				call(protocol.RecordCallEnd, "A"), end(),
				{Kind: protocol.RecordResume}, {Kind: protocol.RecordSessionEnd}, {Kind: protocol.RecordSessionStart}}
			switch {
			case step < len(records):
				s.record(records[step])
			case step == 7:
				s.run("go:test", "s", int64(i+2))
			default:
				s.answer = func(w http.ResponseWriter, _ int) bool {
					if step == 9 {
						w.WriteHeader(http.StatusInternalServerError)
					}
					return step == 9
				}
				_, _ = s.Export(t.Context(), s.to)
			}
		}
		s.answer = nil
		s.export()
		piecemeal := maps.Clone(s.spans)
		clear(s.spans)
		s.must(os.Remove(s.progressFile()))
		if n := s.export(); n != len(s.spans) ||
			!maps.EqualFunc(piecemeal, s.spans, func(a, b *tracepb.Span) bool { return proto.Equal(a, b) }) {
			r.Fatalf("%d spans piecemeal; %d at once, with %d ids", len(piecemeal), n, len(s.spans))
		}
	})
}

func TestOnlyAnAcknowledgementMovesTheCursor(t *testing.T) {
	for want, answer := range map[string]func(http.ResponseWriter){
		"401 Unauthorized; check OTEL_EXPORTER_OTLP_HEADERS": func(w http.ResponseWriter) { w.WriteHeader(401) },
		"503 Service": func(w http.ResponseWriter) { w.WriteHeader(503) },
		"429 Too Many": func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(429)
		},
		"413 Request": func(w http.ResponseWriter) { w.WriteHeader(413) },
		"307 Temporary Redirect; that is": func(w http.ResponseWriter) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(307)
		},
		"200 OK; that is no OTLP": func(w http.ResponseWriter) { fmt.Fprint(w, "<html>Sign in</html>") },
	} {
		s := newStage(t)
		s.record(start(1), end())
		s.answer = func(w http.ResponseWriter, _ int) bool { answer(w); return true }
		if _, err := s.Export(t.Context(), s.to); err == nil || !strings.Contains(s.Problem(), want) || !s.HasUnsent() {
			t.Errorf("want %q, got %v", want, err)
		}
		if s.answer = nil; s.export() != 1 || s.Problem() != "" {
			t.Errorf("after %q the turn did not arrive", want)
		}
	}
}

func TestABacklogIsSplitAndResumesWhereItStopped(t *testing.T) {
	s := newStage(t)
	for i := range batchSpans + 88 {
		s.run("go:test", "", int64(i))
	}
	s.answer = func(w http.ResponseWriter, spans int) bool {
		if spans > 200 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		} else if spans == 88 {
			w.WriteHeader(http.StatusForbidden)
		}
		return spans > 200 || spans == 88
	}
	if sent, err := s.Export(t.Context(), s.to); err == nil || sent.Spans != batchSpans {
		t.Fatal(sent, err)
	}
	s.answer = func(w http.ResponseWriter, _ int) bool { _, _ = w.Write([]byte{0x0a, 2, 0x08, 3}); return false }
	if sent, err := s.Export(t.Context(), s.to); err != nil || sent.Spans != 88 || sent.Rejected != 3 ||
		len(s.spans) != batchSpans+88 {
		t.Error(sent, err, len(s.spans))
	}
}

func TestAPrivateAuthorityIsTrustedOnlyWhenNamed(t *testing.T) {
	s := newStage(t)
	server := httptest.NewTLSServer(s.receiver)
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	s.must(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		0o600))
	s.run("go:test", "", 1)
	s.to, _ = Resolve(nil, Setting{Endpoint: server.URL + "?key=" + secret})
	if _, err := s.Export(t.Context(), s.to); err == nil || strings.Contains(err.Error(), secret) {
		t.Error(err)
	}
	s.to, _ = Resolve([]string{"OTEL_EXPORTER_OTLP_CERTIFICATE=" + authority}, Setting{Endpoint: server.URL})
	s.export()
	s.expect("run go:test")
}

func TestTheEnvironmentAndTheSettingMakeADestination(t *testing.T) {
	const x = "OTEL_EXPORTER_OTLP_"
	user, project := Setting{"http://user.test", true}, Setting{Endpoint: "http://project.test/v1/traces"}
	for _, c := range []struct {
		env     string
		setting Setting
		want    string
	}{
		{x + "HEADERS=k=v", Setting{}, "off"},
		{x + "HEADERS=k=v", user, "http://user.test/v1/traces map[k:v] "},
		{x + "HEADERS=k=v " + x + "CLIENT_KEY=key", project, "http://project.test/v1/traces map[]  10s"},
		{x + "ENDPOINT=https://env.test/base/ " + x + "HEADERS=k=v " + x + "TRACES_HEADERS=t=a=", project,
			"https://env.test/base/v1/traces map[t:a=]"},
		{x + "ENDPOINT=http://a.test " + x + "TRACES_ENDPOINT=http://b.test/in " + x + "TIMEOUT=250", user,
			"http://b.test/in map[]  250ms"},
		{x + "HEADERS=k=v " + x + "PROTOCOL=grpc PROOFMARK_" + x + "ENDPOINT=http://own.test", user,
			"http://own.test/v1/traces map[] "},
		{"OTEL_SERVICE_NAME=n OTEL_RESOURCE_ATTRIBUTES=service.name=m,team=a%2Cb", user,
			"map[service.name:n team:a,b]"},
		{"OTEL_SDK_DISABLED=TRUE", user, "off"},
		{"OTEL_TRACES_EXPORTER=none", user, "off"},
		{x + "PROTOCOL=grpc", user, x + `PROTOCOL: Proofmark exports over HTTP, not "grpc"`},
		{x + "ENDPOINT=localhost:4318", user, x + "ENDPOINT: expected a URL"},
		{x + "TIMEOUT=5s", user, "expected a number of milliseconds"},
		{x + "COMPRESSION=zstd", user, "expected gzip or none"},
		{x + "HEADERS=a=b," + secret, user, "entry 2 is not key=value"},
	} {
		d, err := Resolve(strings.Fields(c.env), c.setting)
		got := "off"
		if err != nil {
			got = err.Error()
		} else if d.On() {
			got = fmt.Sprintln(d, d.headers, d.clientKey, d.timeout, d.resource)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, secret) {
			t.Errorf("%s: got %q, want %q", c.env, got, c.want)
		}
	}
}
