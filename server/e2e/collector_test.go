//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proofmark/drivers/process"
	"proofmark/server/e2e/model"
)

func TestE2EARealCollectorGetsWhatAnOutageHeldBack(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	p := tapShop(t, "auto")
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+address, "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
		"OTEL_RESOURCE_ATTRIBUTES=team=checkout")
	p.Sh("proofmark trust")
	p.Prompt("s", "raise the price")
	p.Edit("s", "lib.sh", "price=2\n")
	p.Stop("s", "")
	awaitUpkeep(t, p, "export.json")
	mustHold(t, p.Run("doctor").Stdout, "connection refused")

	traces, config := filepath.Join(p.Home, "traces.json"), filepath.Join(p.Home, "otelcol.yaml")
	p.Write("../home/otelcol.yaml", fmt.Sprintf(`
receivers: {otlp: {protocols: {http: {endpoint: %q}}}}
exporters: {file: {path: %q}}
service:
  telemetry: {metrics: {level: none}, logs: {level: warn}}
  pipelines: {traces: {receivers: [otlp], exporters: [file]}}
`, address, traces))
	cmd := exec.Command("otelcol", "--config", config)
	cmd.Env, cmd.Stderr = p.Env, t.Output()
	collector, err := process.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer collector.End()
	waitUntil(t, "the collector acknowledges", func() bool { return p.Run("upkeep").ExitCode == 0 })
	mustHold(t, p.Run("upkeep").Stdout, "Sent 0 spans")
	// As after a crash between the acknowledgement and its record.
	mustHold(t, p.Sh("rm "+stateFiles(p, "export.json")[0]+" && proofmark upkeep"), "Sent 3 spans")

	var requests []string
	waitUntil(t, "the collector writes both", func() bool {
		text, _ := os.ReadFile(traces)
		requests = strings.Split(string(text), "\n")
		return len(requests) == 3
	})
	mustHold(t, requests[0], `"name":"turn"`, `"name":"execute_tool Write"`, `"name":"run custom:suite"`,
		`{"key":"proofmark.badge","value":{"stringValue":"verified"}}`,
		`{"key":"team","value":{"stringValue":"checkout"}}`)
	trace := regexp.MustCompile(`"traceId":"\w{32}"`).FindString(requests[0])
	if requests[0] != requests[1] || strings.Count(requests[0], trace) != 3 {
		t.Errorf("want one trace of three spans, twice:\n%s\n%s", requests[0], requests[1])
	}
}

func TestE2ERealAgentsPassOnTheCollectorsVariables(t *testing.T) {
	t.Parallel()
	onEachAgent(t, nil, func(t *testing.T, client string, m *model.Machine) {
		c := newTap(t)
		m.Env = append(m.Env, "PROOFMARK_OTEL_EXPORTER_OTLP_ENDPOINT="+c.url)
		m.Prompt("hello", model.Say("Hello."))
		waitUntil(t, "the turn arrives", func() bool { return strings.Contains(c.wire(), "proofmark.badge") })
		mustHold(t, c.wire(), client)
		m.Run("proofmark", "upkeep") // waits for any that is still at work
	})
}
