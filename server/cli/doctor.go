package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proofmark/features/bug"
	"proofmark/features/engine"
	"proofmark/server/render"
	"proofmark/server/setup"
)

func newDoctor(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether each client's hooks are installed, trusted and firing",
		Long: "Looks at the workspace, each client and each enabled platform, and gives the fix for\n" +
			"every fault. It changes nothing. Exit code: 0 if all is well, 1 if it found a fault.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		diagnosis, err := setup.Doctor(ctx, env.project(e))
		if err != nil {
			return err
		}
		diagnosis.Log = bug.Recent(10, time.Now().AddDate(0, 0, -7))
		err = env.report(*asJSON, diagnosis, func(render.Terminal) string { return diagnosisText(diagnosis) })
		if err == nil && diagnosis.Count() > 0 {
			return exitCode(exitFailed)
		}
		return err
	})
	return cmd
}

func diagnosisText(d setup.Diagnosis) string {
	var text strings.Builder
	section := func(inUse bool, name, state string, faults []setup.Fault) {
		mark := "✓"
		if len(faults) > 0 {
			mark = "✗"
		} else if !inUse {
			mark = "–"
		}
		fmt.Fprintf(&text, "%s %-14s %s\n", mark, name, render.Clean(state))
		for _, fault := range faults {
			fmt.Fprintf(&text, "    %s\n      fix: %s\n", render.Clean(fault.Problem), render.Clean(fault.Fix))
		}
	}
	either := func(is bool, yes, no string) string {
		if is {
			return yes
		}
		return no
	}

	section(true, "Workspace", fmt.Sprintf("%s: %s mode, %s, %s", d.Root, d.Mode,
		either(d.Trusted, "trusted", "not trusted"), render.Count(d.Checks, "check")), d.Faults)
	waiting := 0
	for _, client := range d.Clients {
		state := either(client.Detected, "not installed; `proofmark install --client "+client.Name+"` adds it",
			"not found on this machine")
		if client.Installed {
			state = fmt.Sprintf("installed (%s), %s, %s", client.Scope,
				either(client.Trusted, "trusted", "trust pending"),
				either(client.LastFired.IsZero(), "never fired",
					"last fired "+client.LastFired.Local().Format(time.DateTime)))
		}
		section(client.Installed, client.Title, state, client.Faults)
		for _, step := range client.Waiting {
			waiting++
			fmt.Fprintf(&text, "    %s\n      next: %s\n", render.Clean(step.Problem), render.Clean(step.Fix))
		}
	}
	for _, platform := range d.Platforms {
		section(platform.Needed, platform.Name, either(platform.Available, "ready", "cannot run here")+
			either(platform.Needed, "", "; no file of this workspace needs it"), platform.Faults)
	}
	if len(d.Log) > 0 {
		section(false, "Log", "what Proofmark went on without this week, in any workspace", nil)
		for _, line := range d.Log {
			fmt.Fprintf(&text, "    %s\n", render.Clean(line))
		}
	}
	well := either(waiting == 0, "All is well.",
		"No faults. Waiting for you: "+render.Count(waiting, "step")+", above.")
	return text.String() + "\n" + either(d.Count() == 0, well, "Found "+render.Count(d.Count(), "fault")+".") + "\n"
}
