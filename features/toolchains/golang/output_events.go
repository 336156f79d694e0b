package golang

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"proofmark/features/toolchains/output"
)

// goEvent is a line of `go test -json`.
type goEvent struct {
	Action, Package, ImportPath, Test, Output string
}

func decodeGoEvent(line string) (event goEvent, ok bool) {
	if !strings.HasPrefix(line, `{"`) || !strings.Contains(line, `"Action":"`) {
		return event, false
	}
	return event, json.Unmarshal([]byte(line), &event) == nil && event.Package+event.ImportPath != ""
}

// goEvents reads `go test -json`. Only its actions count: what a test prints is hidden from the
// parsers of other formats.
type goEvents struct {
	packages map[string]*goPackage
}

func (e *goEvents) read(s *output.Stream, event goEvent) {
	text := strings.TrimRight(output.Plain(event.Output), " \t\n")
	if event.Action == "build-output" {
		s.Tail.Add(text)
		s.Read(text)
		return
	}
	if event.Package == "" {
		return
	}
	s.Open = nil
	if e.packages == nil || len(e.packages) >= maxGoPackages && e.packages[event.Package] == nil {
		e.finish(s)
	}
	g := e.packages[event.Package]
	if g == nil {
		g = &goPackage{}
		e.packages[event.Package] = g
	}
	switch event.Action {
	case "run", "cont":
		g.start(s, event.Test)
		g.current = event.Test
	case "output":
		g.finished = g.finished || text == "PASS"
		if goStart.Match(text) != nil || goResult.Match(text) != nil || text == "PASS" || text == "FAIL" {
			return
		}
		if event.Test == "" {
			s.Tail.Add(text)
		}
		if goEnd.Match(text) == nil {
			g.log(s, event.Test, text)
		}
	case "pass", "fail", "skip":
		if event.Test != "" {
			g.end(s, event.Test, event.Action)
			return
		}
		g.finished = g.finished || event.Action == "skip"
		g.close(s, event.Package, "FAIL\t"+event.Package, event.Action == "fail", true)
		delete(e.packages, event.Package)
	}
}

// finish ends the packages whose results never came, and says what was running.
func (e *goEvents) finish(s *output.Stream) {
	for _, name := range slices.Sorted(maps.Keys(e.packages)) {
		g := e.packages[name]
		if g.tests[g.current] != nil {
			s.Tail.Add("=== RUN   " + g.current)
			for _, line := range g.takeLog(s, g.current) {
				s.Tail.Add(line)
			}
		}
		g.close(s, name, "", true, true)
	}
	e.packages = map[string]*goPackage{}
}

func (e *goEvents) readLine(s *output.Stream, line string) (text string, ok bool) {
	event, ok := decodeGoEvent(line)
	if ok {
		e.read(s, event)
	}
	return event.Output, ok
}
