//go:build e2e && linux

package wine

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmark/protocol"
)

func TestE2EWindows(t *testing.T) {
	m := boot(t)
	for name, test := range map[string]func(*testing.T, machine){
		"node": verifyNode, "python": verifyPython, "gate": gate, "shells": shells, "background": background,
		"install": install, "timeout": timeout, "batch": batch, "terminal": terminal, "editor": editor,
	} {
		t.Run(name, func(t *testing.T) { test(t, m) })
	}
}

const (
	total      = "exports.total = (a, b) => a + b;\n"
	sameTotal  = "exports.total = (a, b) => b + a;\n"
	wrongTotal = "exports.total = (a, b) => a - b;\n"
)

func nodeShop(more map[string]string) map[string]string {
	files := map[string]string{
		"package.json": `{"name": "shop", "scripts": {"test": "node --test"}}`,
		"src/cart.js":  total,
		"test/cart.test.js": "const {total} = require('../src/cart.js');\n" +
			"require('node:test')('adds | sums', () => require('node:assert').equal(total(1, 2), 3));\n",
	}
	maps.Copy(files, more)
	return files
}

func verifyNode(t *testing.T, m machine) {
	p := m.project(t, nodeShop(nil))
	p.ok("trust")
	p.prompt()
	p.edit("src/cart.js", sameTotal)
	receipt := p.Verify()
	p.expect(receipt, protocol.Verified, "")
	if receipt.Lines == nil || receipt.Lines.Executed != 1 {
		t.Errorf("the changed line ran, but the receipt has %+v", receipt.Lines)
	}
	p.edit("src/unused.js", total)
	p.expect(p.Verify(), protocol.Unverified, "src/unused.js")
}

func verifyPython(t *testing.T, m machine) {
	p := m.project(t, map[string]string{
		"pyproject.toml": "[project]\nname = 'shop'\n", "shop/__init__.py": "", "tests/__init__.py": "",
		"shop/cart.py": "def total(a, b):\n    return a + b\n",
		"tests/test_cart.py": `import unittest
from shop.cart import total

class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(1, 2), 3)
`,
	})
	if out, err := p.Command("wine", "python", "-m", "venv", "--without-pip", ".venv").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	p.ok("trust")
	p.prompt()
	p.edit("shop/cart.py", "def total(a, b):\n    return b + a\n")
	p.expect(p.Verify(), protocol.Verified, "")
	p.edit("shop/unused.py", "def unused():\n    return 1\n")
	p.expect(p.Verify(), protocol.Unverified, "shop/unused.py")
}

func gate(t *testing.T, m machine) {
	p := m.project(t, nodeShop(map[string]string{".proofmark/config.json": `{"verification": {"mode": "enforce"}}`}))
	// Trust and turns belong to the folder, however it is spelt.
	p.ok("-C", strings.ToLower(strings.ReplaceAll(p.root, `\`, "/")), "trust")
	p.prompt()
	p.edit("src/cart.js", wrongTotal)
	if answer := p.stop(); answer.Decision != "block" || !strings.Contains(answer.Reason, "adds | sums") {
		t.Fatalf("a broken test got %+v", answer)
	}
	p.edit("src/cart.js", sameTotal)
	if answer := p.stop(); answer.Decision != "" {
		t.Fatalf("good work got %+v", answer)
	}
	p.expect(p.Status().Turns[0], protocol.Verified, "")
}

// shells reports lines as Git Bash and PowerShell would have run them: Wine has neither.
func shells(t *testing.T, m machine) {
	p := m.project(t, nodeShop(nil))
	p.ok("trust")
	p.prompt()
	for i, line := range []string{
		`cd "/d` + strings.ReplaceAll(p.root[2:], `\`, "/") + `" && npm test`,
		`Set-Location '` + p.root + `'; & T:\windows\npm.cmd test`,
	} {
		p.edit("src/cart.js", sameTotal+strings.Repeat("exports.total(0, 0);\n", i))
		call := map[string]any{"tool_name": "Bash", "tool_use_id": line, "tool_input": map[string]any{"command": line}}
		p.hook("PreToolUse", call)
		call["tool_response"] = map[string]any{"stdout": `# tests 1
# suites 0
# pass 1
# fail 0
# cancelled 0
# skipped 0
# todo 0
`}
		p.hook("PostToolUse", call)
		if checks := p.Status().Turns[0].Checks; len(checks) != 1 || !checks[0].Fresh || !checks[0].ByAgent {
			t.Errorf("%s did not count: %+v", line, checks)
		}
	}
}

func background(t *testing.T, m machine) {
	p := m.project(t, nodeShop(map[string]string{".proofmark/config.json": `{"verification": {"mode": "assist"}}`}))
	p.Env = append(p.Env, "PROOFMARK_BACKGROUND=")
	p.ok("trust")
	p.ok("verify", "npm:test")
	p.prompt()
	p.edit("src/cart.js", sameTotal)
	p.stop()
	turn := p.Status().Turns[0]
	for deadline := time.Now().Add(2 * time.Minute); turn.Settling &&
		time.Now().Before(deadline); turn = p.Status().Turns[0] {
		time.Sleep(time.Second)
	}
	p.expect(turn, protocol.Verified, "")
}

func install(t *testing.T, m machine) {
	const settings, own = ".claude/settings.local.json", "{\r\n  \"model\": \"mine\"\r\n}\r\n"
	p := m.project(t, nodeShop(map[string]string{settings: own}))
	// Until this reader lets go, Windows does not let the file be replaced. It does so when the new one is waiting.
	reader := p.Command("wine", "python", "-c", "import glob, time\nfile = open('"+settings+"')\nprint(flush=True)\n"+
		"while not glob.glob('.claude/.tmp-*'): time.sleep(0.01)\ntime.sleep(0.3)")
	opened, err := reader.StdoutPipe()
	must(t, err, reader.Start())
	_, err = opened.Read(make([]byte, 1))
	must(t, err)
	p.ok("install", "--yes", "--client", "claude,codex,cursor,copilot,opencode")
	must(t, reader.Wait())
	if text := p.Read(settings); !strings.Contains(text, `D:/\"Program Files\"/proofmark.exe hook claude`) {
		t.Errorf("no hook in %s", text)
	}
	p.ok("uninstall", "--yes")
	if _, err := os.Stat(p.Path(".cursor")); p.Read(settings) != own || err == nil {
		t.Errorf("uninstall left .cursor (%v), or changed the user's settings to %q", err, p.Read(settings))
	}
}

func timeout(t *testing.T, m machine) {
	// A grandchild that has left its parent holds a connection for as long as it lives.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	p := m.project(t, map[string]string{
		".proofmark/config.json": `{"verification": {"checks": [{"name": "hang", "command": "python hang.py", ` +
			`"timeoutMs": 20000}]}}`,
		"hang.py": "import subprocess as s, sys\n" +
			"s.Popen([sys.executable, 'hold.py'], creationflags=s.DETACHED_PROCESS).wait()\n",
		"hold.py": fmt.Sprintf("import socket\nsocket.create_connection(('127.0.0.1', %d)).recv(1)\n",
			listener.Addr().(*net.TCPAddr).Port),
	})
	p.ok("trust")
	if checks := p.Verify("hang").Checks; len(checks) != 1 || checks[0].Status != protocol.RunTimedOut {
		t.Fatalf("no timeout in %+v", checks)
	}
	must(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(time.Second)))
	held, err := listener.Accept()
	must(t, err)
	defer held.Close()
	must(t, held.SetDeadline(time.Now().Add(10*time.Second)))
	if _, err := held.Read(make([]byte, 1)); os.IsTimeout(err) {
		t.Error("the grandchild outlived its check")
	}
}

func batch(t *testing.T, m machine) {
	words := []string{"a b", "a|b&c", "it's", "(é)$", `dir name\`}
	args, _ := json.Marshal(words)
	p := m.project(t, map[string]string{
		".proofmark/config.json": `{"verification": {"checks": [{"name": "say", "command": "my tools/say", "args": ` +
			string(args) + `}]}}`,
		"my tools/say.cmd": "@python say.py %*\r\n",
		"say.py":           "import json, sys\njson.dump(sys.argv[1:], open('../said', 'w'))\n",
	})
	p.ok("trust")
	result := p.Run("verify", "say")
	var said []string
	if text, _ := os.ReadFile(p.Path("../said")); json.Unmarshal(text, &said) != nil || !slices.Equal(said, words) {
		t.Errorf("the batch file passed on %s\n%+v", text, result)
	}
}

func terminal(t *testing.T, m machine) {
	p := m.project(t, map[string]string{
		".proofmark/config.json": `{"verification": {"mode": "assist"}}`,
		// Windows connects a program's standard handles to its pseudoconsole. Wine 8 leaves that to the program.
		"bin/greet.py": `import os, sys
os.dup2(os.open('CONOUT$', os.O_RDWR), 1)
screen = open('CONOUT$', 'w', encoding='utf-8')
print('Name? ', end='', file=screen, flush=True)
name = open('CONIN$', encoding='utf-8').readline().strip()
print(os.environ['WORD'], name, os.get_terminal_size(1).columns, file=screen, flush=True)
sys.exit(3)
`,
	})
	p.ok("trust")
	p.ok("terminal", "enable")
	c := p.MCP()
	c.Call("verify", `{"action": "status"}`)
	c.Call("tdt_spawn", `{"command": "python bin\\greet.py", "env": {"WORD": "Hello"}, "cols": 90}`)
	c.Call("tdt_wait", `{"text": "Name?", "timeoutMs": 60000}`)
	c.Call("tdt_send", `{"text": "Zoë\n"}`)
	c.Call("tdt_wait", `{"text": "Hello Zoë 90", "timeoutMs": 60000}`)
	c.Call("tdt_wait", `{"exitCode": 3, "timeoutMs": 60000}`)
	c.Call("tdt_spawn", `{"command": "python bin\\greet.py"}`)
	c.Call("tdt_wait", `{"text": "Name?", "timeoutMs": 60000}`)
	c.Call("tdt_stop", `{}`, "was stopped")
}

// editor spells addresses as VS Code does, with a small drive letter and an escaped colon.
func editor(t *testing.T, m machine) {
	p := m.project(t, nodeShop(nil))
	p.ok("trust")
	p.prompt()
	p.edit("src/cart.js", wrongTotal)
	p.MCP().Try("verify", `{"action": "run"}`)

	server := p.Command("proofmark", "lsp")
	input, err := server.StdinPipe()
	must(t, err)
	pipe, err := server.StdoutPipe()
	must(t, err, server.Start())
	defer server.Wait() //nolint:errcheck // It is given no shutdown request.
	defer input.Close()
	defer time.AfterFunc(time.Minute, func() { input.Close() }).Stop()
	output, seen := bufio.NewReader(pipe), ""
	send := func(format string, args ...any) {
		body := `{"jsonrpc": "2.0", ` + fmt.Sprintf(format, args...) + "}"
		fmt.Fprintf(input, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	await := func(words ...string) {
		t.Helper()
		for {
			for message := range strings.Lines(seen) {
				if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(message, word) }) {
					return
				}
			}
			var size int64
			if _, err := fmt.Fscanf(output, "Content-Length: %d\r\n\r\n", &size); err != nil {
				t.Fatalf("%v, and no %q in\n%s", err, words, seen)
			}
			message, _ := io.ReadAll(io.LimitReader(output, size))
			seen += string(message) + "\n"
		}
	}
	root := "file:///d%3A" + strings.NewReplacer(`\`, "/", " ", "%20", "é", "%C3%A9").Replace(p.root[2:])
	send(`"id": 1, "method": "initialize", "params": {"rootUri": %q, "capabilities": {"textDocument": `+
		`{"codeLens": {}}}}`, root)
	await(`"id":1`)
	send(`"method": "initialized", "params": {}`)
	send(`"method": "textDocument/didOpen", "params": {"textDocument": {"uri": %q, "languageId": "javascript", `+
		`"version": 1, "text": %q}}`,
		root+"/src/cart.js", wrongTotal)
	await("publishDiagnostics", "/My%20Shop/test/cart.test.js", "adds | sums")
	send(`"id": 2, "method": "textDocument/codeLens", "params": {"textDocument": {"uri": %q}}`, root+"/src/cart.js")
	await(`"id":2`, "Failed")
}
