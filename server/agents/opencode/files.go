package opencode

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

//go:embed plugin.js
var source string

// settingsLine starts the line of the plugin that install fills in.
const settingsLine = "const settings = "

const delegate = "hand it to the `" + agents.Verifier + "` sub-agent with the `task` tool"

// files leaves opencode.json alone: the plugin itself adds the server and the rule.
func files(plan agents.Plan) []agents.File {
	dir := filepath.Join(plan.Root, folder)
	if plan.Scope == agents.Global {
		dir = filepath.Join(plan.UserFolder("XDG_CONFIG_HOME", ".config"), name)
	}
	return []agents.File{
		{Path: filepath.Join(dir, "plugins", "proofmark.js"), Purpose: agents.ForHooks, Edit: newPlugin(plan)},
		{
			Path: filepath.Join(dir, "commands", agents.Command+".md"), Purpose: agents.ForCommand,
			Unwanted: !plan.HasTools(),
			Edit: agents.Markdown(
				agents.CommandPrompt("The user's arguments: $ARGUMENTS",
					"To verify, "+delegate+". Tell it what changed and why, and pass the scenario on word for word.\n"),
				[2]string{"description", agents.CommandSummary}),
		},
		{
			Path: filepath.Join(dir, "agents", agents.Verifier+".md"), Purpose: agents.ForVerifier,
			Unwanted: !plan.HasTools(),
			Edit:     verifier(plan),
		},
	}
}

// verifier takes only a model that was chosen for OpenCode, whose names hold the provider.
func verifier(plan agents.Plan) merge.Whole {
	file := agents.Markdown(plan.VerifierPrompt(),
		[2]string{"description", agents.VerifierSummary}, [2]string{"mode", "subagent"},
		[2]string{"model", plan.Settings.Models[name]})
	return "---\npermission: {edit: deny, bash: deny}\n" + file[len("---\n"):]
}

// plugin is the file, which setup can ask how it starts Proofmark.
type plugin struct{ merge.Whole }

func newPlugin(plan agents.Plan) plugin {
	settings := struct {
		Program string `json:"program"`
		Shared  bool   `json:"shared"`
		// Tools says whether to add the server, and Ask names its tools that run code.
		Tools     bool     `json:"tools"`
		Ask       []string `json:"ask"`
		TimeoutMs int64    `json:"timeoutMs"`
		Rule      string   `json:"rule"`
	}{
		plan.ServerProgram(), plan.Scope == agents.Shared, plan.HasTools(), []string{},
		agents.Timeout(protocol.EventStop).Milliseconds(), "",
	}
	// OpenCode allows a tool unless told otherwise, and a platform can be enabled while it runs.
	all, approved := agents.Tools(plan.Platforms)
	for _, tool := range all {
		if !slices.Contains(approved, tool) {
			settings.Ask = append(settings.Ask, toolName(tool))
		}
	}
	if plan.HasRule() {
		settings.Rule = agents.Rule(delegate)
	}
	encoded, _ := json.Marshal(settings) // strings, numbers and booleans cannot fail
	before, rest, _ := strings.Cut(source, settingsLine)
	_, after, _ := strings.Cut(rest, "\n")
	return plugin{merge.Whole("// " + merge.Signature + "\n" + before + settingsLine + string(encoded) + ";\n" + after)}
}

// Found implements agents.HookFile.
func (plugin) Found(file []byte) ([]gjson.Result, error) {
	_, rest, _ := strings.Cut(string(file), settingsLine)
	plan := agents.Plan{Program: agents.Program(gjson.Get(rest, "program").Str)}
	if plan.Program == "" {
		return nil, nil
	}
	if gjson.Get(rest, "shared").Bool() {
		plan.Scope = agents.Shared
	}
	hook, err := json.Marshal(agents.Handler{Command: plan.PlainLine(name)})
	return []gjson.Result{gjson.ParseBytes(hook)}, err
}

func approvals(agents.Plan, []string) []agents.Approval {
	return []agents.Approval{{Step: "restart OpenCode, which loads plugins when it starts", Unknown: true}}
}
