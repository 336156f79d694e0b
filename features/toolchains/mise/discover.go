package mise

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/wrapper"
)

// manifests lists the settings files of a folder. A later one overrides an earlier one's tasks.
func manifests() []string { return []string{"mise.toml", ".mise.toml"} }

func find(t *discover.Tree, dirs []string) []discover.Project {
	// The top folder's settings may lie in a hidden folder, which the search for manifests passes over.
	if !slices.Contains(dirs, ".") {
		dirs = slices.Insert(slices.Clone(dirs), 0, ".")
	}
	var projects []discover.Project
	for _, dir := range dirs {
		if file, found := read(t, dir); found {
			projects = append(projects, discover.Project{Dir: dir, Checks: file.Checks(t, dir)})
		}
	}
	return projects
}

// read returns the tasks of a folder. With a file that cannot be read mise runs none, so there are none.
func read(t *discover.Tree, dir string) (file wrapper.File, found bool) {
	file = wrapper.NewFile("mise", "run")
	tasks, env := map[string]any{}, map[string]any{}
	inFolders := []string{".config/mise/config.toml", ".config/mise.toml", ".mise/config.toml", "mise/config.toml"}
	for _, name := range append(inFolders, manifests()...) {
		var settings struct {
			Tasks map[string]any
			Env   any
		}
		if !t.Has(dir, name) {
			continue
		}
		if found = true; !t.Parse(dir, name, func(data []byte) error { return toml.Unmarshal(data, &settings) }) {
			return file, true
		}
		maps.Copy(tasks, settings.Tasks)
		if table, isTable := settings.Env.(map[string]any); isTable {
			maps.Copy(env, table)
		} else if settings.Env != nil {
			env["_"] = settings.Env
		}
	}
	if found {
		addScriptTasks(t, dir, file)
	}
	names := slices.Sorted(maps.Keys(tasks))
	for _, name := range names {
		fields, isTable := tasks[name].(map[string]any)
		if !isTable {
			fields = map[string]any{"run": tasks[name]}
		}
		addTask(file, name, fields, names)
	}
	for _, task := range file.Tasks {
		if len(task.Lines) > 0 {
			task.AddVariables(slices.Collect(maps.Keys(env))...)
		}
	}
	return file, found
}

// addScriptTasks adds the tasks with a usual name that are scripts in one of mise's folders.
func addScriptTasks(t *discover.Tree, dir string, file wrapper.File) {
	for _, folder := range []string{"mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"} {
		if !t.Has(dir, folder) {
			continue
		}
		for _, name := range []string{"test", "check", "build", "lint"} {
			script := t.First(dir, folder+"/"+name+"/_default", folder+"/"+name+".sh", folder+"/"+name)
			if script != "" && t.IsFile(dir, script) {
				// Its heading may name other tasks, which could be skipped too.
				skippable := discover.ContainsAny(t.Text(dir, script), "sources=", "sources =", "depends")
				file.Tasks[name] = &wrapper.Task{Lines: []string{"./" + script}, Skippable: skippable}
			}
		}
	}
}

func addTask(file wrapper.File, name string, fields map[string]any, all []string) {
	if fields["confirm"] != nil {
		return // It would wait for an answer.
	}
	task := file.Task(name)
	task.Skippable = task.Skippable || fields["sources"] != nil || fields["extends"] != nil
	call := func(tasks any) {
		for _, pattern := range taskNames(tasks) {
			matching := slices.DeleteFunc(slices.Clone(all), func(other string) bool {
				matches, _ := path.Match(pattern, other) // A bad pattern is taken for a name.
				return !matches || other == name
			})
			if len(matching) == 0 {
				matching = []string{pattern}
			}
			for _, other := range matching {
				task.Add(file.Call(other))
			}
		}
	}
	dir, _ := fields["dir"].(string)
	dir = strings.NewReplacer("{{config_root}}", "", "{{ config_root }}", "", "{{cwd}}", "").Replace(dir)
	dir = strings.TrimPrefix(dir, "/")
	call(fields["depends"])
	for _, step := range list(fields["run"]) {
		if script, isScript := step.(string); isScript {
			addScript(task, dir, script)
		} else {
			call(step)
		}
	}
	if script, ok := fields["file"].(string); ok {
		task.AddScript(dir, "./"+strings.TrimPrefix(script, "./"), false)
	}
	call(fields["depends_post"])
	if env, _ := fields["env"].(map[string]any); len(task.Lines) > 0 {
		task.AddVariables(slices.Collect(maps.Keys(env))...)
	}
	for _, alias := range discover.Leaves(fields["alias"]) {
		file.Task(alias).Add(file.Call(name))
	}
}

// addScript adds a task's script. mise stops at the first line that fails, unless the script names its own interpreter.
func addScript(task *wrapper.Task, dir, script string) {
	script = strings.TrimSpace(strings.ReplaceAll(script, "\\\n", " "))
	last := strings.LastIndexByte(script, '\n') + 1
	goesOn := strings.HasPrefix(script, "#!") && !discover.ContainsAny(script, " -e", "errexit")
	task.AddScript(dir, script[:last], goesOn)
	task.AddScript(dir, script[last:], false)
}

// taskNames reads the ways to name other tasks: "a", ["a", "b"], {task = "a"} and {tasks = ["a", "b"]}.
func taskNames(value any) (names []string) {
	for _, item := range list(value) {
		if table, isTable := item.(map[string]any); isTable {
			item = []any{table["task"], table["tasks"]}
		}
		names = append(names, discover.Leaves(item)...)
	}
	return names
}

// list returns a value that may be one item or several as a list.
func list(value any) []any {
	if items, isList := value.([]any); isList || value == nil {
		return items
	}
	return []any{value}
}
