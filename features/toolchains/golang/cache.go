package golang

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Go reuses a package's passing result while its test binary is the same, and so are the module's
// files that the tests opened. It cannot see what a subprocess reads, what is read before the tests
// start, or anything outside the module. This file finds the packages whose tests may depend on
// such things.

// maxGoFiles is the most files that a scan reads. In a larger module no cached pass is trusted.
const maxGoFiles = 5000

type scannedPackage struct {
	imports, testImports []string
	// hiddenInputs and testHiddenInputs are set when its code, or its tests' code, depends on
	// something that Go's test cache cannot see.
	escapes, testEscapes bool
	// tests holds the source of its test files.
	tests []string
	// skips is set when its own code can skip a caller's test.
	skips bool
}

// goModuleScan holds a module's packages by import path.
type goModuleScan struct {
	packages map[string]*scannedPackage
	tooLarge bool
}

func goModule(files fs.FS, dir string) *modfile.File {
	module, err := modfile.ParseLax("go.mod", []byte(discover.Text(files, path.Join(dir, "go.mod"))), nil)
	if err != nil || module.Module == nil {
		return nil
	}
	return module
}

func scanGo(check protocol.Check, files fs.FS) goModuleScan {
	scan := goModuleScan{packages: map[string]*scannedPackage{}}
	module := goModule(files, check.Cwd)
	if module == nil {
		return goModuleScan{tooLarge: true}
	}
	context, read := goContext(check, files), 0
	err := fs.WalkDir(files, check.Cwd, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == check.Cwd:
			return err
		case entry.IsDir() && (goSkips(entry.Name()) || entry.Name() == "node_modules" ||
			discover.Exists(files, file+"/go.mod")):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(file, ".go"):
			return nil
		}
		if read++; read > maxGoFiles {
			return fs.ErrInvalid
		}
		scan.add(context, module.Module.Mod.Path, check.Cwd, file, discover.Text(files, file))
		return nil
	})
	scan.tooLarge = err != nil
	return scan
}

func (scan goModuleScan) add(context build.Context, module, root, file, source string) {
	if matches, err := context.MatchFile(path.Split(file)); err == nil && !matches {
		return
	}
	rel := path.Dir(strings.TrimPrefix(file, root+"/"))
	id := path.Join(module, rel)
	if scan.packages[id] == nil {
		scan.packages[id] = &scannedPackage{}
	}
	p := scan.packages[id]
	var imports []string
	if parsed, _ := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly); parsed != nil {
		for _, spec := range parsed.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
		}
	}
	escapes := startsProcess(source, imports)
	if !strings.HasSuffix(file, "_test.go") {
		p.imports, p.escapes = append(p.imports, imports...), p.escapes || escapes
		p.skips = p.skips || slices.Contains(imports, "testing") && strings.Contains(source, ".Skip")
		return
	}
	early := strings.Contains(source, "func TestMain(") || strings.Contains(source, "func init(")
	readsFiles := discover.ContainsAny(source,
		"os.ReadFile(", "os.Open(", "os.ReadDir(", "os.DirFS(", "filepath.Walk", "filepath.Glob(")
	escapes = escapes || early && readsFiles ||
		root != "." && discover.ContainsAny(source, `"../`, `".."`)
	p.testImports = append(p.testImports, imports...)
	p.testEscapes = p.testEscapes || escapes
	p.tests = append(p.tests, source)
}

// startsProcess reports whether source may start one of the workspace's programs. Starting git or
// the test binary itself does not count.
func startsProcess(source string, imports []string) bool {
	if slices.ContainsFunc(imports, func(name string) bool {
		return strings.Contains(name, ".") && discover.ContainsAny(name,
			"testscript", "/script", "gexec", "icmd", "testcontainers", "dockertest",
			"go/packages", "analysistest", "mage/sh", "go-cmd", "execabs", "cmdtest", "terratest")
	}) || discover.ContainsAny(source, "os.StartProcess(", "syscall.Exec(", "syscall.ForkExec(") {
		return true
	}
	if !slices.Contains(imports, "os/exec") {
		return false
	}
	calls := strings.Count(source, "exec.Command") + strings.Count(source, "exec.Cmd{")
	harmlessCalls := []string{`exec.Command("git"`, `exec.CommandContext(ctx, "git"`, `exec.Command(os.Args[0]`}
	for _, harmless := range harmlessCalls {
		calls -= strings.Count(source, harmless)
	}
	// If os/exec is imported under another name, its calls cannot be counted, so assume the worst.
	return calls > 0 || !strings.Contains(source, "exec.") ||
		!discover.ContainsAny(source, "\t\"os/exec\"", "import \"os/exec\"")
}

// reaches reports whether is accepts p, or any package of the module that p or its tests import,
// directly or not.
func (scan goModuleScan) reaches(p *scannedPackage, is func(*scannedPackage) bool) bool {
	seen := map[string]bool{}
	for queue := slices.Concat(p.imports, p.testImports); len(queue) > 0; queue = queue[1:] {
		if next := scan.packages[queue[0]]; next != nil && !seen[queue[0]] {
			if is(next) {
				return true
			}
			seen[queue[0]], queue = true, append(queue, next.imports...)
		}
	}
	return is(p)
}

// uncacheable lists the packages whose cached pass may be out of date.
func (scan goModuleScan) uncacheable() []string {
	if scan.tooLarge {
		return []string{"./..."}
	}
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(scan.packages)) {
		p := scan.packages[id]
		if len(p.tests) > 0 && (p.testEscapes || scan.reaches(p, func(p *scannedPackage) bool { return p.escapes })) {
			ids = append(ids, id)
		}
	}
	return ids
}

// goDoubt says why a passing `go test` proves nothing, or returns "". It is for runs that Proofmark
// did not prepare, which may have used the cache or skipped every test.
func goDoubt(check protocol.Check, files fs.FS, outcome protocol.Outcome, output string) string {
	cached := map[string]bool{}
	var ran []string
	// The replacements turn -json output back into these lines.
	for line := range strings.Lines(strings.NewReplacer(`"Output":"`, "\n", `\t`, "\t", `\n`, "\n").Replace(output)) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "ok" {
			cached[fields[1]] = fields[2] == "(cached)"
			if !strings.Contains(line, "[no tests to run]") {
				ran = append(ran, fields[1])
			}
		}
	}
	scan := scanGo(check, files)
	for _, id := range scan.uncacheable() {
		wasCached, shown := cached[id]
		if scan.tooLarge {
			wasCached, shown = strings.Contains(output, "(cached)"), true
		}
		if wasCached {
			return "Go reused an earlier pass of " + id + ", whose tests depend on more than its cache can see: " +
				"run `go test -count=1 ./...`"
		}
		if !shown && check.Ecosystem == "go" {
			return "the output does not show whether " + id + " ran afresh: run `go test ./...` with its whole output"
		}
	}
	if outcome.Tests != nil || slices.ContainsFunc(ran, scan.surelyTests) {
		return ""
	}
	return "plain `go test` prints ok even when every test skips: run `go test -v ./...`"
}

// surelyTests reports whether a package has a test that cannot skip.
func (scan goModuleScan) surelyTests(id string) bool {
	p := scan.packages[id]
	if p == nil {
		return false
	}
	all := strings.Join(p.tests, "\n")
	if _, main, has := strings.Cut(all, "\nfunc TestMain("); has {
		// TestMain may decide to run nothing.
		main, _, _ = strings.Cut(main, "\n}")
		before, _, runs := strings.Cut(main, ".Run()")
		if !runs || discover.ContainsAny(before, "return", "os.Exit(0)", "if ", "switch ") {
			return false
		}
	}
	helpersSkip := strings.Contains(all, ".Skip") || scan.reaches(p, func(p *scannedPackage) bool { return p.skips }) ||
		slices.ContainsFunc(p.testImports, func(name string) bool {
			first, _, _ := strings.Cut(name, "/")
			return strings.Contains(first, ".") && scan.packages[name] == nil &&
				!discover.ContainsAny(name, "testify/assert", "testify/require", "go-cmp")
		})
	for _, source := range p.tests {
		parsed, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
		alwaysRuns := func(decl ast.Decl) bool { return cannotSkip(decl, helpersSkip) }
		if err == nil && slices.ContainsFunc(parsed.Decls, alwaysRuns) {
			return true
		}
	}
	return false
}

// cannotSkip reports whether a declaration is a test that never calls Skip. If helpersSkip is set,
// the test must also not pass its *testing.T to any function.
func cannotSkip(decl ast.Decl, helpersSkip bool) bool {
	test, ok := decl.(*ast.FuncDecl)
	if !ok || test.Recv != nil || test.Body == nil ||
		test.Name.Name == "TestMain" || test.Type.Params.NumFields() != 1 {
		return false
	}
	rest, isTest := strings.CutPrefix(test.Name.Name, "Test")
	if !isTest || rest != "" && rest[0] >= 'a' && rest[0] <= 'z' {
		return false
	}
	handles, sure := map[string]bool{}, true
	ast.Inspect(test, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			if _, pointer := node.Type.(*ast.StarExpr); pointer && len(node.Names) == 1 {
				handles[node.Names[0].Name] = true
			}
			return false
		case *ast.SelectorExpr:
			sure = sure && !strings.HasPrefix(node.Sel.Name, "Skip")
			_, direct := node.X.(*ast.Ident)
			return !direct
		case *ast.Ident:
			sure = sure && (!helpersSkip || !handles[node.Name])
		}
		return true
	})
	return sure
}

func goSkips(folder string) bool {
	return folder == "testdata" || folder == "vendor" || folder[0] == '_' || folder[0] == '.'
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
		return toolchains.Getenv(check, name)
	}
	if goos := variable("GOOS"); goos != "" {
		context.GOOS = goos
	}
	if goarch := variable("GOARCH"); goarch != "" {
		context.GOARCH = goarch
	}
	// build.Default describes Proofmark's own build, so decide on cgo in the way that the go
	// command does.
	context.CgoEnabled = variable("CGO_ENABLED") == "1" || variable("CGO_ENABLED") == "" &&
		slices.ContainsFunc([]string{variable("CC"), "gcc", "clang"}, func(cc string) bool {
			_, err := exec.LookPath(cc)
			return err == nil
		})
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

// runsOnlyGo reports whether a check runs no tests other than Go's.
func runsOnlyGo(check protocol.Check) bool {
	return slices.Contains(check.Scope.Languages, "go") ||
		strings.HasPrefix(check.Command, "go test ") && !strings.ContainsAny(check.Command, ";&|")
}

func runsGoTest(check protocol.Check) bool {
	text := check.Command + "\n" + check.Script
	return slices.ContainsFunc([]string{" go test", " gotestsum", "$(GO) test"}, func(command string) bool {
		return strings.Contains(" "+strings.Join(strings.Fields(strings.ReplaceAll(text, "@", " ")), " "), command)
	})
}
