package checks

import (
	"go/build"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// goLeavesOut says why the go command, given ./..., passes over a file.
func goLeavesOut(check protocol.Check, file string, files fs.FS) string {
	dir, name := path.Split(file)
	dir = path.Clean(dir)
	if strings.HasPrefix(name, "go.work") {
		return ""
	}
	ignored := goIgnored(files, check.Cwd)
	for _, above := range discover.Ancestors(dir) {
		if above == check.Cwd || above == "." {
			break
		}
		base := path.Base(above)
		if goSkips(base) || slices.ContainsFunc(ignored, func(entry string) bool { return entry == base || path.Join(check.Cwd, entry) == above }) {
			return "`./...` skips the folder " + above
		}
		if discover.Exists(files, path.Join(above, "go.mod")) && check.Ecosystem != "make" && check.Ecosystem != "just" {
			return "it belongs to the module in " + above
		}
	}
	if name == "go.mod" || name == "go.sum" {
		return ""
	}
	context := goContext(check, files)
	if matches, err := context.MatchFile(dir, name); err == nil && !matches {
		return "its name or //go:build line keeps it out of a " + context.GOOS + "/" + context.GOARCH + " build"
	}
	isGo, isAssembly := strings.HasSuffix(name, ".go"), strings.HasSuffix(name, ".s")
	switch {
	case isGo && !context.CgoEnabled && importsC(discover.Text(files, file)):
		return "it needs cgo, which is off"
	case isGo:
		return ""
	}
	entries, _ := fs.ReadDir(files, dir)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasSuffix(entry.Name(), ".go") && (isAssembly || context.CgoEnabled && importsC(discover.Text(files, path.Join(dir, entry.Name()))))
	}) {
		return ""
	}
	return "no Go package in its folder builds it"
}

// goPatternsLeaveOut finds a file that go commands with patterns of their own,
// such as ./pkg/..., neither name nor import. scans holds each check's module.
func goPatternsLeaveOut(check protocol.Check, file string, files fs.FS, scans map[string]goModuleScan) string {
	commands, known := workOf(check)
	if !known || len(commands) == 0 || check.Ecosystem == "go" && strings.HasSuffix(check.Command, " ./...") ||
		path.Ext(file) != ".go" || nearest(files, path.Dir(file), "go.mod") != check.Cwd {
		return ""
	}
	module := goModule(files, check.Cwd)
	if module == nil {
		return ""
	}
	id, isTest := path.Join(module.Module.Mod.Path, path.Dir(strings.TrimPrefix(file, check.Cwd+"/"))), strings.HasSuffix(file, "_test.go")
	var built, tested []string
	for _, words := range commands {
		switch {
		case words[0] != "go" || len(words) < 2 || slices.Contains(words, "all"):
			return ""
		case words[1] == "test":
			tested = append(tested, goPatterns(module.Module.Mod.Path, words[2:])...)
		case words[1] == "build" || words[1] == "install":
			built = append(built, goPatterns(module.Module.Mod.Path, words[2:])...)
		case words[1] != "mod" && words[1] != "clean":
			return ""
		}
	}
	if goNames(tested, id) || !isTest && goNames(built, id) {
		return ""
	}
	if isTest {
		return "it is outside the packages that go test is given"
	}
	scan, ok := scans[check.ID]
	if !ok {
		scan = scanGo(check, files)
		scans[check.ID] = scan
	}
	holdsFile := func(p *goPackage) bool { return p == scan.packages[id] }
	for name, p := range scan.packages {
		// A test that starts a program may build any package.
		if goNames(tested, name) && (p.testEscapes || scan.reaches(p, holdsFile)) ||
			goNames(built, name) && scan.reaches(&goPackage{imports: p.imports}, holdsFile) {
			return ""
		}
	}
	if scan.tooLarge {
		return ""
	}
	return "the packages that go is given neither hold nor import it"
}

// goPatterns returns the packages that a go command's arguments name, as import paths.
func goPatterns(module string, args []string) (patterns []string) {
	for i, arg := range args {
		switch {
		case i > 0 && among("-o -coverprofile -coverpkg -run -skip -bench", args[i-1]):
		case strings.HasSuffix(arg, ".go"):
			patterns = append(patterns, path.Join(module, path.Dir(arg)))
		case arg == "." || strings.HasPrefix(arg, "./"):
			patterns = append(patterns, path.Join(module, arg))
		case discover.Within(module, arg):
			patterns = append(patterns, arg)
		}
	}
	if patterns == nil {
		return []string{module}
	}
	return patterns
}

func goNames(patterns []string, id string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		start, _, wild := strings.Cut(pattern, "...")
		return id == pattern || wild && strings.HasPrefix(id+"/", start)
	})
}

func goSkips(folder string) bool {
	return folder == "testdata" || folder == "vendor" || folder[0] == '_' || folder[0] == '.'
}

func importsC(source string) bool {
	return strings.Contains(source, "\nimport \"C\"") || strings.Contains(source, "\n\t\"C\"\n")
}

// goIgnored lists the folders of go.mod's ignore directives.
func goIgnored(files fs.FS, dir string) []string {
	var folders []string
	if module := goModule(files, dir); module != nil {
		for _, ignore := range module.Ignore {
			folders = append(folders, ignore.Path)
		}
	}
	return folders
}

// goContext is the build that the check's go command would do on this machine.
func goContext(check protocol.Check, files fs.FS) build.Context {
	context := build.Default
	context.JoinPath = path.Join
	context.OpenFile = func(file string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(discover.Text(files, file))), nil
	}
	text := check.Command + "\n" + check.Script
	variable := func(name string) string {
		if _, rest, found := strings.Cut(text, name+"="); found && name != "GOFLAGS" {
			value, _, _ := strings.Cut(rest, " ")
			return value
		}
		return envOf(check, name)
	}
	if goos := variable("GOOS"); goos != "" {
		context.GOOS = goos
	}
	if goarch := variable("GOARCH"); goarch != "" {
		context.GOARCH = goarch
	}
	// Proofmark's own build says nothing of the user's, so cgo is decided as go does.
	context.CgoEnabled = variable("CGO_ENABLED") == "1" || variable("CGO_ENABLED") == "" &&
		slices.ContainsFunc([]string{variable("CC"), "gcc", "clang"}, func(cc string) bool { _, err := exec.LookPath(cc); return err == nil })
	words := append(strings.Fields(variable("GOFLAGS")), slices.Concat(shell.Commands(text)...)...)
	for i, word := range words {
		flag, tags, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if flag == "tags" && !joined && i+1 < len(words) {
			tags = words[i+1]
		}
		if flag == "tags" {
			context.BuildTags = append(context.BuildTags, strings.Fields(strings.ReplaceAll(tags, ",", " "))...)
		} else if word == "-race" {
			context.BuildTags = append(context.BuildTags, "race")
		}
	}
	return context
}

// envOf returns a variable as the check will see it.
func envOf(check protocol.Check, name string) string {
	if value, ok := check.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}
