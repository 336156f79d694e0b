package model

import "path/filepath"

// Copilot is GitHub Copilot's command line, offline. Its flags stand in for the user's approvals.
func Copilot() Client {
	return Client{Name: "copilot", group: "agents-more", translate: copilotAnswers, prepare: prepareCopilot,
		env: copilotEnv, args: []string{
			"--allow-tool", "shell", "write", "proofmark(verify)", "--allow-all-paths", "--prompt",
		}}
}

func prepareCopilot(m *Machine) {
	m.write(filepath.Join(m.Home, ".copilot", "config.json"), encode(object{"trustedFolders": []string{m.Project}}))
}

func copilotEnv(url string) []string {
	return []string{
		"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url, "COPILOT_PROVIDER_TYPE=anthropic",
		"COPILOT_PROVIDER_API_KEY=" + key, "COPILOT_MODEL=claude-sonnet-4",
	}
}

func copilotAnswers(step Step, marker string) []answer {
	switch {
	case step.file != "": // its tools create a file or replace a part of one
		return []answer{
			{tool: "bash", input: object{"command": "rm -f '" + step.file + "'", "description": "Make room"}},
			{tool: "create", input: object{"path": step.file, "file_text": step.content}},
		}
	case step.command != "":
		return []answer{
			{tool: "bash", input: object{"command": step.command, "description": "Run", "initial_wait": 600}},
		}
	case step.tool != "":
		return []answer{{tool: "proofmark-" + step.tool, input: step.args}}
	case step.subagent != "":
		return []answer{{tool: "task", input: object{
			"agent_type": step.subagent, "name": "verify", "description": "Verify",
			"prompt": "Verify the change. " + marker,
		}}}
	}
	return []answer{{text: step.text}}
}
