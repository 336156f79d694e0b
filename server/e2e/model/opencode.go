package model

import (
	"bufio"
	"net/http/httptest"
	"path/filepath"
	"strings"
)

// OpenCode is OpenCode's headless run, with all that it would download switched off.
func OpenCode() Client {
	return Client{
		Name: "opencode", group: "agents-more", translate: openCodeAnswers, prepare: prepareOpenCode, env: openCodeEnv,
		resume: []string{"--continue"}, args: []string{"run"},
	}
}

func prepareOpenCode(m *Machine) {
	m.write(filepath.Join(m.Home, ".config", "opencode", "opencode.json"), encode(object{
		"model": "anthropic/claude-sonnet-4-5", "autoupdate": false, "share": "disabled", "lsp": false,
		"formatter": false,
		"provider":  object{"anthropic": object{"options": object{"baseURL": m.url + "/v1", "apiKey": key}}},
	}))
}

// ServeOpenCode starts OpenCode's server on loopback until the test ends, and returns its address.
func (m *Machine) ServeOpenCode() string {
	m.t.Helper()
	free := httptest.NewServer(nil)
	free.Close()
	cmd := m.Command("opencode", "serve", "--hostname", "127.0.0.1", "--port",
		free.URL[strings.LastIndexByte(free.URL, ':')+1:])
	output, _ := cmd.StdoutPipe() // this fails only if the stream is set already
	tree := m.start(cmd)
	m.t.Cleanup(func() { tree.End(); tree.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), free.URL) {
			return free.URL
		}
	}
	m.t.Fatal("OpenCode's server ended before it listened")
	return ""
}

func openCodeEnv(string) []string {
	return []string{
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"npm_config_offline=true",
	}
}

func openCodeAnswers(step Step, marker string) []answer {
	switch {
	case step.file != "":
		return []answer{{tool: "write", input: object{"filePath": step.file, "content": step.content}}}
	case step.command != "":
		return []answer{
			{tool: "bash", input: object{"command": step.command, "description": "Run", "timeout": 600_000}},
		}
	case step.tool != "":
		return []answer{{tool: "proofmark_" + step.tool, input: step.args}}
	case step.subagent != "":
		return []answer{{tool: "task", input: object{
			"subagent_type": step.subagent, "description": "Verify", "prompt": "Verify the change. " + marker,
		}}}
	}
	return []answer{{text: step.text}}
}
