package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/features/config"
	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

func newConfig(env *Env) *cobra.Command {
	get := &cobra.Command{Use: "get KEY", Short: "Print a setting's value", Args: cobra.ExactArgs(1)}
	getJSON := jsonFlag(get)
	get.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		setting, err := config.Get(e.Workspace(), args[0])
		if err != nil {
			return err
		}
		if setting.Withheld {
			env.warn(setting.Key + " has no effect until you run `proofmark trust`")
		}
		return env.report(*getJSON, setting.Value, func(render.Terminal) string {
			return valueText(setting.Value) + "\n"
		})
	})

	set := &cobra.Command{
		Use: "set KEY VALUE", Short: "Write a setting; VALUE is JSON, or else a string", Args: cobra.ExactArgs(2),
	}
	setLayer := layerFlags(set)
	set.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		return env.set(e, setLayer(), args[0], args[1])
	})

	unset := &cobra.Command{Use: "unset KEY", Short: "Remove a setting", Args: cobra.ExactArgs(1)}
	unsetLayer := layerFlags(unset)
	unset.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, args []string) error {
		warning, err := config.Unset(e.Workspace(), unsetLayer(), args[0])
		return env.changed(e, unsetLayer(), "Unset "+args[0], warning, err)
	})

	list := &cobra.Command{Use: "list", Short: "List every setting, and where its value comes from", Args: cobra.NoArgs}
	listJSON := jsonFlag(list)
	list.RunE = env.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
		settings, err := config.List(e.Workspace())
		if err != nil {
			return err
		}
		if merged, err := e.Settings(); err == nil {
			env.warn(merged.Warnings...)
		}
		return env.report(*listJSON, settings, func(t render.Terminal) string { return settingsText(t, settings) })
	})

	schema := &cobra.Command{Use: "schema", Short: "Print the JSON Schema of the settings files", Args: cobra.NoArgs}
	schema.RunE = func(*cobra.Command, []string) error {
		_, err := env.Stdout.Write(config.Schema(env.Clients, env.Platforms))
		return err
	}
	return parent("config", "Read and write settings", get, set, unset, list, schema)
}

// layerFlags adds --global and --local, and returns the layer that they choose.
func layerFlags(cmd *cobra.Command) func() config.Layer {
	global := cmd.Flags().BoolP("global", "g", false, "write your own settings, for every project")
	local := cmd.Flags().Bool("local", false, "write .proofmark/config.local.json, which stays out of git")
	cmd.MarkFlagsMutuallyExclusive("global", "local")
	return func() config.Layer {
		switch {
		case *global:
			return config.Global
		case *local:
			return config.Local
		}
		return config.Project
	}
}

func (env *Env) set(e *engine.Engine, layer config.Layer, key, value string) error {
	warning, err := config.Set(e.Workspace(), layer, key, value)
	what := "Set " + key + " to " + value
	if strings.HasPrefix(key, "params") {
		what = "Set " + key // its value may be a secret
	}
	return env.changed(e, layer, what, warning, err)
}

// changed reports the result of an edit to the settings.
func (env *Env) changed(e *engine.Engine, layer config.Layer, what, warning string, err error) error {
	if err != nil {
		return err
	}
	path, err := config.Path(e.Workspace(), layer)
	if err != nil {
		return err
	}
	if rel, inside := e.Workspace().Rel(path); inside && layer != config.Global {
		path = rel
	}
	fmt.Fprintf(env.Stdout, "%s (%s).\n", render.Cut(render.Clean(what), 200), render.Clean(path))
	env.warn(warning)
	env.refresh(e)
	return nil
}

func valueText(value any) string {
	if text, ok := value.(string); ok {
		return render.CleanLines(text)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON or TOML
	return render.Clean(strings.TrimSpace(text.String()))
}

func settingsText(t render.Terminal, settings []protocol.Setting) string {
	width := 0
	for _, setting := range settings {
		width = max(width, len(setting.Key))
	}
	var b strings.Builder
	for _, setting := range settings {
		key, value, origin :=
			render.Pad(render.Clean(setting.Key), width), render.Clean(valueText(setting.Value)), "default"
		if setting.Value == nil {
			value = "–"
		}
		if setting.File != "" {
			key, origin = t.Bold(key), fmt.Sprintf("%s:%d", render.Clean(setting.File), setting.Line)
		}
		if setting.Withheld {
			origin += ", withheld until trusted"
		}
		fmt.Fprintf(&b, "%s  %s  %s\n", key, render.Pad(value, 10), t.Dim(origin))
	}
	return b.String()
}
