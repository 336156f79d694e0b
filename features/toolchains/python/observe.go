package python

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

//go:embed observer/*.py observer/*.cjs
var observer embed.FS

// observe has every Python process of a run load the observer, through a sitecustomize on PYTHONPATH.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	dir := filepath.Join(x.Scratch, "python")
	measured := slices.DeleteFunc(slices.Clone(x.Measure), func(file string) bool { return !measures(x.Check, file) })
	scripts, _ := fs.Sub(observer, "observer") // The name is valid.
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	err := errors.Join(os.CopyFS(dir, scripts),
		write("changed", pathEnds(x.Files, x.Changed)), write("measured", pathEnds(x.Files, measured)))
	if x.Thorough {
		err = errors.Join(err, write("thorough", ""))
	}
	if err != nil {
		return nil, err
	}
	search := dir
	if own := x.Getenv("PYTHONPATH"); own != "" {
		search += string(os.PathListSeparator) + own
	}
	x.Setenv("PYTHONPATH", search)
	return func(ctx context.Context, ended toolchains.Ended) toolchains.Record {
		return read(ctx, x, dir, measured, ended.Status == protocol.RunPassed)
	}, errors.Join(shimPython(x, dir), observePyright(x, dir))
}

// pathEnds lists the files' import paths, each ended by a zero byte. The observer matches them against the
// ends of paths, and so recognises installed copies too.
func pathEnds(files fs.FS, names []string) string {
	var list strings.Builder
	for _, name := range names {
		list.WriteString(filepath.FromSlash("/"+importPath(files, name)) + "\x00")
	}
	return list.String()
}

// shimPython puts the observer back on a PYTHONPATH that a script has replaced or dropped.
func shimPython(x *toolchains.Execution, dir string) error {
	// A discovered Python check runs no script that could change PYTHONPATH. A build system gets no
	// shim either, since it would save the shim's temporary path as the place of Python.
	buildSystem := toolchains.Mentions(x.Check, "cmake", "ctest", "meson", "configure")
	if x.Check.Ecosystem == "python" && len(x.Check.Argv) > 0 || buildSystem || !mayUsePython(x) {
		return nil
	}
	// The shim takes itself off the PATH. Otherwise pyenv would take it for the system's Python,
	// and the two would start each other for ever.
	lines := fmt.Sprintf(`case $PYTHONPATH in %[1]s | %[1]s:*) ;; `+
		`*) export PYTHONPATH=%[1]s"${PYTHONPATH:+:$PYTHONPATH}" ;; esac
rest=":$PATH:"
case $rest in *:%[2]s:*) rest=${rest%%%%:%[2]s:*}:${rest#*:%[2]s:}; rest=${rest#:}; PATH=${rest%%:} ;; esac`,
		shell.Join(dir), shell.Join(filepath.Join(x.Scratch, "bin")))
	var err error
	for _, program := range strings.Fields(starters) {
		err = errors.Join(err, x.Shim(program, lines))
	}
	return err
}

// starters are the programs through which a script starts Python.
const starters = "python python3 pytest py.test mypy coverage django-admin uv poetry pdm pipenv"

func mayUsePython(x *toolchains.Execution) bool {
	return toolchains.Mentions(x.Check, strings.Fields(starters)...) ||
		slices.ContainsFunc(x.Changed, func(file string) bool { return path.Ext(file) == ".py" }) ||
		slices.ContainsFunc(python().Manifests, func(name string) bool {
			return discover.Exists(x.Files, path.Join(x.Check.Cwd, name))
		})
}

// observePyright has Node load the script that lists what pyright checked.
func observePyright(x *toolchains.Execution, dir string) error {
	if !toolchains.Mentions(x.Check, "pyright", "basedpyright") {
		return nil
	}
	option := `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "pyright.cjs")) + `"`
	x.Setenv("NODE_OPTIONS", strings.TrimSpace(x.Getenv("NODE_OPTIONS")+" "+option))
	script := `case $NODE_OPTIONS in *%[1]s*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS "%[1]s ;; esac`
	return x.Shim("pyright", fmt.Sprintf(script, shell.Join(option)))
}
