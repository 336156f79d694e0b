package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/protocol"
	"proofmark/server/render"
)

func formatters() map[string]func(protocol.Receipt) string {
	return map[string]func(protocol.Receipt) string{"markdown": render.Summary, "junit": render.JUnit, "github": render.GitHub}
}

func formatNames() []string { return slices.Sorted(maps.Keys(formatters())) }

// formats maps an absolute path, or "" for standard output, to what goes there.
type formats map[string]func(protocol.Receipt) string

// parseFormats reads the values of --format, so that a mistake is found before any check runs.
func (env *Env) parseFormats(values []string, asJSON bool) (formats, error) {
	all := formats{}
	for _, value := range values {
		name, path, toFile := strings.Cut(value, "=")
		format := formatters()[name]
		if format == nil {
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
		if all[path] != nil || asJSON && !toFile {
			return nil, fmt.Errorf("--format %s: another report goes to the same place; give each its own, as in --format %s=FILE", value, name)
		}
		all[path] = format
		env.annotates = env.annotates || name == "github" && !toFile
	}
	return all, nil
}

func (f formats) printed(t render.Terminal, receipt protocol.Receipt) string {
	if format := f[""]; format != nil {
		return format(receipt)
	}
	return t.Receipt(receipt)
}

func (f formats) save(receipt protocol.Receipt) (err error) {
	for path, format := range f {
		if path != "" {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(format(receipt)), 0o644))
		}
	}
	if err != nil {
		return fmt.Errorf("--format: %w", err)
	}
	return nil
}
