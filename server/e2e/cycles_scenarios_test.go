//go:build unix

package e2e

import (
	"os"
	"slices"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

const greetingFile = ".proofmark/scenarios/greeting.json"

// spawning is a scenario that runs a command, which must succeed.
func spawning(command string) string {
	return `{"version": 1, "paths": ["bin"], "steps": [
		{"tool": "tdt_spawn", "args": {"command": "` + command + `"}},
		{"tool": "tdt_wait", "args": {"exitCode": 0, ` + patient + `}}]}`
}

// savedGreeting has an agent change the greeter and save a scenario, and commits both.
func savedGreeting(t *testing.T) (*rig.Project, *rig.Client) {
	p := greeter(t)
	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	c.Call("tdt_spawn", `{"command": "sh bin/greet.sh"}`)
	c.Refused("scenario", `{"action": "save", "name": "greeting"}`, "no call expected anything")
	greet(c, "Hi")
	c.Call("scenario", `{"action": "save", "name": "greeting", "last": 3}`, "Vouches for: bin/greet.sh", "3. tdt_wait")
	endsAs(p, protocol.Verified) // by the replay: no verdict was given
	p.Sh("git add -A && git commit -qm greeting")
	return p, c
}

func TestASavedScenarioCatchesABugWithNoModel(t *testing.T) {
	t.Parallel()
	p, c := savedGreeting(t)
	commandSays(p, 0, "terminal · 3 steps", "scenario", "list")
	commandSays(p, 0, `tdt_send {"text":"Ada\n"`, "scenario", "show", "greeting")
	commandSays(p, 0, "✓ scenario:greeting", "scenario", "run", "--cycle", "terminal")

	p.Prompt("s1", "Tidy the greeter.")
	agentEdits(p, "bin/greet.sh", "$name.", "$nam.")
	sentBack(p, "scenario:greeting failed at step 3, tdt_wait", "Hi, .")
	commandSays(p, 1, greetingFile+":9: step 3", "verify")
	commandSays(p, 1, "✗ scenario:greeting", "scenario", "run", "greeting")
	c.Call("scenario", `{"action": "run"}`, "✗ Failed")
	agentEdits(p, "bin/greet.sh", "$nam.", "${name}.")
	c.Call("verify", runVerify, "✓ Verified", "scenario:greeting")
	endsAs(p, protocol.Verified)

	commandSays(p, 0, "Deleted", "scenario", "delete", "greeting")
	commandSays(p, 2, "no scenario is named", "scenario", "delete", "greeting")
	commandSays(p, 2, "no scenario is saved", "scenario", "run")
}

func TestARewrittenScenarioIsFlaggedAndOldTurnsKeepTheirBadge(t *testing.T) {
	t.Parallel()
	p, _ := savedGreeting(t)
	p.Prompt("s1", "Greet more formally.")
	agentEdits(p, "bin/greet.sh", "Hi", "Good day")
	agentEdits(p, greetingFile, "Hi, Ada", "Ada")
	turn := endsAs(p, protocol.Verified)
	if !slices.ContainsFunc(turn.Flags, func(f protocol.Flag) bool { return f.Kind == protocol.FlagChecksChanged }) {
		t.Errorf("flags: %+v", turn.Flags)
	}
	if first := p.Status().Turns[1]; first.Badge != protocol.Verified {
		t.Errorf("the first turn is now %s: %s", first.Badge, first.Reason)
	}
}

func TestAScenarioRunsNoCommandThatNobodyApproved(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	p.Prompt("s1", "Greet less formally.")
	agentEdits(p, "bin/greet.sh", "Hello", "Hi")
	p.Edit("s1", greetingFile, spawning("echo ran | tee ../ran"))
	c.Call("scenario", `{"action": "run"}`, "nobody has approved")
	c.Call("verify", runVerify, "nobody has approved")
	sentBack(p, "nobody has approved")
	p.Sh("proofmark trust --revoke")
	commandSays(p, 2, "proofmark trust", "scenario", "run")
	commandSays(p, 3, "Unverified", "verify")
	if _, err := os.Stat(p.Path("../ran")); err == nil {
		t.Fatal("the command ran")
	}

	p.Sh("proofmark trust && proofmark scenario run greeting")
	c.Call("scenario", `{"action": "run"}`, "✓ scenario:greeting")
	p.Write(greetingFile, spawning("echo committed"))
	p.Sh("git add .proofmark && git commit -qm scenario")
	c.Call("scenario", `{"action": "run"}`, "✓ scenario:greeting")
}

func TestASecretBecomesAParameter(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	c := p.MCP()
	p.Replace("bin/greet.sh", "Hello", "Hi")
	c.Call("tdt_spawn",
		`{"command": "echo \"$API_TOKEN\"; test ${#API_TOKEN} = 13", "env": {"API_TOKEN": "made-up-value"}}`)
	c.Call("tdt_wait", `{"exitCode": 0, `+patient+`}`)
	c.Call("scenario", `{"action": "save", "name": "token"}`, "PROOFMARK_PARAM_API_TOKEN")
	commandSays(p, 3, "the parameter api_token has no value", "scenario", "run")
	p.Sh("proofmark config set --local params.api_token too-short")
	commandSays(p, 1, "step 2", "scenario", "run")
	p.Env = append(p.Env, "PROOFMARK_PARAM_API_TOKEN=made-up-value")
	commandSays(p, 0, "1 passed", "scenario", "run")
	nowhereStored(p, "made-up-value")
}

func TestABrokenOrIdleScenarioCostsOnlyItself(t *testing.T) {
	t.Parallel()
	p := greeter(t)
	p.Replace("bin/greet.sh", "Hello", "Hi")
	p.Write(".proofmark/scenarios/broken.json", "{\n\"version\": 1,\n\"step\": []}")
	p.Write(greetingFile,
		`{"version": 1, "paths": ["bin"], "steps": [{"tool": "tdt_spawn", "args": {"command": "echo hi"}}, {"tool": `+
			`"tdt_screen"}]}`)
	commandSays(p, 3, "no step of it expects anything", "verify")
	p.Write(greetingFile, spawning("echo hi"))
	commandSays(p, 3, "the project's own program", "verify")
	p.Write(greetingFile, spawning("echo Ada | sh bin/greet.sh"))
	commandSays(p, 0, `.proofmark/scenarios/broken.json:3: unknown key "step"`, "verify")
	p.Write("../outside.json", spawning("echo outside"))
	p.Sh("ln -s ../../../outside.json .proofmark/scenarios/link.json")
	commandSays(p, 2, "not a plain file in the workspace", "scenario", "show", "link")
}

func TestScenariosOfDifferentPlatformsReplayAtOnce(t *testing.T) {
	t.Parallel()
	p := cycleProject(t, "greet", `"terminal.enable": true, "backend.enable": true,
		"apps": [{"name": "partner", `+
		`"command": "touch ../b; until [ -e ../a ]; do sleep 0.1; done; echo met; sleep 600"}]`)
	p.Write(".proofmark/scenarios/a.json", spawning("touch ../a; until [ -e ../b ]; do sleep 0.1; done"))
	p.Write(".proofmark/scenarios/b.json",
		`{"version": 1, "paths": ["bin"], "steps": [{"tool": "bedt_log", "args": {"expect": {"contains": "met"}, `+
			patient+`}}]}`)
	commandSays(p, 0, "✓ scenario:b", "scenario", "run")
}
