package model

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// Codex is the Codex CLI. Its own flag stands in for the user's review of the hooks.
func Codex() Client {
	return Client{Name: "codex", translate: codexAnswers, prepare: prepareCodex, env: codexEnv,
		resume: []string{"resume", "--last"}, args: []string{
			"exec", "--json", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust",
		}}
}

func prepareCodex(m *Machine) {
	m.write(filepath.Join(m.Home, ".codex", "config.toml"), fmt.Sprintf(`model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
allow_login_shell = false # a login shell would reset PATH
analytics.enabled = false
features.plugins = false
features.apps = false
features.daemon_auto_start = false
sandbox_workspace_write.writable_roots = [%q]

[model_providers.scripted]
name = "scripted"
base_url = %q
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`, m.goCache, m.url+"/v1", m.Project))
}

// ReviewCodexHooks trusts the project's hooks as a user's /hooks does, with the
// keys and hashes that Codex's own server lists.
func (m *Machine) ReviewCodexHooks() {
	m.t.Helper()
	cmd := m.Command("codex", "app-server")
	requests, _ := cmd.StdinPipe() // these fail only if the streams are set already
	replies, _ := cmd.StdoutPipe()
	defer m.start(cmd).End()
	fmt.Fprintln(requests, encode(object{
		"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}},
	}))
	fmt.Fprintln(requests, encode(object{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{m.Dir}}}))

	path := filepath.Join(m.Home, ".codex", "config.toml")
	for lines := bufio.NewScanner(replies); lines.Scan(); {
		hooks := gjson.Get(lines.Text(), "result.data.0.hooks")
		if gjson.Get(lines.Text(), "id").Int() != 2 {
			continue
		}
		config, err := os.ReadFile(path)
		if err != nil || len(hooks.Array()) == 0 {
			m.t.Fatalf("no hooks to review (%v): %s", err, lines.Text())
		}
		for _, hook := range hooks.Array() {
			config = fmt.Appendf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Get("key").Str,
				hook.Get("currentHash").Str)
		}
		m.write(path, string(config))
		return
	}
	m.t.Fatal("Codex's server ended without listing the hooks")
}

func codexEnv(string) []string { return []string{"SCRIPTED_API_KEY=" + key} }

// codexAnswers writes JavaScript: Codex's models reach every tool through it.
func codexAnswers(step Step, marker string) []answer {
	run := func(code string) []answer {
		return []answer{{tool: "exec", input: "// @exec: {\"yield_time_ms\": 600000}\n" + code}}
	}
	switch {
	case step.file != "":
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(step.content, "\n"), "\n", "\n+")
		return run("text(await tools.apply_patch(" +
			encode("*** Begin Patch\n*** Add File: "+step.file+"\n"+lines+"\n*** End Patch\n") + "))")
	case step.command != "":
		return run("let run = await tools.exec_command({cmd: " + encode(step.command) + "}); text(run);\n" +
			"while (run.session_id != null) { run = await tools.write_stdin({session_id: run.session_id, chars: " +
			"''}); text(run) }")
	case step.tool != "":
		return run("text(await tools.mcp__proofmark__" + strings.ReplaceAll(step.tool, "-", "_") + "(" +
			encode(step.args) + "))")
	case step.subagent != "":
		spawn := answer{namespace: "collaboration", tool: "spawn_agent", input: object{
			"task_name": "verify_" + strings.Trim(marker, "[script ]"), "agent_type": step.subagent,
			"fork_turns": "none",
			"message":    "Verify the change. " + marker,
		}}
		if step.background {
			return []answer{spawn}
		}
		return []answer{spawn, {namespace: "collaboration", tool: "wait_agent", input: object{"timeout_ms": 600_000}}}
	}
	return []answer{{text: step.text}}
}

func responsesStream(a answer, n int) []object {
	item := object{"call_id": fmt.Sprintf("call_%04d", n), "name": a.tool}
	switch code, free := a.input.(string); {
	case a.tool == "":
		item = object{
			"type": "message", "id": fmt.Sprintf("msg_%04d", n), "role": "assistant",
			"content": []object{{"type": "output_text", "text": a.text}},
		}
	case free:
		item["type"], item["input"] = "custom_tool_call", code
	default:
		item["type"], item["arguments"], item["namespace"] = "function_call", encode(a.input), a.namespace
	}
	id := fmt.Sprintf("resp_%04d", n)
	return []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": object{"id": id, "usage": object{
			"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
		}}},
	}
}
