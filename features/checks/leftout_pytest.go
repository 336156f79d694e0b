package checks

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
)

// pytestSkips says why pytest, given these arguments, does not collect a test file.
func (t testFile) pytestSkips(args []string) string {
	name := path.Base(t.file)
	named := strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py")
	if !named && (!judge.IsTest(t.file) || among("conftest.py __init__.py", name) ||
		!hasLineStarting(t.text(t.rel), "def test_", "async def test_", "class Test")) {
		return ""
	}
	why := t.pytestOverlooks(args, named)
	if why == "" || isImported(t.check, t.file, t.files, " "+t.stem()+" import", "."+t.stem()+" import", "import "+t.stem()+"\n", "."+t.stem()+"\n", "."+t.stem()+`"`) {
		return ""
	}
	return why
}

func (t testFile) pytestOverlooks(args []string, named bool) string {
	var configName, config string
	// The first file with a section for pytest is the only one that it reads.
	for _, name := range []string{"pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"} {
		if text := t.text(name); config == "" && (name == "pytest.ini" || containsAny(text, "[pytest]", "[tool.pytest", "[tool:pytest]")) {
			configName, config = name, text
		}
	}
	limited, asked := false, false
	for i, arg := range args {
		root, _, _ := strings.Cut(path.Clean(arg), "::")
		switch {
		case among("-c -o --override-ini --rootdir --config-file --pyargs", strings.Split(arg, "=")[0]):
			return ""
		case strings.HasPrefix(arg, "-") || i > 0 && among("--ignore --ignore-glob --deselect", args[i-1]):
		case root == t.rel:
			return ""
		default:
			asked = asked || judge.Matches([]string{root}, t.rel)
			// A word behind a flag may be its value.
			limited = limited || i == 0 || !strings.HasPrefix(args[i-1], "-") || strings.Contains(args[i-1], "=")
		}
	}
	options := slices.Concat(settingValues(config, "addopts"), splitValues(strings.Join(args, " ")))
	roots, patterns := settingValues(config, "testpaths"), settingValues(config, "python_files")
	switch {
	case limited && !asked:
		return "it is outside the paths that pytest is given"
	case !asked && len(roots) > 0 && !judge.Matches(roots, t.rel):
		return "it is outside the testpaths of " + configName
	case !asked && anyMatch(settingValues(config, "norecursedirs"), path.Dir(t.rel)):
		return "norecursedirs in " + configName + " keeps pytest out of its folder"
	case len(patterns) > 0 && !anyMatch(patterns, t.rel):
		return "its name does not fit python_files in " + configName
	case len(patterns) == 0 && !named:
		return "pytest does not collect a file of that name; start it with test_"
	}
	for i, option := range options[:max(len(options)-1, 0)] {
		if among("--ignore --ignore-glob --deselect", option) && judge.Matches([]string{path.Clean(options[i+1])}, t.rel) {
			return "pytest runs with " + option + " for it"
		}
	}
	for _, dir := range discover.Ancestors(path.Dir(t.file)) {
		conftest := discover.Text(t.files, path.Join(dir, "conftest.py"))
		ignored := slices.Concat(settingValues(conftest, "collect_ignore"), settingValues(conftest, "collect_ignore_glob"))
		if !slices.Contains(ignored, "if") && judge.Matches(ignored, strings.TrimPrefix(t.file, dir+"/")) {
			return path.Join(dir, "conftest.py") + " tells pytest to ignore it"
		}
	}
	return ""
}

// anyMatch reports whether a pattern fits a path, or any name in it.
func anyMatch(patterns []string, file string) bool {
	return file != "." && slices.ContainsFunc(patterns, func(pattern string) bool { return judge.Matches([]string{"**/" + pattern}, file) })
}

// settingValues reads the words that an unindented key is given in INI, TOML or Python.
func settingValues(config, key string) (values []string) {
	inside := false
	for line := range strings.Lines(config) {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) != "" && line[0] != ' ' && line[0] != '\t' {
			end := max(strings.IndexAny(line, "=:"), 0)
			inside, line = strings.TrimSpace(line[:end]) == key, strings.TrimPrefix(line[end:], ":")
		}
		if inside {
			values = append(values, splitValues(line)...)
		}
	}
	return values
}

func splitValues(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n=[],\"'\\", r) })
}
