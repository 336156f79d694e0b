package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"proofmark/features/config"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/setup"
)

func newChecksEdit(env *Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit",
		Short: "Choose the checks to configure, and which are required",
		Long: "Lists the configured checks, ticked, and the discovered ones. Space ticks or unticks a\n" +
			"check, r makes it required, c makes it conclusive, and Enter saves. An unticked check\n" +
			"leaves the settings; if it is a discovered one, it still runs as discovered. A check is\n" +
			"changed in the file that declares it. --global and --local say where new ones go.",
		Args: cobra.NoArgs,
	}
	layer := layerFlags(cmd)
	cmd.RunE = env.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
		terminal, ok := env.picker()
		if !ok {
			return errors.New("`checks edit` asks on a terminal, and there is none: " +
				"use `proofmark checks add` and `proofmark checks remove`")
		}
		declared, rows, err := env.editableChecks(ctx, e)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			fmt.Fprintln(env.Stdout, "No check to edit. `proofmark checks add` configures one by hand.")
			return nil
		}
		ticked, err := tick(ctx, terminal, "Which checks should be configured?", rows, func(s setup.Suggestion) bool {
			return slices.ContainsFunc(declared, func(d config.DeclaredCheck) bool { return d.ID == s.ID })
		})
		if err != nil {
			return err
		}
		return env.saveChecks(e, layer(), declared, rows, ticked)
	})
	return cmd
}

// editableChecks returns the checks in Proofmark's own settings, and the picker's rows: those
// checks in the same order, then the discovered ones that no file declares.
func (env *Env) editableChecks(
	ctx context.Context, e *engine.Engine,
) (own []config.DeclaredCheck, rows []setup.Suggestion, err error) {
	declared, err := config.DeclaredChecks(e.Workspace())
	if err != nil {
		return nil, nil, err
	}
	discovered, warnings, err := e.Catalog(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, check := range declared {
		if check.ForeignFile != "" {
			warnings = append(warnings, check.ID+" is left out: edit it in "+check.ForeignFile)
		} else {
			own, rows = append(own, check), append(rows, setup.Suggestion{Check: check.Check})
		}
	}
	for _, check := range discovered {
		isDeclared := slices.ContainsFunc(declared, func(d config.DeclaredCheck) bool { return d.ID == check.ID })
		if check.SameAs == "" && !isDeclared {
			rows = append(rows, setup.Suggestion{Check: check})
		}
	}
	env.warn(warnings...)
	return own, rows, nil
}

// saveChecks writes what the picker changed, and says so for each check. New checks go to layer.
func (env *Env) saveChecks(
	e *engine.Engine, layer config.Layer, declared []config.DeclaredCheck, rows, ticked []setup.Suggestion,
) error {
	ws, unchanged := e.Workspace(), true
	for i, row := range rows {
		isTicked := slices.ContainsFunc(ticked, func(s setup.Suggestion) bool { return s.ID == row.ID })
		where, what, warning := layer, "", ""
		var err error
		switch isNew := i >= len(declared); {
		// Only the settings can make a discovered check required, so that needs no tick.
		case isNew && (isTicked || row.Required):
			what = "Added " + row.ID + " as " + markOf(row.Check)
			warning, err = config.AddCheck(ws, where, checksOf(rows[i : i+1])[0])
		case isNew:
			continue
		case !isTicked:
			where, what = declared[i].Layer, "Removed "+row.ID
			warning, err = config.RemoveCheck(ws, where, row.ID)
		case markOf(row.Check) != markOf(declared[i].Check):
			where, what = declared[i].Layer, "Made "+row.ID+" "+markOf(row.Check)
			err = config.MarkCheck(ws, where, row.ID, row.Required, row.Conclusive)
		default:
			continue
		}
		unchanged = false
		if err := env.changed(e, where, what, warning, err); err != nil {
			return err
		}
	}
	if unchanged {
		fmt.Fprintln(env.Stdout, "Nothing changed.")
	}
	return nil
}

func markOf(check protocol.Check) string {
	switch {
	case check.Conclusive:
		return "conclusive"
	case check.Required:
		return "required"
	}
	return "not required"
}
