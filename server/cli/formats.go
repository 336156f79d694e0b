package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/render"
)

// htmlFormat is the one format that needs more than the receipt.
const htmlFormat = "html"

func formatters() map[string]func(protocol.Report) string {
	of := func(format func(protocol.Receipt) string) func(protocol.Report) string {
		return func(report protocol.Report) string { return format(report.Receipt) }
	}
	return map[string]func(protocol.Report) string{
		"markdown": of(render.Summary), "junit": of(render.JUnit), "github": of(render.GitHub), htmlFormat: render.HTML,
	}
}

// formatFlag adds --format to a command.
func formatFlag(cmd *cobra.Command) *[]string {
	values := cmd.Flags().StringArray("format", nil,
		"write `FORMAT`[=FILE]: markdown, html, junit or github; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions(formatNames(), cobra.ShellCompDirectiveNoFileComp))
	return values
}

func formatNames() []string { return slices.Sorted(maps.Keys(formatters())) }

// formats maps an absolute path, or "" for standard output, to the name of the format that goes there.
type formats map[string]string

// parseFormats reads the values of --format, so that a mistake is found before any check runs.
func (env *Env) parseFormats(values []string, asJSON bool) (formats, error) {
	all := formats{}
	for _, value := range values {
		name, path, toFile := strings.Cut(value, "=")
		if formatters()[name] == nil {
			return nil, fmt.Errorf("--format %s: expected one of %s", value, strings.Join(formatNames(), ", "))
		}
		if toFile {
			if path == "" {
				return nil, fmt.Errorf("--format %s: a file's name must follow the =", value)
			}
			var err error
			if path, err = env.absolute(path); err != nil {
				return nil, err
			}
		}
		if all[path] != "" || asJSON && !toFile {
			return nil,
				fmt.Errorf("--format %s: another report goes to the same place; give each its own, "+
					"as in --format %s=FILE", value, name)
		}
		all[path] = name
		env.annotates = env.annotates || name == "github" && !toFile
	}
	return all, nil
}

// publish prints a receipt, as plain gives it unless a format takes its place, and writes the other
// formats to their files.
func (env *Env) publish(
	ctx context.Context, e *engine.Engine, f formats, asJSON bool, receipt protocol.Receipt,
	plain func(render.Terminal) string,
) (err error) {
	report := protocol.Report{Receipt: receipt}
	if slices.Contains(slices.Collect(maps.Values(f)), htmlFormat) {
		if report, err = e.Report(context.WithoutCancel(ctx), receipt); err != nil {
			return fmt.Errorf("--format %s: %w", htmlFormat, err)
		}
	}
	if f[""] != "" {
		plain = func(render.Terminal) string { return formatters()[f[""]](report) }
	}
	return errors.Join(env.report(asJSON, receipt, plain), f.save(report))
}

func (f formats) save(report protocol.Report) (err error) {
	for path, name := range f {
		if path != "" {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755),
				os.WriteFile(path, []byte(formatters()[name](report)), 0o644))
		}
	}
	if err != nil {
		return fmt.Errorf("--format: %w", err)
	}
	return nil
}
