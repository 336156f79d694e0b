//go:build e2e

package probe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/drivers/probe"
	"proofmark/protocol"
)

func both(t *testing.T, test func(*testing.T, language)) {
	t.Parallel()
	each(t, test)
}

func each(t *testing.T, test func(*testing.T, language)) {
	for _, l := range []language{nodeLanguage(), pythonLanguage()} {
		t.Run(l.name, func(t *testing.T) { test(t, l) })
	}
}

func TestE2ELineProbes(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		total := s.at("cart", "total", args{"watch": []string{"sum + 1", "nowhere"}})
		shows(t, s.call("probe", total))

		quiet := s.call("hits", after("/work", ""))
		shows(t, quiet)
		has(t, quiet.Text, "has not been reached")
		s.refused("hits", args{"expect": "sum", "waitMs": 0}, `expected "sum"`)

		hit := s.call("hits", after("/total?n=3", "sum = 21"))
		shows(t, hit, probe.ShowsHit)
		has(t, hit.Text, place(total)+" hit 1", "quantity = 3", "watch sum + 1 = 22", "watch nowhere = <error",
			"at total ("+place(total), s.main, "password = [masked]")
		lacks(t, hit.Text, "hunter2", "key-0123456789")
		if diff := cmp.Diff([]protocol.FileCoverage{
			{Path: total["file"].(string), Hit: []int{total["line"].(int)}, Partial: true},
		}, hit.Ran); diff != "" || !hit.Expectation {
			t.Errorf("expectation %v, lines: %s", hit.Expectation, diff)
		}
		shows(t, s.call("hits", args{"waitMs": 0})) // a hit is evidence once
		s.refused("hits", args{"request": args{"url": "/total?n=4"}, "expect": "sum = 21", "waitMs": 0}, "sum = 28")

		s.call("probe",
			s.at("cart", "total", args{"condition": "quantity > 5", "log": "sold {quantity} for {sum}, {password}"}))
		has(t, s.call("hits", after("/total?n=1", "")).Text, "condition was false")
		lacks(t, s.call("hits", after("/total?n=6", "sold 6 for 42, [masked]")).Text, "price =")

		s.call("probe", s.at("cart", "total", args{"condition": "nowhere > 5"}))
		has(t, s.call("hits", after("/total?n=1", "")).Text, "condition failed", "nowhere")

		has(t, s.call("probe", s.at("late", "late", nil)).Text, "not bound yet")
		s.call("hits", after("/late", "name = 'Ada'"))

		has(t, s.call("probe", args{"remove": true}).Text, "Removed 2 probes")
		shows(t, s.call("hits", after("/late", "")))

		s.refused("probe", s.at("cart", "empty", nil), "no code that runs", "nearest")
		s.refused("probe", s.at("cart", "total", args{"line": 999}), "has only")
		s.refused("probe", s.at("cart", "total", args{"condition": "1 +"}), "is not a", "expression")
		s.refused("probe", args{"file": "gone" + l.ext, "line": 1}, "there is no file")

		// Nothing that a debugger could hold is held.
		has(t, s.get("/halt"), "went on")
		has(t, s.get("/child"), "child ran")
	})
}

func TestE2EExceptionProbes(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		s.call("probe", args{
			"exception": true, "file": "cart" + l.ext, "condition": "reason == 'no stock'", "watch": []string{"error"},
		})
		hit := s.call("hits", after("/refuse", "threw"))
		has(t, hit.Text, "1 hit", place(s.at("cart", "throw", nil)), "Error: refused: no stock", "reason = 'no stock'",
			"watch error = ")
		has(t, fmt.Sprint(hit.Errors), "GET /refuse -> 500", "refused: no stock")

		s.call("probe", args{"exception": true, "file": "cart" + l.ext, "condition": "reason == 'other'"})
		shows(t, s.call("hits", after("/refuse", "")))
		s.call("probe", args{"exception": true, "maxHits": 1})
		has(t, s.call("hits", after("/refuse", "threw")).Text, "disarmed itself after 1 hit")
	})
}

func TestE2EHotProbeDisarms(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		s.call("probe", s.at("cart", "hot", nil))
		hits := s.call("hits", after("/hot?n=200000", "hit 20"))
		has(t, hits.Text, "20 hits,", "disarmed itself after 20 hits", "19999900000")

		s.call("probe", s.at("cart", "hot", args{"condition": "i < 0"}))
		has(t, s.call("hits", after("/hot?n=20000", "")).Text, "reached 10000 times without a match")
	})
}

func TestE2ELogsAndTraffic(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		// What it printed before the connection is no evidence.
		shows(t, s.call("logs", after("/work", "")))
		shows(t, s.call("http", after("/work", "")))

		a := after(s.url+"/total?n=2", "total is 14")
		a["request"].(args)["headers"] = args{"Authorization": "Bearer mine-0123456789"}
		logs := s.call("logs", a)
		shows(t, logs, probe.ShowsLogs)
		has(t, logs.Text, "quantity")
		lacks(t, logs.Text, "token-0123456789")
		has(t, string(logs.Replay), `"url":"/total?n=2"`)
		has(t, logs.Secrets["authorization"], "mine-0123456789")

		unanswered := s.call("http", after("/unanswered", ""))
		shows(t, unanswered)
		has(t, unanswered.Text, "/hangup failed")

		want := map[string][]string{
			"node": {
				"by=fetch -> 200 (fetch", "by=http -> 503 (http,", "/two -> 200 (http2",
				"/shop.Stock/Get -> 200, gRPC status 0", "/shop.Stock/Lose -> 200, gRPC status 13",
			},
			"python": {
				"by=urllib -> 200 (http.client", "by=requests -> 503 (urllib3", "by=httpx -> 200 (httpx",
				"by=httpx-async -> 200 (httpx", "by=aiohttp -> 200 (aiohttp",
			},
		}[l.name]
		traffic := s.call("http", after("/out", want[len(want)-1]))
		shows(t, traffic, probe.ShowsTraffic)
		has(t, traffic.Text, append(want, "5 outbound requests")...)
		has(t, strings.ToLower(traffic.Text), "authorization: [masked]", "cookie: [masked]")
		lacks(t, traffic.Text, "0123456789")
		has(t, fmt.Sprint(traffic.Errors), "-> 503")
	})
}

func TestE2ECrashIsSeenAndTheNextConnectionWorks(t *testing.T) {
	both(t, func(t *testing.T, l language) {
		s := connected(t, l)
		s.call("probe", s.at("cart", "total", nil))
		s.get("/total?n=1")
		s.get("/crash")
		eventually(t, "the exit", func() bool {
			select {
			case <-s.tree.Done():
				return true
			default:
				return false
			}
		})
		last := s.call("hits", nil)
		has(t, last.Text, "sum = 7", "has exited")
		has(t, fmt.Sprint(last.Errors), "TypeError", "missing")
		s.refused("hits", nil, "has exited", "connect")

		s.startListening()
		shows(t, s.call("connect", args{"port": s.port}), probe.ShowsConnection)
	})
}

func TestE2EThreadsOfADeadlock(t *testing.T) {
	t.Parallel()
	l := pythonLanguage()
	s := newShop(t, l, l.name)
	s.start(append(l.plain, s.main)...)
	s.get("/deadlock")
	s.call("connect", args{"name": s.main})
	stuck := "at transfer (" + place(s.at(s.main, "deadlock", nil))
	var dump string
	eventually(t, "both threads at the second lock", func() bool {
		dump = s.call("threads", nil).Text
		return strings.Count(dump, stuck) == 2
	})
	has(t, dump, "\nfirst", "\nsecond", "\nMainThread", "account = 'savings'", "account = 'current'")
	lacks(t, dump, "pydevd", "\nproofmark")
}
