package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"proofmark/drivers/process"
	"proofmark/server/agents"
)

// NoClient names no client where one may be named.
const NoClient = "none"

// Limits of a headless run.
const (
	askTimeout     = 3 * time.Minute
	cycleTimeout   = 20 * time.Minute
	maxAnswerBytes = 8 << 20
)

// Adviser picks the client that answers questions: the one named, else the
// first whose command line is installed. It returns false if there is none.
func (p Project) Adviser(name string) (agents.Agent, bool, error) {
	if name == NoClient {
		return agents.Agent{}, false, nil
	}
	if name != "" {
		agent, err := agents.Named(p.Agents, name)
		if err == nil && agent.Headless == nil {
			err = fmt.Errorf("%s has no read-only headless run: choose another client", agent.Title)
		} else if err == nil && programOf(agent) == "" {
			err = fmt.Errorf("`%s` is not on PATH: install %s's command line, or choose another client",
				agent.Programs[0], agent.Title)
		}
		return agent, err == nil, err
	}
	for _, agent := range p.Agents {
		if agent.Headless != nil && programOf(agent) != "" {
			return agent, true, nil
		}
	}
	return agents.Agent{}, false, nil
}

// Ask puts one question to a client's model, which may read the workspace and
// change nothing. Proofmark's hooks are silent meanwhile, so it leaves no turn.
func (p Project) Ask(ctx context.Context, agent agents.Agent, question string) (string, error) {
	args, input := agent.Headless(question, p.Site().Trusted())
	return p.runClient(ctx, agent, args, input, askTimeout, "PROOFMARK_HOOKS=off")
}

// Verifiers lists the clients that can be handed a cycle: those that are set
// up here and have a command line for it.
func (p Project) Verifiers() []agents.Agent {
	health, _ := Health(p)
	var able []agents.Agent
	for i, client := range health {
		if agent := p.Agents[i]; client.Installed && agent.HeadlessVerify != nil && programOf(agent) != "" {
			able = append(able, agent)
		}
	}
	return able
}

// RunCycle has a client exercise the current changes, and returns what it said. It is an ordinary
// turn, so its verdict counts only with evidence.
func (p Project) RunCycle(ctx context.Context, agent agents.Agent, cycle string) (string, error) {
	args, input := agent.HeadlessVerify("report the " + cycle + " cycle, and save a scenario if it passes")
	return p.runClient(ctx, agent, args, input, cycleTimeout)
}

func (p Project) runClient(
	ctx context.Context, agent agents.Agent, args []string, input string, timeout time.Duration, env ...string,
) (string, error) {
	cmd := exec.Command(programOf(agent), args...)
	stdout, stderr := &capped{room: maxAnswerBytes}, &capped{room: 4 << 10}
	cmd.Dir, cmd.Env = p.Engine.Workspace().Root, append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), stdout, stderr
	tree, err := process.Start(cmd)
	if err != nil {
		return "", fmt.Errorf("it did not start: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it gave no answer in %.0f minutes", timeout.Minutes()))
	defer cancel()
	select {
	case <-tree.Done():
	case <-ctx.Done():
		tree.End()
		tree.Wait()
		return "", context.Cause(ctx)
	}
	code := tree.Wait()
	answer, err := agent.HeadlessAnswer(stdout.data)
	switch {
	case stdout.room < 0:
		return "", fmt.Errorf("it printed more than %d MiB", maxAnswerBytes>>20)
	case err != nil && code != 0 && len(stdout.data) == 0:
		return "", fmt.Errorf("it exited with %d: %.200q", code, strings.TrimSpace(string(stderr.data)))
	}
	return answer, err
}

// capped keeps the start of a stream. Its room is negative once some is lost.
type capped struct {
	data []byte
	room int
}

func (c *capped) Write(chunk []byte) (int, error) {
	c.data = append(c.data, chunk[:min(len(chunk), max(c.room, 0))]...)
	c.room -= len(chunk)
	return len(chunk), nil
}

// askFor asks, and decodes the first object of the answer that has the key.
// Models wrap their JSON in sentences and fences.
func (p Project) askFor(ctx context.Context, agent agents.Agent, question, key string, into any) error {
	answer, err := p.Ask(ctx, agent, question)
	if err != nil {
		return err
	}
	answer = answer[:min(len(answer), 64<<10)]
	for at := range len(answer) {
		var object map[string]json.RawMessage
		if answer[at] != '{' || json.NewDecoder(strings.NewReader(answer[at:])).Decode(&object) != nil ||
			object[key] == nil {
			continue
		}
		if json.NewDecoder(strings.NewReader(answer[at:])).Decode(into) == nil {
			return nil
		}
	}
	return errors.New("its answer was not the JSON that it was asked for")
}
