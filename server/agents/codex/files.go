package codex

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"proofmark/features/charset"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/agents/merge"
)

func userFolder(plan agents.Plan) string { return plan.UserFolder("CODEX_HOME", folder) }

func files(plan agents.Plan) []agents.File {
	top, dir, rules := plan.Root, filepath.Join(plan.Root, folder), filepath.Join(plan.Root, "AGENTS.md")
	if plan.Scope == agents.Global {
		top, dir, rules = plan.Home, userFolder(plan), filepath.Join(userFolder(plan), "AGENTS.md")
	}
	delegate := "spawn a sub-agent with `agent_type: \"" + agents.Verifier +
		"\"` and `fork_turns: \"none\"`, and wait for it"
	return []agents.File{
		{Path: filepath.Join(dir, "hooks.json"), Purpose: agents.ForHooks, Edit: hooks(plan), Doubles: true},
		{Path: filepath.Join(dir, "config.toml"), Purpose: agents.ForTools, Unwanted: !plan.HasTools(),
			Edit: server(plan)},
		{
			Path: filepath.Join(top, ".agents", "skills", agents.Command, "SKILL.md"), Purpose: agents.ForCommand,
			Unwanted: !plan.HasTools(),
			Edit: agents.Markdown(
				agents.CommandPrompt("The user's arguments follow `$"+agents.Command+"` in their message: "+
					agents.CommandHint,
					"To verify, "+delegate+". Tell it what changed and why, and pass the scenario on word for word.\n"+
						agents.WithoutVerifier),
				[2]string{"name", agents.Command}, [2]string{"description", agents.CommandSummary}),
		},
		{Path: filepath.Join(dir, "agents", agents.Verifier+".toml"), Purpose: agents.ForVerifier,
			Unwanted: !plan.HasTools(), Edit: verifier(plan)},
		{
			Path: rules, Purpose: agents.ForRule, Unwanted: !plan.HasRule(), Popular: true,
			Edit: merge.Block{
				Begin: "<!-- proofmark: begin -->", End: "<!-- proofmark: end -->",
				Lines: "## Verification\n\n" + agents.Rule(delegate),
			},
		},
	}
}

// hooks never changes its lines: Codex skips a changed hook until it is reviewed again.
func hooks(plan agents.Plan) merge.JSON {
	handler := agents.Handler{Command: plan.PlainLine(name)}
	if plan.Scope == agents.Shared {
		handler.Windows = plan.PowerShellLine(name)
	}
	return merge.JSON{
		Entries: agents.HookEntries(handler, kinds(), "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse",
			"SubagentStart", "SubagentStop", "Stop", "Interrupt", "SessionEnd"),
		Ours: func(path []string, value gjson.Result) bool { return plan.OurHook(name, path, value) },
	}
}

// forwarded lists what the server needs of the user's environment, of which
// Codex passes on little more than HOME and PATH: where Proofmark's state is,
// and where the checks' toolchains are.
const forwarded = "PROOFMARK_HOME XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_DATA_HOME " +
	"GOFLAGS GOPATH GOROOT GOCACHE GOMODCACHE GOPROXY GOPRIVATE GOTOOLCHAIN CGO_ENABLED CARGO_HOME RUSTUP_HOME " +
	"VIRTUAL_ENV CONDA_PREFIX PYTHONPATH NODE_OPTIONS NODE_PATH JAVA_HOME ANDROID_HOME DOTNET_ROOT DOCKER_HOST"

func server(plan agents.Plan) merge.Table {
	lines := encode(struct {
		Command string   `toml:"command"`
		Args    []string `toml:"args"`
		Env     []string `toml:"env_vars"`
		Timeout int      `toml:"tool_timeout_sec"`
	}{
		plan.ServerProgram(), []string{"mcp"}, strings.Fields(forwarded),
		int(agents.Timeout(protocol.EventStop).Seconds()),
	})
	for _, tool := range plan.Approved() {
		lines += fmt.Sprintf("tools.%s.approval_mode = 'approve'\n", tool)
	}
	return merge.Table{Path: []string{"mcp_servers", agents.Server}, Lines: lines}
}

func verifier(plan agents.Plan) merge.Whole {
	return merge.Whole("# " + merge.Signature + "\n" + encode(struct {
		Name         string `toml:"name"`
		Description  string `toml:"description"`
		Model        string `toml:"model,omitempty"`
		Sandbox      string `toml:"sandbox_mode"`
		Instructions string `toml:"developer_instructions,multiline"`
	}{agents.Verifier, agents.VerifierSummary, plan.Model(name), "read-only", plan.VerifierPrompt()}))
}

func encode(table any) string {
	data, err := toml.Marshal(table)
	if err != nil {
		panic(err) // the tables hold only strings and numbers
	}
	return string(data)
}

// userConfig is where Codex records what the user has allowed.
type userConfig struct {
	Features struct{ Hooks *bool }
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Hooks struct {
		// State is keyed by "file:event:group:handler".
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool
		}
	}
}

func approvals(plan agents.Plan, hookFiles []string) []agents.Approval {
	path := filepath.Join(userFolder(plan), "config.toml")
	var config userConfig
	data, _ := agents.ReadSettings(path) // a file that cannot be read allows nothing
	_ = toml.Unmarshal(charset.Decode(data), &config)

	var missing []agents.Approval
	if config.Features.Hooks != nil && !*config.Features.Hooks {
		missing = append(missing, agents.Approval{
			Missing: "all hooks are switched off", Broken: true,
			Step: "remove `hooks = false` from [features] in " + path,
		})
	}
	trusted := slices.ContainsFunc(slices.Collect(maps.Keys(config.Projects)), func(dir string) bool {
		return config.Projects[dir].Trust == "trusted" &&
			(strings.EqualFold(dir, plan.Root) || strings.EqualFold(dir, plan.Main))
	})
	if !trusted && plan.Scope != agents.Global {
		missing = append(missing, agents.Approval{
			Missing: "Codex does not trust this project yet", Step: "start `codex` here and trust the project",
		})
	}
	return append(missing, agents.Approval{
		Missing: "the hooks have not been reviewed, and Codex skips them without a word",
		Step:    "type /hooks in Codex and trust Proofmark's",
		Unknown: slices.ContainsFunc(hookFiles, func(file string) bool { return config.reviewed(plan, file) }),
	})
}

// reviewed reports whether the stop hook in a file has been trusted. How Codex hashes a hook is
// internal to it, so the review may be of an older line.
func (c userConfig) reviewed(plan agents.Plan, file string) bool {
	data, _ := agents.ReadSettings(file)
	for i, group := range gjson.GetBytes(data, "hooks.Stop").Array() {
		for j, hook := range group.Get("hooks").Array() {
			state := c.Hooks.State[fmt.Sprintf("%s:stop:%d:%d", file, i, j)]
			if plan.OurHook(name, []string{"hooks", merge.Item}, hook) && state.Hash != "" &&
				(state.Enabled == nil || *state.Enabled) {
				return true
			}
		}
	}
	return false
}
