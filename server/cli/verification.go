package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/server/agents"
)

func newVerification(env *Env) *cobra.Command {
	mode := &cobra.Command{
		Use:       "mode off|monitor|assist|auto|enforce",
		Short:     "Set what happens at the agent's stop",
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"off", "monitor", "assist", "auto", "enforce"},
	}
	modeLayer := layerFlags(mode)
	mode.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		return env.set(e, modeLayer(), "verification.mode", args[0])
	})

	model := &cobra.Command{Use: "model NAME", Short: "Pin the verifier sub-agent's model", Args: cobra.ExactArgs(1)}
	modelLayer := layerFlags(model)
	client := model.Flags().String("client", "", "pin it for one `CLIENT` only")
	model.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		key := "verification.model"
		if *client != "" {
			agent, err := agents.Named(env.Agents, *client)
			if err != nil {
				return err
			}
			if !agent.HasVerifier {
				env.warn(agent.Title + " has no verifier sub-agent, so nothing was changed")
				return nil
			}
			key += "." + *client
		}
		return env.set(e, modelLayer(), key, strconv.Quote(args[0]))
	})

	cmd := parent("verification", "Set the mode, its strictness and the verifier's model", mode, model,
		parent("auto", "Switch between enforce and assist",
			switches(env, "verification.auto", "Use enforce", "Use assist")...),
		parent("strict", "Refuse or accept N/A and blocked verdicts",
			switches(env, "verification.strict", "Refuse them", "Accept them")...),
		parent("fix", "Say whether a fail verdict must be fixed",
			switches(env, "verification.fix", "Send a fail back", "Let a fail end the turn")...),
	)
	cmd.AddCommand(switches(env, "verification.enable", "Leave the monitor mode",
		"Only record turns, as in the monitor mode")...)
	return cmd
}

func newPlatforms(env *Env) []*cobra.Command {
	var commands []*cobra.Command
	for _, platform := range env.Platforms {
		name := platform.Name
		commands = append(commands, parent(name, "Turn the "+name+" cycle on or off",
			switches(env, name+".enable", "Turn it on: "+platform.Summary, "Turn it off")...))
	}
	return commands
}

// switches makes the enable and disable commands of a boolean setting.
func switches(env *Env, key, enable, disable string) []*cobra.Command {
	one := func(use, short string, on bool) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
		layer := layerFlags(cmd)
		cmd.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
			return env.set(e, layer(), key, strconv.FormatBool(on))
		})
		return cmd
	}
	return []*cobra.Command{one("enable", enable, true), one("disable", disable, false)}
}
