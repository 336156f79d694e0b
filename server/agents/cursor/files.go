package cursor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

// files has no verifier: which session a sub-agent belongs to can only be
// inferred, so the main agent verifies.
func files(plan agents.Plan) []agents.File {
	dir, cli := filepath.Join(plan.Root, folder), "cli.json"
	if plan.Scope == agents.Global {
		dir, cli = filepath.Join(plan.Home, folder), "cli-config.json"
	}
	list := []agents.File{
		{Path: filepath.Join(dir, "hooks.json"), Purpose: agents.ForHooks, Edit: hooks(plan)},
		{Path: filepath.Join(dir, "mcp.json"), Purpose: agents.ForTools, Unwanted: !plan.HasTools(),
			Edit: server(plan)},
		{Path: filepath.Join(dir, cli), Purpose: agents.ForPermissions, Unwanted: !plan.HasTools(),
			Edit: permissions(plan)},
		{
			Path: filepath.Join(dir, "commands", agents.Command+".md"), Purpose: agents.ForCommand,
			Unwanted: !plan.HasTools(),
			Edit: agents.Markdown(agents.CommandPrompt(
				"The user's arguments follow `/"+agents.Command+"` in their message: "+agents.CommandHint,
				"Verify it yourself, not through a sub-agent. "+plan.Procedure())),
		},
	}
	if plan.Scope == agents.Global {
		return list // a user's rules are not files
	}
	return append(list, agents.File{
		Path: filepath.Join(dir, "rules", "proofmark.mdc"), Purpose: agents.ForRule, Unwanted: !plan.HasRule(),
		Edit: agents.Markdown(agents.Rule("read `"+folder+"/commands/"+agents.Command+".md` and verify it yourself"),
			[2]string{"description", "Verify changes with Proofmark"}, [2]string{"alwaysApply", "true"}),
	})
}

// loopLimit lets the gate send a turn back as often as maxRetries can allow.
// Cursor's own limit is 5.
const loopLimit = 10

func hooks(plan agents.Plan) merge.JSON {
	type handler struct {
		Command   string `json:"command"`
		Timeout   int    `json:"timeout"`
		LoopLimit int    `json:"loop_limit,omitempty"`
	}
	entries := []merge.Entry{{Path: []string{"version"}, Value: 1, Frame: true}}
	for _, event := range []string{
		"sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "afterAgentResponse",
		"stop", "sessionEnd",
	} {
		kind := kinds()[event]
		hook := handler{Command: plan.HookLine(name), Timeout: int(agents.Timeout(kind).Seconds())}
		if kind == protocol.EventStop {
			hook.LoopLimit = loopLimit
		}
		entries = append(entries, merge.Entry{Path: []string{"hooks", event, merge.Item}, Value: hook})
	}
	return merge.JSON{
		Entries: entries, Ours: func(path []string, value gjson.Result) bool { return plan.OurHook(name, path, value) },
	}
}

// server names the folder where it can. Cursor may start one in the home folder,
// and the server then learns the workspace from the hooks.
func server(plan agents.Plan) merge.JSON {
	if plan.Scope == agents.Personal {
		return plan.ServerEntry(nil, "-C", plan.Root)
	}
	return plan.ServerEntry(nil)
}

func permissions(plan agents.Plan) merge.JSON {
	const prefix = "Mcp(" + agents.Server + ":"
	allow := []string{"permissions", "allow", merge.Item}
	entries := []merge.Entry{
		{Path: []string{"permissions", "allow"}, Value: []string{}, Frame: true},
		{Path: []string{"permissions", "deny"}, Value: []string{}, Frame: true},
	}
	for _, tool := range plan.Approved() {
		entries = append(entries, merge.Entry{Path: allow, Value: prefix + tool + ")"})
	}
	approvable := plan.Approvable()
	return merge.JSON{Entries: entries, Ours: func(path []string, value gjson.Result) bool {
		tool, isTool := strings.CutPrefix(value.Str, prefix)
		return slices.Equal(path, allow) && isTool && slices.Contains(approvable, strings.TrimSuffix(tool, ")"))
	}}
}

func approvals(plan agents.Plan, _ []string) []agents.Approval {
	step := "trust the workspace in Cursor"
	if plan.HasTools() {
		step += ", and switch `" + agents.Server + "` on in its MCP settings. " +
			"To be asked less, add `" + agents.Server + ":verify` and `" + agents.Server +
			":verdict` to the editor's MCP allowlist, " +
			"or to `mcpAllowlist` if you keep a permissions.json"
	}
	return []agents.Approval{{Step: step, Unknown: true}}
}
