//go:build e2e

package lsp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.lsp.dev/uri"

	"proofmark/protocol"
	"proofmark/server/e2e/model"
	"proofmark/server/e2e/rig"
)

func TestE2EACycleWithNoScenarioIsHandedToARealAgent(t *testing.T) {
	for _, agent := range model.Clients() {
		t.Run(agent.Name, func(t *testing.T) {
			m := model.NewMachine(t, agent, rig.Binary(t), map[string]string{
				"app.sh":                 "echo one\n",
				".proofmark/config.json": `{"terminal": {"enable": true, "verifyPatterns": ["*.sh"]}}`,
			})
			m.Run("proofmark", "install", "--yes")
			if agent.Name == "codex" {
				m.ReviewCodexHooks()
			}
			server := m.Command("proofmark", "lsp")
			in, inErr := server.StdinPipe()
			out, outErr := server.StdoutPipe()
			if err := errors.Join(inErr, outErr, os.WriteFile(filepath.Join(m.Project, "app.sh"), []byte("echo two\n"),
				0o644), server.Start()); err != nil {
				t.Fatal(err)
			}
			defer func() {
				if err := errors.Join(in.Close(), server.Wait()); err != nil {
					t.Error(err)
				}
			}()
			c := newClient(t, out, in)
			c.call("initialize", object{"capabilities": fullEditor(), "rootUri": uri.File(m.Project)}, nil)
			c.notify("initialized", object{})

			runCycle := commandOf("runCycle", protocol.CommandArgs{Cycle: "terminal"})
			title, takesCycles := map[string]string{"claude": "Claude Code", "codex": "Codex"}[agent.Name]
			if !takesCycles {
				has(t, fmt.Sprint(c.try("workspace/executeCommand", runCycle, nil)), "ask your agent to save one")
				return
			}
			m.Script(model.Call("verdict", object{
				"status": "fail", "issues": []string{"it says two"}, "checks": []string{"ran it"},
			}), model.Say("It is wrong."))
			c.answer("Hand it to " + title)
			var receipt protocol.Receipt
			c.call("workspace/executeCommand", runCycle, &receipt)
			c.hears("window/showMessage", "said: It is wrong.")
			has(t, m.Requests()[0].Text(), "report the terminal cycle")
			if turns := c.status("").Turns; receipt.Badge != protocol.Failed || len(turns) != 1 {
				t.Errorf("the agent's verdict gave %+v, in the turns %+v", receipt, turns)
			}
		})
	}
}
