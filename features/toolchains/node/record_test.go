package node

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

const mochaJournal = `{"kind":"runner","file":"mocha"}
{"kind":"load","file":"cart.js"}
{"kind":"begin"}
{"kind":"test","file":"cart.test.js","name":"adds","status":"passed"}
{"kind":"end"}
`

func recordFrom(script string, journals ...string) toolchains.Record {
	check := protocol.Check{Kind: protocol.KindTest, Cwd: ".", Command: "npm test", Script: script}
	x := toolchains.Execution{Subject: coverage.Subject{
		Root: "/shop", Check: check, Files: fstest.MapFS{}, Languages: toolchains.Set{Toolchain()}.Languages(),
	}}
	var processes []process
	for _, journal := range journals {
		processes = append(processes, readProcess(strings.NewReader(journal)))
	}
	records := []toolchains.Record{recordOf(&x, processes, time.Now())}
	toolchains.Set{Toolchain()}.RequireRecords(&x, protocol.Outcome{Status: protocol.RunPassed}, records)
	return records[0]
}

func TestARecordThatIsNotWholeProvesNothing(t *testing.T) {
	if whole := recordFrom("mocha", mochaJournal); whole.Missing != "" || !slices.Contains(whole.Loaded, "cart.js") {
		t.Fatalf("the whole journal gives %+v", whole)
	}
	for cut := range len(mochaJournal) - 1 {
		record := recordFrom("mocha", mochaJournal[:cut])
		if record.Missing == "" && len(record.Loaded)+len(record.Tested) > 0 {
			t.Fatalf("%q gives %+v", mochaJournal[:cut], record)
		}
	}
	if record := recordFrom("mocha"); !strings.Contains(record.Missing, "mocha left no record") {
		t.Errorf("no journal gives %+v", record)
	}
}

func TestAProgramThatOnlyReadsIsNoRunner(t *testing.T) {
	record := recordFrom("./check.sh", `{"kind":"open","file":"cart.js"}`)
	if len(record.Runners)+len(record.Opened) > 0 || record.Missing != "" {
		t.Errorf("got %+v", record)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(mochaJournal)
	f.Add(`<testsuites><testsuite name="a.ts"><testcase name="a"><skipped/></testcase></testsuite></testsuites>`)
	f.Fuzz(func(t *testing.T, text string) {
		p := readProcess(strings.NewReader(text))
		if p.damaged && len(p.files)+len(p.results) > 0 {
			t.Errorf("a damaged journal gives %+v", p)
		}
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "junit"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		readDeno(dir, []string{filepath.Join(dir, "junit")})
	})
}

func TestARunnerThatDrivesABrowserDeclares(t *testing.T) {
	record := recordFrom("playwright test", `{"kind":"runner","file":"browser"}`)
	if !record.Declares || len(record.Runners) == 0 {
		t.Errorf("got %+v", record)
	}
}
