package taskfile

import (
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

// manifests lists a Taskfile's names, in the order in which Task looks for them.
func manifests() []string {
	return []string{
		"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml",
		"Taskfile.dist.yml", "taskfile.dist.yml", "Taskfile.dist.yaml", "taskfile.dist.yaml",
	}
}

func find(t *discover.Tree, dirs []string) []discover.Project {
	var projects []discover.Project
	var included []string
	for _, dir := range dirs {
		if holdsOnly(t, dir, included) {
			continue
		}
		l := load(t, dir)
		for _, file := range l.files {
			included = append(included, file.path)
		}
		checks := l.Checks(t, dir)
		for _, kind := range []protocol.Kind{protocol.KindTest, protocol.KindLint} {
			if l.Tasks[string(kind)] == nil {
				checks = append(checks, l.includedChecks(t, dir, kind, included)...)
			}
		}
		projects = append(projects, discover.Project{Dir: dir, Checks: checks})
	}
	return projects
}

// holdsOnly reports whether a folder has nothing in it but some of these files. A folder of included
// Taskfiles is no sub-project: its tasks are meant to run in the folder that includes them.
func holdsOnly(t *discover.Tree, dir string, files []string) bool {
	return slices.Contains(files, path.Join(dir, t.First(dir, manifests()...))) &&
		!slices.ContainsFunc(t.Glob(dir, "*", len(files)+1), func(file string) bool {
			return !slices.Contains(files, file) && path.Ext(file) != ".md"
		})
}

// taskList is the tasks of a folder's Taskfile, with those of the files that it includes.
type taskList struct {
	wrapper.File
	files []taskfile
	// definedIn gives the path of each task's file.
	definedIn map[string]string
}

func load(t *discover.Tree, dir string) taskList {
	l := taskList{File: wrapper.NewFile("task"), files: readAll(t, dir), definedIn: map[string]string{}}
	l.Variables[".CLI_ARGS"] = ""
	var env []string // Every task sees the environment of every file.
	for _, file := range l.files {
		if env = slices.AppendSeq(env, maps.Keys(file.Env)); file.Dotenv != nil {
			env = append(env, "dotenv")
		}
	}
	for _, file := range l.files {
		for _, name := range slices.Sorted(maps.Keys(file.Tasks)) {
			l.add(file, name, env)
		}
	}
	return l
}

// read is load for a wrapper.Skipper.
func read(t *discover.Tree, dir string) (file wrapper.File, found bool) {
	return load(t, dir).File, t.First(dir, manifests()...) != ""
}

// add adds one task of a file, under each name by which it can be called.
func (l taskList) add(file taskfile, name string, env []string) {
	fields, isTable := file.Tasks[name].(map[string]any)
	if !isTable {
		fields = map[string]any{"cmds": file.Tasks[name]}
	}
	fullName := file.prefixes[0] + name
	// Such a task would wait, or refuse to start.
	if fields["prompt"] != nil || fields["requires"] != nil || fields["watch"] == true ||
		(fields["internal"] == true || file.internal) && isUsual(fullName) || slices.Contains(file.excludes, name) {
		l.NeedInput[fullName] = new(wrapper.Task)
		l.addSteps(l.NeedInput[fullName], file, fields)
		return
	}
	task := l.Task(fullName)
	l.definedIn[fullName] = file.path
	task.Skippable = fields["sources"] != nil || fields["status"] != nil
	for _, prefix := range file.prefixes {
		for _, alias := range append(discover.Leaves(fields["aliases"]), name) {
			if prefix+alias != fullName {
				l.Task(prefix + alias).Add(l.Call(fullName))
			}
		}
		// A namespace's own name calls its default task, unless a task has that name.
		if namespace := strings.TrimSuffix(prefix, ":"); name == "default" && namespace != "" &&
			l.Tasks[namespace] == nil && !file.internal {
			l.Task(namespace).Add(l.Call(fullName))
		}
	}
	if l.addSteps(task, file, fields); len(task.Lines) > 0 {
		own, _ := fields["env"].(map[string]any)
		task.AddVariables(slices.AppendSeq(slices.Clone(env), maps.Keys(own))...)
		if fields["dotenv"] != nil {
			task.AddVariables("dotenv")
		}
	}
}

// includedChecks returns a check for each included task such as go:test. It leaves out the Taskfiles
// of sub-projects, which have checks of their own. included lists the paths of all included files.
func (l taskList) includedChecks(
	t *discover.Tree, dir string, kind protocol.Kind, included []string,
) (checks []protocol.Check) {
	for _, file := range l.files {
		fields, _ := file.Tasks[string(kind)].(map[string]any)
		isSubProject := slices.Contains(manifests(), path.Base(file.path)) &&
			t.Entries(path.Dir(file.path)) != nil &&
			!holdsOnly(t, path.Dir(file.path), included)
		name := file.prefixes[0] + string(kind)
		if file.internal || fields["internal"] == true || isSubProject || strings.HasPrefix(name, "-") ||
			slices.ContainsFunc(checks, func(c protocol.Check) bool { return strings.HasSuffix(c.ID, "task:"+name) }) {
			continue
		}
		if s := l.Script(t, name, kind); s.Usable() {
			checks = append(checks, wrapper.NewCheck(dir, "task", s, "task", name))
		}
	}
	return checks
}

// filesOf returns the paths of the Taskfiles that define what a check runs. It returns none for a
// check that is more than a call of Task for one task.
func filesOf(t *discover.Tree, check protocol.Check) []string {
	words := toolchains.SoleCommand(check, "task")
	words = slices.DeleteFunc(words, func(word string) bool { return word == "--force" })
	if len(words) != 2 {
		return nil
	}
	l, paths := load(t, check.Cwd), t.Present(check.Cwd, manifests()...)
	for _, name := range l.Called(words[1]) {
		if file := l.definedIn[name]; file != "" && !slices.Contains(paths, file) {
			paths = append(paths, file)
		}
	}
	return paths
}

// isUsual reports whether a task of this name would become a check.
func isUsual(name string) bool {
	return slices.Contains([]string{"test", "check", "build", "lint"}, name)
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

// addSteps adds the commands of a task, and its calls of other tasks.
func (l taskList) addSteps(task *wrapper.Task, file taskfile, fields map[string]any) {
	if !runsHere(fields) {
		return
	}
	own, _ := fields["vars"].(map[string]any)
	local := wrapper.File{Variables: maps.Clone(file.variables)}
	maps.Copy(local.Variables, variables(own))
	dir, _ := fields["dir"].(string)
	dir = file.resolve(file.workDir, local.Expand(dir))
	all := slices.Concat(steps(fields["deps"], "task"), steps(fields["cmd"], "cmd"), steps(fields["cmds"], "cmd"))
	for _, step := range all {
		if !runsHere(step) {
			continue
		}
		// A condition that is not met passes like an error that is ignored.
		mayFail := fields["ignore_error"] == true || step["ignore_error"] == true || fields["if"] != nil ||
			step["if"] != nil
		if called, ok := step["task"].(string); ok {
			task.AddScript("", l.Call(file.fullName(local.Expand(called))), mayFail)
			given, _ := step["vars"].(map[string]any)
			task.AddVariables(slices.Collect(maps.Keys(given))...)
		} else if script, ok := step["cmd"].(string); ok {
			task.AddScript(dir, local.Expand(script), mayFail)
		} else if script, ok := step["defer"].(string); ok {
			task.Deferred = append(task.Deferred, local.Expand(script))
		}
	}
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
