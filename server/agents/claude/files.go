package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"proofmark/features/charset"
	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

func userFolder(plan agents.Plan) string { return plan.UserFolder("CLAUDE_CONFIG_DIR", folder) }

// stateFile holds the user's MCP servers and the folders that they trust.
func stateFile(plan agents.Plan) string {
	return filepath.Join(plan.UserFolder("CLAUDE_CONFIG_DIR", ""), ".claude.json")
}

func files(plan agents.Plan) []agents.File {
	dir := filepath.Join(plan.Root, folder)
	// Of a project's settings, only the local ones are loaded when Claude Code
	// starts in a subfolder. A line that is in both files runs once.
	local := agents.File{
		Path: filepath.Join(dir, "settings.local.json"), Purpose: agents.ForHooks, Edit: settings(plan, true),
		Private: true, Inherited: true,
	}

	var list []agents.File
	switch plan.Scope {
	case agents.Global:
		dir = userFolder(plan)
		list = append(list,
			agents.File{
				Path: filepath.Join(dir, "settings.json"), Purpose: agents.ForHooks, Edit: settings(plan, false),
			},
			server(plan, stateFile(plan)))
	case agents.Shared:
		list = append(list,
			agents.File{
				Path: filepath.Join(dir, "settings.json"), Purpose: agents.ForHooks, Edit: settings(plan, false),
			},
			local, server(plan, filepath.Join(plan.Root, ".mcp.json")))
	default:
		// This is where `claude mcp add` puts a server. Unlike an untracked
		// .mcp.json, it serves every work tree of the repository.
		list = append(list, local, server(plan, stateFile(plan), "projects", filepath.ToSlash(plan.Main)))
	}

	delegate := "delegate to the `" + agents.Verifier + "` sub-agent"
	return append(list,
		agents.File{
			Path: filepath.Join(dir, "skills", agents.Command, "SKILL.md"), Purpose: agents.ForCommand,
			Unwanted: !plan.HasTools(),
			Edit: agents.Markdown(
				agents.CommandPrompt("The user's arguments: $ARGUMENTS",
					"To verify, "+delegate+
						" with `run_in_background: false`. Tell it what changed and why, "+
						"and pass the scenario on word for word.\n"+agents.WithoutVerifier),
				[2]string{"name", agents.Command}, [2]string{"description", agents.CommandSummary},
				[2]string{"argument-hint", agents.CommandHint}),
		},
		agents.File{
			Path: filepath.Join(dir, "agents", agents.Verifier+".md"), Purpose: agents.ForVerifier,
			Unwanted: !plan.HasTools(), Edit: verifier(plan),
		},
		agents.File{
			Path: filepath.Join(dir, "rules", "proofmark.md"), Purpose: agents.ForRule, Unwanted: !plan.HasRule(),
			Edit: agents.Markdown(agents.Rule(delegate)),
		},
	)
}

func settings(plan agents.Plan, local bool) merge.JSON {
	entries := agents.HookEntries(agents.Handler{Command: plan.HookLine(name)}, kinds(),
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure",
		"SubagentStart", "SubagentStop", "Stop", "StopFailure", "SessionEnd")
	allow, enabled := []string{"permissions", "allow", merge.Item}, []string{"enabledMcpjsonServers", merge.Item}
	for _, tool := range plan.Approved() {
		entries = append(entries, merge.Entry{Path: allow, Value: agents.ToolName(tool)})
	}
	// Each person enables the shared server: a teammate may have no Proofmark.
	if local && plan.Scope == agents.Shared && plan.HasTools() {
		entries = append(entries, merge.Entry{Path: enabled, Value: agents.Server})
	}
	approvable := plan.Approvable()
	return merge.JSON{Entries: entries, Ours: func(path []string, value gjson.Result) bool {
		tool, isTool := strings.CutPrefix(value.Str, agents.ToolName(""))
		return plan.OurHook(name, path, value) ||
			slices.Equal(path, allow) && isTool && slices.Contains(approvable, tool) ||
			slices.Equal(path, enabled) && value.Str == agents.Server && local
	}}
}

func server(plan agents.Plan, path string, under ...string) agents.File {
	return agents.File{Path: path, Purpose: agents.ForTools, Unwanted: !plan.HasTools(), Edit: plan.ServerEntry(under)}
}

func verifier(plan agents.Plan) merge.Whole {
	tools := []string{"Read", "Grep", "Glob"}
	all, _ := agents.Tools(plan.Offered())
	for _, tool := range all {
		tools = append(tools, agents.ToolName(tool))
	}
	return agents.Markdown(plan.VerifierPrompt(),
		[2]string{"name", agents.Verifier}, [2]string{"description", agents.VerifierSummary},
		[2]string{"tools", strings.Join(tools, ", ")}, [2]string{"model", plan.Model(name)})
}

func approvals(plan agents.Plan, _ []string) []agents.Approval {
	var missing []agents.Approval
	if !trusted(plan) {
		missing = append(missing, agents.Approval{
			Missing: "Claude Code does not trust this folder yet",
			Step:    "start `claude` here and accept its question about the folder",
		})
	}
	// The most specific file that has the key decides.
	for _, path := range []string{
		filepath.Join(plan.Root, folder, "settings.local.json"), filepath.Join(plan.Root, folder, "settings.json"),
		filepath.Join(userFolder(plan), "settings.json"),
	} {
		if off := readJSON(path).Get("disableAllHooks"); off.Exists() {
			if off.Bool() {
				missing = append(missing, agents.Approval{
					Missing: "all hooks are switched off", Broken: true, Step: `remove "disableAllHooks" from ` + path,
				})
			}
			break
		}
	}
	return missing
}

// trusted looks for the folder, its main work tree, or a folder above it.
func trusted(plan agents.Plan) bool {
	for path, project := range readJSON(stateFile(plan)).Get("projects").Map() {
		path = filepath.Clean(path)
		if project.Get("hasTrustDialogAccepted").Bool() &&
			(path == plan.Main || strings.HasPrefix(plan.Root+string(filepath.Separator),
				path+string(filepath.Separator))) {
			return true
		}
	}
	return false
}

func readJSON(path string) gjson.Result {
	data, _ := agents.ReadSettings(path) // a file that cannot be read says nothing
	return gjson.ParseBytes(charset.Decode(data))
}
