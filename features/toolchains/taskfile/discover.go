package taskfile

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/wrapper"
)

// manifests lists a Taskfile's names, in the order in which Task looks for them.
func manifests() []string {
	return []string{
		"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml",
		"Taskfile.dist.yml", "taskfile.dist.yml", "Taskfile.dist.yaml", "taskfile.dist.yaml",
	}
}

func find(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		file, _ := read(t, dir)
		projects[i] = discover.Project{Dir: dir, Checks: file.Checks(t, dir)}
	}
	return projects
}

// read returns the tasks of a folder's Taskfile. It does not follow includes: a call of an included
// task stays a plain line.
func read(t *discover.Tree, dir string) (file wrapper.File, found bool) {
	var taskfile struct {
		Vars, Env, Tasks map[string]any
		Dotenv           any
	}
	file = wrapper.NewFile("task")
	name := t.First(dir, manifests()...)
	if name == "" || !t.Parse(dir, name, func(data []byte) error { return decode(data, &taskfile) }) {
		return file, name != ""
	}
	file.Variables = variables(taskfile.Vars)
	file.Variables[".CLI_ARGS"] = ""
	for _, name := range slices.Sorted(maps.Keys(taskfile.Tasks)) {
		fields, isTable := taskfile.Tasks[name].(map[string]any)
		if !isTable {
			fields = map[string]any{"cmds": taskfile.Tasks[name]}
		}
		// Such a task would wait, or refuse to start.
		if fields["prompt"] != nil || fields["requires"] != nil || fields["watch"] == true ||
			fields["internal"] == true && isUsual(name) {
			continue
		}
		task := addTask(file, name, fields)
		if env, _ := fields["env"].(map[string]any); len(task.Lines) > 0 {
			task.AddVariables(slices.AppendSeq(slices.Collect(maps.Keys(env)), maps.Keys(taskfile.Env))...)
			if fields["dotenv"] != nil || taskfile.Dotenv != nil {
				task.AddVariables("dotenv")
			}
		}
	}
	return file, true
}

// isUsual reports whether a task of this name would become a check.
func isUsual(name string) bool {
	return slices.Contains([]string{"test", "check", "build", "lint"}, name)
}

// decode puts the library's list of faults on one line.
func decode(data []byte, into any) error {
	if err := yaml.Unmarshal(data, into); err != nil {
		cause := strings.NewReplacer("yaml: ", "", "unmarshal errors:\n", "").Replace(err.Error())
		return errors.New(strings.TrimSpace(cause))
	}
	return nil
}

// variables returns those with a plain value, by the name that a template uses.
func variables(declared map[string]any) map[string]string {
	plain := map[string]string{}
	for name, value := range declared {
		switch value.(type) {
		case string, int, bool:
			plain["."+name] = fmt.Sprint(value)
		}
	}
	return plain
}

func addTask(file wrapper.File, name string, fields map[string]any) *wrapper.Task {
	task := file.Task(name)
	task.Skippable = fields["sources"] != nil || fields["status"] != nil
	for _, alias := range discover.Leaves(fields["aliases"]) {
		file.Task(alias).Add(file.Call(name))
	}
	if !runsHere(fields) {
		return task
	}
	own, _ := fields["vars"].(map[string]any)
	local := wrapper.File{Variables: variables(own)}
	dir, _ := fields["dir"].(string)
	dir = strings.NewReplacer("{{.ROOT_DIR}}", "", "{{.TASKFILE_DIR}}", "", "{{.USER_WORKING_DIR}}", "").Replace(dir)
	dir = strings.TrimPrefix(dir, "/")
	all := slices.Concat(steps(fields["deps"], "task"), steps(fields["cmd"], "cmd"), steps(fields["cmds"], "cmd"))
	for _, step := range all {
		if !runsHere(step) {
			continue
		}
		// A condition that is not met passes like an error that is ignored.
		mayFail := fields["ignore_error"] == true || step["ignore_error"] == true || fields["if"] != nil ||
			step["if"] != nil
		if called, ok := step["task"].(string); ok {
			task.AddScript("", file.Call(called), mayFail)
			given, _ := step["vars"].(map[string]any)
			task.AddVariables(slices.Collect(maps.Keys(given))...)
		} else if script, ok := step["cmd"].(string); ok {
			task.AddScript(dir, local.Expand(script), mayFail)
		}
	}
	return task
}

// steps returns one step or a list of them as tables. A step that is only a string is the value of key.
func steps(value any, key string) (tables []map[string]any) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		table, isTable := item.(map[string]any)
		if !isTable {
			table = map[string]any{key: item}
		}
		tables = append(tables, table)
	}
	return tables
}

// runsHere reports whether a task or a step is meant for this machine. Task passes over any other in silence.
func runsHere(fields map[string]any) bool {
	platforms := discover.Leaves(fields["platforms"])
	return len(platforms) == 0 ||
		discover.HasAny(platforms, runtime.GOOS, runtime.GOARCH, runtime.GOOS+"/"+runtime.GOARCH)
}
