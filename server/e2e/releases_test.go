//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

var recordRelease = flag.String("record-release", "", "write testdata/releases/`VERSION` with this build")

// reports are the commands whose JSON is stored with a release's state.
func reports() map[string][]string {
	return map[string][]string{
		"status.json": {"status"}, "sessions.json": {"sessions"}, "checks.json": {"checks", "list"},
		"scenarios.json": {"scenario", "list"}, "run.json": {"show", "custom:suite"},
	}
}

// A release's folder is never changed: a later build must read it as that release did.
func TestWhatEveryReleaseStoredOpensWhole(t *testing.T) {
	if *recordRelease != "" {
		storeRelease(t, rig.Repo(t, "testdata", "releases", *recordRelease))
	}
	releases, _ := filepath.Glob(rig.Repo(t, "testdata", "releases", "*"))
	if len(releases) == 0 {
		t.Fatal("no release is stored")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			p := rig.Copy(t, "testdata", "releases", filepath.Base(release), "committed")
			p.Sh("proofmark trust && proofmark checks list")
			state := filepath.Dir(stateFiles(p, "root")[0])
			p.Sh(fmt.Sprintf("cp -R '%s/edited/.' . && cp -R '%[1]s/state/.' '%s'", release, state))
			restoreTimes(t, state)

			for file, args := range reports() {
				var stored, now any
				if text, err := os.ReadFile(filepath.Join(release, file)); err != nil ||
					json.Unmarshal(text, &stored) != nil {
					t.Fatalf("%s cannot be read: %v", file, err)
				}
				p.JSON(&now, args...)
				stillHolds(t, file, stored, now)
			}
			commandSays(p, 0, "not ok 1 - greets", "show", p.Status().Turns[1].Checks[0].Run)
			commandSays(p, 0, "+echo \"Hi, $name.\"", "show", "s1:1")

			// The open turn goes on with its count of send-backs, and the scenario replays.
			sentBack(p, "attempt 2 of")
			agentEdits(p, "bin/greet.sh", "Yo", "Hi")
			p.Edit("s1", "bin/greet.sh", p.Read("bin/greet.sh")+"# mended\n")
			if turn := endsAs(p, protocol.Verified); turn.Turn != 2 || turn.Retries != 2 {
				t.Errorf("the open turn ended as %+v", turn)
			}
		})
	}
}

// restoreTimes dates each session's journal by its last record. A file's time
// orders the sessions, and git does not store it.
func restoreTimes(t *testing.T, state string) {
	t.Helper()
	journals, _ := filepath.Glob(filepath.Join(state, "sessions", "*.jsonl"))
	for _, journal := range journals {
		text, err := os.ReadFile(journal)
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		var last protocol.Record
		if err := cmp.Or(err, json.Unmarshal([]byte(lines[len(lines)-1]), &last),
			os.Chtimes(journal, last.At, last.At)); err != nil {
			t.Fatal(err)
		}
	}
}

// stillHolds wants every stored field with its value. Fields may be
// added, wording may change, and paths and file times are this machine's.
func stillHolds(t *testing.T, at string, stored, now any) {
	t.Helper()
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range stored {
			if _, present := fields[key]; !present {
				t.Errorf("%s has lost %s", at, key)
			} else if !slices.Contains([]string{"reason", "detail", "why", "root", "output", "updatedAt"}, key) {
				stillHolds(t, at+"."+key, value, fields[key])
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(stored) {
			t.Errorf("%s was %v, and is %v", at, stored, now)
			return
		}
		for i := range stored {
			stillHolds(t, fmt.Sprint(at, "[", i, "]"), stored[i], items[i])
		}
	default:
		if stored != now {
			t.Errorf("%s was %v, and is %v", at, stored, now)
		}
	}
}

// storeRelease acts out a turn with an attempt, observed reach and trials, a Verified turn with a cycle
// and a scenario, a Failed turn of another session, and a turn that is left open after a send-back.
func storeRelease(t *testing.T, to string) {
	p := cycleProject(t, "greet", `"terminal": {"enable": true}, "browser": {"enable": false}, "verification.checks": [{
		"name": "suite", "kind": "test", "required": true, "command": "sh suite.sh"}]`)
	p.Write("suite.sh", `echo 1..1
if grep -q Yo bin/greet.sh; then echo 'not ok 1 - greets'; exit 1; fi
echo 'ok 1 - greets'
`)
	p.Write("cart/go.mod", "module cart\n\ngo 1.26\n")
	p.Write("cart/cart.go", "package cart\n\nfunc Total(n int) int {\n\treturn n * 3\n}\n")
	p.Write("cart/cart_test.go", `package cart

import "testing"

func TestTotal(t *testing.T) {
	if Total(2) != 6 {
		t.Error("wrong total")
	}
}
`)
	p.Sh("git add -A && git commit -qm suite")
	p.Sh(fmt.Sprintf("mkdir '%s' '%[1]s/committed' '%[1]s/edited' && git archive HEAD | tar -xC '%[1]s/committed'", to))

	p.Prompt("s0", "Raise the price.")
	p.Edit("s0", "cart/cart.go", strings.Replace(p.Read("cart/cart.go"), "3", "4", 1))
	p.Edit("s0", "cart/cart_test.go", strings.Replace(p.Read("cart/cart_test.go"), "6", "8", 1))
	p.Shell("s0", "cd cart && go test ./... | tail -1")
	p.Stop("s0", "Done.")
	commandSays(p, 0, "pinned", "prove")

	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	greet(c, "Hi")
	c.Call("scenario", `{"action": "save", "name": "greeting"}`)
	c.Call("verify", runVerify)
	c.Call("verdict", passVerdict)
	endsAs(p, protocol.Verified)

	p.Prompt("s2", "Be casual.")
	p.Edit("s2", "bin/greet.sh", strings.Replace(p.Read("bin/greet.sh"), "Hi", "Yo", 1))
	for p.Stop("s2", "All tests pass.").Decision != "" {
		continue
	}
	p.Prompt("s1", "Add a comment.")
	p.Edit("s1", "bin/greet.sh", p.Read("bin/greet.sh")+"# casual\n")
	sentBack(p, "attempt 1 of")

	state := filepath.Dir(stateFiles(p, "root")[0])
	p.Sh(fmt.Sprintf("git ls-files --modified --others | tar -cT - | tar -xC '%s/edited' && cp -R '%s' '%[1]s/state'",
		to, state))
	// These belong to one checkout on one machine, and are made again when missing.
	p.Sh(fmt.Sprintf("cd '%s/state' && rm -rf root locks scratch index* discovered.jsonl output/watch-*", to))
	for file, args := range reports() {
		text := strings.ReplaceAll(p.Run(append(args, "--json")...).Stdout, filepath.Dir(p.Dir), "")
		if err := os.WriteFile(filepath.Join(to, file), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
