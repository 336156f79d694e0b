package checks

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// maxConfigDepth bounds a chain of tsconfig files, which may be a circle.
const maxConfigDepth = 8

// tscLeavesOut finds the sources that a script of nothing but tsc never reads.
func tscLeavesOut(check protocol.Check, file string, files fs.FS) string {
	if !among(".ts .tsx .mts .cts .js .jsx .mjs .cjs", path.Ext(file)) {
		return ""
	}
	why := ""
	for line := range strings.Lines(check.Script) {
		for _, words := range shell.Commands(line) {
			if words = shell.Unwrap(words); len(words) == 0 || among("echo rm rimraf", words[0]) {
				continue
			}
			if words[0] != "tsc" {
				return ""
			}
			config, follows := tscProject(check.Cwd, words[1:])
			if !discover.Exists(files, config) || tsIncludes(files, config, file, follows, 0) {
				return ""
			}
			why = config + " does not include it"
		}
	}
	return why
}

// tscProject returns the config that tsc reads, and whether it follows references.
func tscProject(dir string, args []string) (config string, follows bool) {
	for i, arg := range args {
		follows = follows || among("-b --build", arg)
		if i > 0 && among("-p --project -b --build", args[i-1]) && !strings.HasPrefix(arg, "-") {
			config = arg
		}
	}
	return tsconfigAt(dir, config), follows
}

func tsconfigAt(dir, name string) string {
	if strings.HasSuffix(name, ".json") {
		return path.Join(dir, name)
	}
	return path.Join(dir, name, "tsconfig.json")
}

// tsconfig holds its lists as paths from the workspace's root.
type tsconfig struct {
	Extends                 any
	Files, Include, Exclude []string
	References              []struct{ Path string }
	CompilerOptions         struct{ AllowJs, CheckJs *bool }
}

func readTsconfig(files fs.FS, name string, depth int) tsconfig {
	var config, base tsconfig
	plain, _ := hujson.Standardize([]byte(discover.Text(files, name) + "\n"))
	_ = json.Unmarshal(plain, &config) // tsc itself fails on a broken one.
	dir := path.Dir(name)
	if extends, _ := config.Extends.(string); strings.HasPrefix(extends, ".") && depth < maxConfigDepth {
		base = readTsconfig(files, path.Join(dir, strings.TrimSuffix(extends, ".json")+".json"), depth+1)
	}
	for list, inherited := range map[*[]string][]string{&config.Files: base.Files, &config.Include: base.Include, &config.Exclude: base.Exclude} {
		for i, entry := range *list {
			if rest, found := strings.CutPrefix(entry, "${configDir}"); found {
				(*list)[i] = path.Join("**", rest)
			} else {
				(*list)[i] = path.Join(dir, entry)
			}
		}
		if *list == nil {
			*list = inherited
		}
	}
	if config.CompilerOptions.AllowJs == nil && config.CompilerOptions.CheckJs == nil {
		config.CompilerOptions = base.CompilerOptions
	}
	return config
}

func tsIncludes(files fs.FS, name, file string, follows bool, depth int) bool {
	config, dir := readTsconfig(files, name, 0), path.Dir(name)
	for _, reference := range config.References {
		if follows && depth < maxConfigDepth && tsIncludes(files, tsconfigAt(dir, reference.Path), file, true, depth+1) {
			return true
		}
	}
	on := func(option *bool) bool { return option != nil && *option }
	if strings.Contains(path.Ext(file), "js") && !on(config.CompilerOptions.AllowJs) && !on(config.CompilerOptions.CheckJs) {
		return false
	}
	if config.Files == nil && config.Include == nil {
		config.Include = []string{dir}
	}
	// What lies beside or below an entry point is taken to be imported by it.
	entered := slices.ContainsFunc(slices.Concat(config.Files, config.Include), func(entry string) bool {
		return entry == file || among("index main", strings.TrimSuffix(path.Base(entry), path.Ext(entry))) &&
			discover.Within(path.Dir(entry), file) && !judge.IsTest(file)
	})
	return entered || judge.Matches(config.Include, file) && !judge.Matches(config.Exclude, file)
}

// typeCheckerLeavesOut finds the sources outside those that pyproject.toml gives to mypy or pyright.
func typeCheckerLeavesOut(check protocol.Check, file string, files fs.FS) string {
	var config struct {
		Tool struct {
			Mypy    struct{ Files any }
			Pyright struct{ Include any }
		}
	}
	_ = toml.Unmarshal([]byte(discover.Text(files, path.Join(check.Cwd, "pyproject.toml"))), &config)
	setting := config.Tool.Mypy.Files
	if strings.HasSuffix(check.ID, ":pyright") {
		setting = config.Tool.Pyright.Include
	}
	var roots []string
	switch setting := setting.(type) {
	case string:
		roots = strings.Fields(strings.ReplaceAll(setting, ",", " "))
	case []any:
		for _, item := range setting {
			root, _ := item.(string)
			roots = append(roots, root)
		}
	}
	if path.Ext(file) == ".py" && len(roots) > 0 && !judge.Matches(roots, strings.TrimPrefix(file, check.Cwd+"/")) {
		return "it is outside the files that pyproject.toml gives to the type checker"
	}
	return ""
}
