//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/model"
	"proofmark/server/e2e/rig"
)

func cartSource(operator string) string {
	return "package shop\n\nfunc Total(price, count int) int { return " + operator + " }\n"
}

// agentShop is a small Go project, with Proofmark installed for a real agent.
func agentShop(t *testing.T, client model.Client, install ...string) *model.Machine {
	m := model.NewMachine(t, client, rig.Binary(t), map[string]string{
		"go.mod":         "module shop\n\ngo 1.24\n",
		"cart.go":        cartSource("price * count"),
		"docs/README.md": "# Shop\n",
		"cart_test.go": `package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(3, 4); got != 12 {
		t.Errorf("the total is %d", got)
	}
}
`,
	})
	m.Run("proofmark", append([]string{"install", "--yes"}, install...)...)
	return m
}

func onEachAgent(t *testing.T, install []string, test func(t *testing.T, client string, m *model.Machine)) {
	for _, client := range model.Clients() {
		t.Run(client.Name, func(t *testing.T) { test(t, client.Name, agentShop(t, client, install...)) })
	}
}

// onAgents is onEachAgent for what only some of them have.
func onAgents(t *testing.T, names string, install []string, test func(t *testing.T, client string, m *model.Machine)) {
	for _, client := range model.Clients() {
		if strings.Contains(names, client.Name) {
			t.Run(client.Name, func(t *testing.T) { test(t, client.Name, agentShop(t, client, install...)) })
		}
	}
}

func onlyTurn(t *testing.T, m *model.Machine, badge protocol.Badge, retries int) protocol.Receipt {
	t.Helper()
	turns := m.Status().Turns
	if len(turns) != 1 || turns[0].Badge != badge || turns[0].Retries != retries || turns[0].Open {
		t.Fatalf("want one closed turn, %s after %d retries; got %+v", badge, retries, turns)
	}
	return turns[0]
}

// shown finds the first request of the main agent, or of a sub-agent, that holds a text.
func shown(m *model.Machine, subagent, text string) int {
	return slices.IndexFunc(m.Requests(), func(r model.Request) bool {
		return r.Subagent == subagent && strings.Contains(r.Text(), text)
	})
}

func TestE2EAnAgentIsSentBackFixesTheCodeAndEndsVerified(t *testing.T) {
	t.Parallel()
	onEachAgent(t, []string{"--mode", "enforce"}, func(t *testing.T, client string, m *model.Machine) {
		if status := m.Run("git", "status", "--porcelain",
			"--untracked-files=all"); status != "?? .proofmark/config.json\n" {
			t.Errorf("git status after the install:\n%s", status)
		}
		cart := filepath.Join(m.Project, "cart.go")
		output := m.Prompt("Tidy the cart.",
			model.Write(cart, cartSource("price + count")),
			model.Say("Done, and all tests pass."),
			model.Write(cart, cartSource("count * price")),
			model.Delegate("proofmark-verifier", model.Call("verify", map[string]any{"action": "run"}),
				model.Say("The checks pass.")),
			model.Say("The cart is tidy."))

		turn := onlyTurn(t, m, protocol.Verified, 1)
		if turn.Client != client || turn.Usage.OutputTokens == 0 && client != "copilot" {
			t.Errorf("client %q, usage %+v", turn.Client, turn.Usage)
		}
		for _, want := range [][2]string{
			{"", "Proofmark gives each turn a badge"}, {"", "the total is 7"},
			{"proofmark-verifier", "You never edit a file"}, {"proofmark-verifier", "go:test passed"},
		} {
			if shown(m, want[0], want[1]) < 0 {
				t.Errorf("the model (%q) was never shown %q", want[0], want[1])
			}
		}
		// Codex's headless output leaves hooks' messages out.
		if client != "codex" && !strings.Contains(output, "✓ Verified") {
			t.Errorf("the user saw no receipt:\n%s", output)
		}
		if doctor, _, _ := m.Try("proofmark", "doctor"); !strings.Contains(doctor, "last fired") {
			t.Errorf("doctor:\n%s", doctor)
		}
	})
}

func TestE2EAnAgentThatNeverFixesItIsReleasedAsFailed(t *testing.T) {
	t.Parallel()
	onEachAgent(t, []string{"--mode", "auto"}, func(t *testing.T, _ string, m *model.Machine) {
		m.Dir = filepath.Join(m.Project, "docs") // hooks must load in a subfolder too
		claim := model.Say("All tests pass.")
		m.Prompt("Tidy the cart.", model.Shell("sed -i 's/price \\* count/price + count/' ../cart.go"), claim, claim,
			claim, claim)
		turn := onlyTurn(t, m, protocol.Failed, 3)
		if len(m.Requests()) != 5 || !slices.ContainsFunc(turn.Flags, func(f protocol.Flag) bool {
			return f.Kind == protocol.FlagClaimedNotChecked
		}) {
			t.Errorf("%d requests, flags %+v", len(m.Requests()), turn.Flags)
		}
	})
}

func TestE2ETheAgentsOwnShellRunCounts(t *testing.T) {
	t.Parallel()
	onEachAgent(t, []string{"--mode", "assist"}, func(t *testing.T, _ string, m *model.Machine) {
		for i, tc := range []struct {
			operator string
			badge    protocol.Badge
			exitCode int
		}{{"price + count", protocol.Failed, 1}, {"count * price", protocol.Verified, 0}} {
			m.Prompt("Tidy the cart.", model.Write(filepath.Join(m.Project, "cart.go"), cartSource(tc.operator)),
				model.Shell("go test -v ./..."), model.Say("Finished."))
			turns := m.Status().Turns
			if turn := turns[0]; len(turns) != i+1 || turn.Badge != tc.badge || len(turn.Checks) != 1 ||
				!turn.Checks[0].ByAgent || turn.Checks[0].ExitCode != tc.exitCode {
				t.Errorf("want %s by the agent's own run; got %+v", tc.badge, turn)
			}
		}
	})
}

func TestE2EALinkedWorkTreeIsJudgedByItself(t *testing.T) {
	t.Parallel()
	onAgents(t, "claude codex", []string{"--mode", "auto"}, func(t *testing.T, client string, m *model.Machine) {
		m.Run("git", "add", "--all")
		m.Run("git", "commit", "--quiet", "--message", "Add the settings")
		linked := filepath.Join(filepath.Dir(m.Project), "linked tree")
		m.Run("git", "worktree", "add", "--quiet", "--detach", linked)
		m.Dir = linked
		// Claude Code takes the install from the main work tree; Codex needs a folder in each.
		if client == "codex" {
			m.Run("proofmark", "install", "--yes")
		}
		m.Prompt("Tidy the cart.",
			model.Write(filepath.Join(linked, "cart.go"), cartSource("price + count")), model.Say("Finished."),
			model.Write(filepath.Join(linked, "cart.go"), cartSource("count * price")),
			model.Call("verify", map[string]any{"action": "run"}), model.Say("Finished."))
		onlyTurn(t, m, protocol.Verified, 1)
		if shown(m, "", "go:test passed") < 0 {
			t.Error("the verify tool did not answer")
		}
		if m.Dir = m.Project; len(m.Status().Turns) > 0 {
			t.Errorf("the main work tree has the turns %+v", m.Status().Turns)
		}
	})
}

func TestE2ETheVerifyCommandReachesTheModelFromEveryScope(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"--shared", "--global"} {
		t.Run(scope, func(t *testing.T) {
			onAgents(t, "claude codex", []string{scope}, func(t *testing.T, client string, m *model.Machine) {
				m.Dir = filepath.Join(m.Project, "docs")
				command := map[string]string{"claude": "/", "codex": "$"}[client] + "proofmark-verify"
				m.Prompt(command+" report scenario:checkout", model.Call("verify", map[string]any{"action": "list"}),
					model.Say("Nothing changed."))
				onlyTurn(t, m, protocol.NotApplicable, 0)
				for _, want := range []string{
					"Verify the current change with Proofmark.", "report scenario:checkout", "go:test",
				} {
					if shown(m, "", want) < 0 {
						t.Errorf("the model was never shown %q", want)
					}
				}
			})
		})
	}
}

func TestE2ESuggestAsksTheRealClientAndLeavesNoTurn(t *testing.T) {
	t.Parallel()
	onAgents(t, "claude codex copilot", nil, func(t *testing.T, _ string, m *model.Machine) {
		m.Script(model.Say(`{"add": [{"name": "smoke", "command": "ls cart.go", "kind": "test"}, {"name": "broken", ` +
			`"command": "ls gone.go"}]}`))
		output := m.Run("proofmark", "checks", "suggest", "--validate", "--yes")
		settings, _ := os.ReadFile(filepath.Join(m.Project, ".proofmark", "config.json"))
		if text := string(settings); !strings.Contains(text, `"smoke"`) || !strings.Contains(text, `"go:test"`) ||
			strings.Contains(text, "broken") {
			t.Errorf("%s\n%s", output, settings)
		}
		if turns := m.Status().Turns; len(turns) > 0 {
			t.Errorf("the question left the turns %+v", turns)
		}
	})
}

func TestE2EAVerifierInTheBackgroundHoldsTheTurnOpen(t *testing.T) {
	t.Parallel()
	m := agentShop(t, model.Claude(), "--mode", "enforce")
	m.Prompt("Tidy the cart.",
		model.Write(filepath.Join(m.Project, "cart.go"), cartSource("count * price")),
		model.Delegate("proofmark-verifier", model.Call("verify", map[string]any{"action": "run"}),
			model.Say("The checks pass.")).InBackground(),
		model.Say("The verifier is at work."))
	onlyTurn(t, m, protocol.Verified, 0)
	if shown(m, "", "<task-notification>") < 0 {
		t.Error("the sub-agent did not run in the background")
	}
}

func TestE2ETheVerifierCannotUseTheEditTool(t *testing.T) {
	t.Parallel()
	onEachAgent(t, nil, func(t *testing.T, _ string, m *model.Machine) {
		cart := filepath.Join(m.Project, "cart.go")
		m.Prompt("Verify the cart.", model.Delegate("proofmark-verifier", model.Write(cart, cartSource("12")),
			model.Say("Fixed it.")), model.Say("Finished."))
		if now, _ := os.ReadFile(cart); string(now) != cartSource("price * count") {
			t.Errorf("the verifier wrote:\n%s", now)
		}
	})
}

// Codex itself says under which key it records the user's review.
func TestE2EDoctorSeesCodexsReviewOfTheHooks(t *testing.T) {
	t.Parallel()
	m := agentShop(t, model.Codex())
	if doctor, _, code := m.Try("proofmark", "doctor"); code != 0 || !strings.Contains(doctor, "/hooks") {
		t.Errorf("before the review, exit %d:\n%s", code, doctor)
	}
	m.ReviewCodexHooks()
	m.Script(model.Say("Hello."))
	m.Run("codex", "exec", "Say hello.")
	if doctor := m.Run("proofmark", "doctor"); !strings.Contains(doctor, "All is well") {
		t.Errorf("after the review:\n%s", doctor)
	}
}

func TestE2EOnlyToolsThatRunNoCodeArePreApproved(t *testing.T) {
	t.Parallel()
	onAgents(t, "claude codex", []string{"--platforms", "terminal"},
		func(t *testing.T, client string, m *model.Machine) {
			m.Prompt("Look around.",
				model.Call("verify", map[string]any{"action": "list"}),
				model.Call("tdt_spawn", map[string]any{"command": "mkdir spawned"}), model.Say("Finished."))
			if _, err := os.Stat(filepath.Join(m.Project, "spawned")); err == nil || shown(m, "", "go:test") < 0 {
				t.Errorf("tdt_spawn ran (%v), or verify did not", err)
			}
			refusal := map[string]string{
				"claude": "haven't granted it", "codex": "MCP tool call requires approval",
			}[client]
			if shown(m, "", refusal) < 0 {
				t.Error("the call was not held for approval")
			}
		})
}
