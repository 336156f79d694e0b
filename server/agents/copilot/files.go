package copilot

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

func files(plan agents.Plan) []agents.File {
	dir, servers, editor := filepath.Join(plan.Root, ".github"), "mcp.json", filepath.Join(plan.Root, ".vscode")
	if plan.Scope == agents.Global {
		dir, servers, editor = plan.UserFolder("COPILOT_HOME", folder), "mcp-config.json", editorFolder()
	}
	delegate := "delegate to the `" + agents.Verifier + "` agent and wait for it"
	list := []agents.File{
		{Path: filepath.Join(dir, "hooks", "proofmark.json"), Purpose: agents.ForHooks, Edit: hooks(plan)},
		{Path: filepath.Join(dir, servers), Purpose: agents.ForTools, Unwanted: !plan.HasTools(),
			Edit: plan.ServerEntry(nil)},
		{
			Path: filepath.Join(dir, "skills", agents.Command, "SKILL.md"), Purpose: agents.ForCommand,
			Unwanted: !plan.HasTools(),
			Edit: agents.Markdown(
				agents.CommandPrompt("The user's arguments follow `/"+agents.Command+"` in their message: "+
					agents.CommandHint,
					"To verify, "+delegate+". Tell it what changed and why, and pass the scenario on word for word.\n"+
						agents.WithoutVerifier),
				[2]string{"name", agents.Command}, [2]string{"description", agents.CommandSummary},
				[2]string{"argument-hint", agents.CommandHint}),
		},
		{
			Path: filepath.Join(dir, "agents", agents.Verifier+".agent.md"), Purpose: agents.ForVerifier,
			Unwanted: !plan.HasTools(),
			Edit: agents.Markdown(plan.VerifierPrompt(),
				[2]string{"name", agents.Verifier}, [2]string{"description", agents.VerifierSummary},
				[2]string{"tools", "read, search, " + agents.Server + "/*"},
				[2]string{"model", plan.Settings.Models[name]}),
		},
		{
			Path: filepath.Join(dir, "instructions", "proofmark.instructions.md"), Purpose: agents.ForRule,
			Unwanted: !plan.HasRule(),
			Edit:     agents.Markdown(agents.Rule(delegate), [2]string{"applyTo", "**"}),
		},
	}
	if editor == "" {
		return list
	}
	return append(list, agents.File{
		Path: filepath.Join(editor, "mcp.json"), Purpose: agents.ForTools, Unwanted: !plan.HasTools(),
		Edit: editorServer(plan),
	})
}

// editorFolder holds VS Code's user settings. It is "" where VS Code has never run.
func editorFolder() string {
	config, err := os.UserConfigDir()
	dir := filepath.Join(config, "Code", "User")
	if _, missing := os.Stat(dir); err != nil || missing != nil {
		return ""
	}
	return dir
}

// editorServer is the server in VS Code's file, which has another key than the command line's.
func editorServer(plan agents.Plan) merge.JSON {
	at := []string{"servers", agents.Server}
	return merge.JSON{
		Entries:  []merge.Entry{{Path: at, Value: plan.ServerEntry(nil).Entries[0].Value}},
		Ours:     func(path []string, _ gjson.Result) bool { return slices.Equal(path, at) },
		Comments: true,
	}
}

// hooks names its events in PascalCase, for which both clients send one shape of payload.
func hooks(plan agents.Plan) merge.JSON {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		// PowerShell is the command line's field, and Windows is VS Code's.
		PowerShell string `json:"powershell"`
		Windows    string `json:"windows"`
		Timeout    int    `json:"timeout"`
	}
	line, windows := plan.HookLine(name), plan.PowerShellLine(name)+"; exit 0"
	if plan.Scope == agents.Shared {
		line = plan.PlainLine(name)
	}
	entries := []merge.Entry{{Path: []string{"version"}, Value: 1, Frame: true}}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure",
		"SubagentStart", "SubagentStop", "Stop", "SessionEnd",
	} {
		hook := handler{"command", line, windows, windows, int(agents.Timeout(kinds()[event]).Seconds())}
		entries = append(entries, merge.Entry{Path: []string{"hooks", event, merge.Item}, Value: hook})
	}
	return merge.JSON{
		Entries: entries, Ours: func(path []string, value gjson.Result) bool { return plan.OurHook(name, path, value) },
	}
}

func approvals(plan agents.Plan, _ []string) []agents.Approval {
	step := "trust the folder in `copilot`, or the workspace in VS Code"
	if plan.HasTools() {
		step += ", and allow `" + agents.Server + "`'s tools when it first asks"
	}
	return []agents.Approval{{Step: step, Unknown: true}}
}
