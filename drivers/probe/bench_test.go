//go:build bench

package probe_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/go-dap"
)

// BenchmarkAttachedThroughput compares three copies of one server, in
// interleaved rounds: alone, under a bare debugger, and under Proofmark. Both
// debuggers have a breakpoint that is never reached. A ratio of 1 is no cost.
func BenchmarkAttachedThroughput(b *testing.B) {
	for _, l := range []language{nodeLanguage(), pythonLanguage()} {
		b.Run(l.name, func(b *testing.B) {
			alone, bare, ours := newShop(b, l, l.name), newShop(b, l, l.name), connected(b, l)
			alone.start(append(l.plain, alone.main)...)
			ours.call("probe", ours.at("cart", "total", nil))
			bare.startListening()
			map[string]func(*shop){"node": bareInspector, "python": bareDebugpy}[l.name](bare)

			path := map[string]string{"node": "/work?n=22", "python": "/work?n=15"}[l.name]
			var toBare, toAlone []float64
			for round := range 31 {
				var took [3]float64
				for turn := range took {
					i := (round + turn) % len(took)
					start := time.Now()
					for range 60 {
						[]*shop{alone, bare, ours}[i].get(path)
					}
					took[i] = time.Since(start).Seconds()
				}
				toAlone, toBare = append(toAlone, took[0]/took[2]), append(toBare, took[1]/took[2])
			}
			b.ReportMetric(median(toBare), "x-bare-debugger")
			b.ReportMetric(median(toAlone), "x-no-debugger")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func bareInspector(s *shop) {
	answer, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/json/list", s.port))
	must(s.t, err)
	defer answer.Body.Close()
	var list []struct{ WebSocketDebuggerURL string }
	must(s.t, json.NewDecoder(answer.Body).Decode(&list))
	ctx := context.Background()
	//nolint:bodyclose // the socket owns the body
	socket, _, err := websocket.Dial(ctx, list[0].WebSocketDebuggerURL, nil)
	must(s.t, err)
	s.t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)
	for _, request := range []string{
		`{"id":1,"method":"Runtime.enable"}`, `{"id":2,"method":"Debugger.enable"}`,
		fmt.Sprintf(`{"id":3,"method":"Debugger.setBreakpointByUrl","params":{"urlRegex":"cart.js$","lineNumber":%d}}`,
			s.at("cart", "total", nil)["line"].(int)-1),
	} {
		must(s.t, socket.Write(ctx, websocket.MessageText, []byte(request)))
	}
	for {
		_, data, err := socket.Read(ctx)
		must(s.t, err)
		if strings.HasPrefix(string(data), `{"id":3,`) {
			has(s.t, string(data), "scriptId")
			break
		}
	}
	go func() { _, _ = io.Copy(io.Discard, websocket.NetConn(ctx, socket, websocket.MessageText)) }()
}

func bareDebugpy(s *shop) {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", s.port))
	must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	reader, seq := bufio.NewReader(conn), 0
	exchange := func(command string, arguments args, await string) string {
		seq++
		request, _ := json.Marshal(args{"seq": seq, "type": "request", "command": command, "arguments": arguments})
		must(s.t, dap.WriteBaseMessage(conn, request))
		for {
			data, err := dap.ReadBaseMessage(reader)
			must(s.t, err)
			if strings.Contains(string(data), `"`+await+`"`) {
				return string(data)
			}
		}
	}
	exchange("initialize", args{"adapterID": "debugpy"}, "initialize")
	exchange("attach", args{"justMyCode": true}, "initialized")
	line := args{"line": s.at("cart", "total", nil)["line"]}
	has(s.t, exchange("setBreakpoints", args{"source": args{"path": s.root + "/cart.py"}, "breakpoints": []args{line}},
		"setBreakpoints"), `"verified": true`)
	exchange("configurationDone", args{}, "attach")
	go func() { _, _ = io.Copy(io.Discard, reader) }()
}
