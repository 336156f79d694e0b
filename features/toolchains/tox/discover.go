package tox

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

// manifests lists the files that may hold tox's settings, in the order in which it looks.
func manifests() []string { return []string{"tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"} }

func find(t *discover.Tree, dirs []string) []discover.Project {
	var projects []discover.Project
	for _, dir := range dirs {
		commands := read(t, dir)
		// The environment "py" has the commands that all share, and the Python that tox itself runs on.
		for _, env := range []string{"test", "tests", "py"} {
			s := discover.Script{
				Tree: t, Name: "test", Kind: protocol.KindTest, Text: commands[env],
				Commands: t.Commands(commands[env]),
			}
			if s.Usable() {
				if s.TrueKind() == protocol.KindTest {
					check := wrapper.NewCheck(dir, "tox", s, "tox", "-e", env)
					projects = append(projects, discover.Project{Dir: dir, Checks: []protocol.Check{check}})
				}
				break
			}
		}
	}
	return projects
}

// read returns the commands of each environment that has its own.
func read(t *discover.Tree, dir string) map[string]string {
	if t.Has(dir, "tox.ini") {
		return fromINI(t.Text(dir, "tox.ini"))
	}
	if text := t.Text(dir, "setup.cfg"); strings.Contains(text, "[tox:tox]") {
		return fromINI(text)
	}
	var pyproject struct{ Tool struct{ Tox settings } }
	own := &pyproject.Tool.Tox
	if strings.Contains(t.Text(dir, "pyproject.toml"), "[tool.tox") {
		t.Parse(dir, "pyproject.toml", func(data []byte) error { return toml.Unmarshal(data, &pyproject) })
	} else if t.Has(dir, "tox.toml") && !t.Parse(dir, "tox.toml", func(data []byte) error {
		return toml.Unmarshal(data, own)
	}) {
		return nil
	}
	if own.INI != "" {
		return fromINI(own.INI)
	}
	commands := map[string]string{"py": own.Base.script()}
	for name, env := range own.Env {
		commands[name] = env.script()
	}
	return commands
}

// settings are tox's in TOML.
type settings struct {
	INI  string      `toml:"legacy_tox_ini"`
	Base environment `toml:"env_run_base"`
	Env  map[string]environment
}

type environment struct{ Commands []any }

func (e environment) script() string {
	var task wrapper.Task
	for _, command := range e.Commands {
		var words []string
		items, _ := command.([]any)
		for _, item := range items {
			// A table stands for what tox fills in, such as the arguments from its command line.
			if table, isTable := item.(map[string]any); isTable {
				item = table["default"]
			}
			words = append(words, discover.Leaves(item)...)
		}
		task.Add(shell.Join(words...))
	}
	return withoutPlaceholders(strings.Join(task.Lines, "\n"))
}

func fromINI(text string) map[string]string {
	tasks, env, inCommands := wrapper.NewFile(), "", false
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		trimmed := strings.TrimSpace(line)
		indented := line[0] == ' ' || line[0] == '\t'
		key, value, _ := strings.Cut(trimmed, "=")
		switch {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case indented && inCommands:
			tasks.Task(env).Add(trimmed)
		case trimmed[0] == '[':
			env, inCommands = "", false
			if name, ok := strings.CutPrefix(strings.Trim(trimmed, "[]"), "testenv"); ok {
				env = cmp.Or(strings.TrimPrefix(name, ":"), "py")
			}
		default:
			if inCommands = strings.TrimSpace(key) == "commands"; inCommands {
				tasks.Task(env).Add(value)
			}
		}
	}
	// A line such as "py39: pytest" is for some environments only.
	conditional := regexp.MustCompile(`(?m)^[\w!{},.-]+: .*\n?`)
	commands := map[string]string{}
	for name, task := range tasks.Tasks {
		commands[name] = withoutPlaceholders(conditional.ReplaceAllString(strings.Join(task.Lines, "\n"), ""))
	}
	return commands
}

// withoutPlaceholders fills in those of tox's placeholders that say which program runs, and with what.
func withoutPlaceholders(script string) string {
	if !strings.Contains(script, "{") {
		return script
	}
	script = strings.NewReplacer("{envpython}", "python", "{env_python}", "python").Replace(script)
	return regexp.MustCompile(`\{posargs(?::([^{}]*))?\}`).ReplaceAllString(script, "$1")
}
