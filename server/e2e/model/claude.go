package model

import (
	"fmt"
	"path/filepath"
)

// Claude is Claude Code.
func Claude() Client {
	return Client{Name: "claude", translate: claudeAnswers, prepare: prepareClaude, env: claudeEnv,
		resume: []string{"--continue"}, args: []string{
			"--print", "--output-format", "stream-json", "--verbose", "--allowedTools", "Bash", "--permission-mode",
			"acceptEdits",
		}}
}

func prepareClaude(m *Machine) {
	m.write(filepath.Join(m.Home, ".claude.json"), encode(object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{key[len(key)-20:]}},
		"projects":               object{m.Project: object{"hasTrustDialogAccepted": true}},
	}))
}

func claudeEnv(url string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + key,
		"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

func claudeAnswers(step Step, marker string) []answer {
	switch {
	case step.file != "": // it will not write a file that it has not read
		return []answer{
			{tool: "Read", input: object{"file_path": step.file}},
			{tool: "Write", input: object{"file_path": step.file, "content": step.content}},
		}
	case step.command != "":
		return []answer{{tool: "Bash", input: object{"command": step.command, "timeout": 600_000}}}
	case step.tool != "":
		return []answer{{tool: "mcp__proofmark__" + step.tool, input: step.args}}
	case step.subagent != "":
		return []answer{{tool: "Agent", input: object{
			"subagent_type": step.subagent, "description": "Verify", "prompt": "Verify the change. " + marker,
			"run_in_background": step.background,
		}}}
	}
	return []answer{{text: step.text}}
}

func messagesStream(a answer, n int) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text}, "end_turn"
	if a.tool != "" {
		block = object{"type": "tool_use", "id": fmt.Sprintf("toolu_%04d", n), "name": a.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(a.input)}, "tool_use"
	}
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens}
	return []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprintf("msg_%04d", n), "type": "message", "role": "assistant", "model": "scripted",
			"content": []any{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "usage": usage, "delta": object{"stop_reason": stop}},
		{"type": "message_stop"},
	}
}
