//go:build e2e && unix

package e2e

import (
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// till is the Go sample, with a server that this command starts.
func till(t *testing.T, command string) *rig.Project {
	setting, _ := appSetting(t, command)
	return cycleProject(t, "till", `"browser.enable": false,
		"backend": {"enable": true, "verifyPatterns": ["*.go", "money/**"]},
		"terminal": {"enable": true, "verifyPatterns": ["cmd/**"]}, `+setting)
}

const healthy = `{"url": "/health", "expect": {"status": 200}}`

func TestE2EAHealthCheckDoesNotProveAGoHandler(t *testing.T) {
	t.Parallel()
	const byFile = "go run -trimpath -tags demo main.go"
	for name, tc := range map[string]struct{ command, file, old, with, idle, url string }{
		"in another package": {
			"go run .", "money/money.go", "return 0", "return 1", "money/money.go:5", "/refund",
		},
		"on one line":                    {byFile, "main.go", `"open"`, `"shut"`, "main.go:14", "/hours"},
		"built before in another folder": {byFile, "main.go", `"open"`, `"shut"`, "main.go:14", "/hours"},
		"named at the start": {"cd . && exec go run . -n 3", "main.go", "\t// More routes.\n",
			`	http.HandleFunc("/tax", tax)
	http.HandleFunc("/tip", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "tip")
	})
`, "main.go:19-20", "/tip"},
	} {
		t.Run(name, func(t *testing.T) {
			p := till(t, tc.command)
			c := p.MCP()
			p.Prompt("s1", "Change the till.")
			agentEdits(p, tc.file, tc.old, tc.with)
			c.Call("bedt_http", healthy)
			c.Refused("verdict", passVerdict, "no call ran "+tc.idle)
			c.Call("bedt_http", `{"url": "`+tc.url+`"}`)
			c.Call("verdict", passVerdict, "✓ Verified")
			p.Sh(`test "$(git status --porcelain --ignored -- ':!.proofmark')" = " M ` + tc.file + `"`)
		})
	}
}

func TestE2EAGoServerDoesNotProveAPackageThatItDoesNotImport(t *testing.T) {
	t.Parallel()
	p := till(t, "go run .")
	c := p.MCP()
	p.Prompt("s1", "Add tips.")
	p.Edit("s1", "money/tips/tips.go", "package tips\n\nfunc Tip() int {\n\treturn 1\n}\n")
	c.Call("bedt_http", healthy)
	c.Refused("verdict", passVerdict, "money/tips/tips.go")
}

func TestE2EAGoServersStartProvesAChangeToItAlone(t *testing.T) {
	t.Parallel()
	p := till(t, "go run .")
	c := p.MCP()
	p.Prompt("s1", "Listen by number.")
	agentEdits(p, "main.go", `"localhost:"`, `"127.0.0.1:"`)
	c.Call("bedt_http", `{"url": "/health"}`)
	c.Call("verdict", passVerdict, "✓ Verified")
}

func TestE2EAGoProgramWithNoObserverIsProvenByPattern(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		`go build -o "$HOME/till" . && exec "$HOME/till"`,
		"go run -exec env .",
		// Only the observed build compiles that package, and fails.
		"go run -gcflags=internal/coverage/cfile=-lang=go1.16 .",
	} {
		p := till(t, command)
		c := p.MCP()
		p.Prompt("s1", "Refund a little.")
		agentEdits(p, "money/money.go", "return 0", "return 1")
		c.Call("bedt_http", `{"url": "/health"}`)
		c.Refused("verdict", passVerdict, "money/money.go cannot be observed")
		c.Call("bedt_http", healthy)
		c.Call("verdict", passVerdict, "✓ Verified", "by pattern")
	}
}

func TestE2EAReplayProvesOnlyTheGoThatItRan(t *testing.T) {
	t.Parallel()
	p := till(t, "go run .")
	c := p.MCP()
	c.Call("bedt_http", healthy)
	c.Call("scenario", `{"action": "save", "name": "health", "paths": ["money/**"]}`)
	_ = c.Close()
	p.Sh("git add -A && git commit -qm scenario")
	p.Replace("money/money.go", "return 0", "return 1")
	commandSays(p, 3, "no call ran money/money.go:5", "verify")
	p.Sh("git checkout -q money")
	p.Replace("money/money.go", "return true", "return !false")
	commandSays(p, 0, "Verified", "verify")
}

func TestE2EAGoCommandIsProvenByTheLinesThatItRan(t *testing.T) {
	t.Parallel()
	p := till(t, "go run .")
	c := p.MCP()
	p.Prompt("s1", "Count nicely.")
	agentEdits(p, "cmd/count/main.go", `"Counted"`, `"All counted"`)
	agentEdits(p, "cmd/count/main.go", `"How many?"`, `"How many coins?"`)
	c.Call("tdt_spawn", `{"command": "go run ./cmd/count"}`)
	c.Call("tdt_wait", `{"text": "How many coins?", `+patient+`}`)
	c.Refused("verdict", passVerdict, "no call ran cmd/count/main.go:14.")
	c.Call("tdt_send", `{"text": "3\n"}`)
	c.Call("tdt_wait", `{"text": "All counted", "exitCode": 0, `+patient+`}`)
	c.Call("verdict", passVerdict, "✓ Verified", "2 of 2 changed lines ran")
	if turn := p.Status().Turns[0]; turn.Files[0].Basis != protocol.Observed {
		t.Errorf("the file is proven as %+v", turn.Files[0])
	}
}

func TestE2EAnObservedGoProgramBehavesAsAPlainOne(t *testing.T) {
	t.Parallel()
	p := till(t, "go run .")
	c := p.MCP()
	// It prints what would show the observer to a go command that it starts.
	p.Write("cmd/env/main.go", `package main

import "os"

func main() {
	for _, name := range []string{"PATH", "GOFLAGS", "GOCOVERDIR"} {
		println(os.Getenv(name))
	}
	os.Exit(3)
}
`)
	p.Write("cmd/stuck/main.go", "package main\n\nfunc main() { <-make(chan int) }\n")
	c.Call("tdt_spawn", `{"command": "a=$(go run ./cmd/env 2>&1); b=$(PATH=${PATH#*:}; go run ./cmd/env 2>&1); `+
		`test \"$a\" = \"$b\" && echo \"$a\" | tail -n 1"}`)
	c.Call("tdt_wait", `{"text": "exit status 3", "exitCode": 0, `+patient+`}`)
	c.Call("tdt_spawn", `{"command": "go run ./cmd/stuck"}`)
	c.Call("tdt_wait", `{"text": "all goroutines are asleep", "exitCode": 1, `+patient+`}`)
}
