package golang

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

func trials() toolchains.Trials {
	return toolchains.Trials{
		Locks: []string{"go.sum", "go.work.sum"}, TakeOut: takeOut, RanEverything: ranEverything, Offline: offline,
		RunsWithFolder: func(testFile string) bool { return strings.HasSuffix(testFile, "_test.go") },
		Installs: func(words []string) bool {
			return len(words) > 1 && words[0] == "go" && (words[1] == "install" || words[1] == "get")
		},
	}
}

// ranEverything reports whether the run continued after its failures. It did not with -failfast, or after
// a panic, which ends the rest of its package's tests.
func ranEverything(run toolchains.Pass) bool {
	text := run.Outcome.Excerpt
	for _, failure := range run.Outcome.Failures {
		text += failure.Message
	}
	isGoTest := func(words []string) bool { return words[0] == "go" && slices.Contains(words, "test") }
	return run.EndsWith(isGoTest) &&
		!strings.Contains(run.Check.Command+run.Check.Script+toolchains.Getenv(run.Check, "GOFLAGS"), "failfast") &&
		!strings.Contains(text, "panic") && !strings.Contains(text, "fatal error")
}

// parsed is one version of a file.
type parsed struct {
	*ast.File
	text string
}

func parse(text string) (parsed, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return parsed{file, text}, err
}

func (p parsed) offset(at token.Pos) int { return int(at - p.FileStart) }

func (p parsed) between(from, to token.Pos) string { return p.text[p.offset(from):p.offset(to)] }

// signature spells a function's name and types, which are all that its callers depend on.
func (p parsed) signature(f *ast.FuncDecl) string {
	words := []string{f.Name.Name}
	for _, fields := range []*ast.FieldList{f.Recv, f.Type.TypeParams, f.Type.Params, f.Type.Results} {
		words = append(append(words, ";"), p.types(fields)...)
	}
	return strings.Join(words, " ")
}

func (p parsed) types(fields *ast.FieldList) (types []string) {
	if fields == nil {
		return nil
	}
	for _, field := range fields.List {
		spelling := p.between(field.Type.Pos(), field.Type.End())
		types = append(types, slices.Repeat([]string{spelling}, max(1, len(field.Names)))...)
	}
	return types
}

// takeOut returns a file's text without one function's change: with the old function, or else an
// empty one. The new code stays in the file, where it cannot run, so that every import is still
// used.
func takeOut(edit toolchains.Edit, f protocol.Function) (toolchains.Without, bool) {
	now, err := parse(edit.After)
	if path.Ext(edit.Path) != ".go" || err != nil {
		return toolchains.Without{}, false
	}
	var without toolchains.Without
	ast.Inspect(now.File, func(node ast.Node) bool {
		isIt := func() bool {
			return without.Text == "" && strings.Count(now.text[:now.offset(node.Pos())], "\n")+1 == f.Start
		}
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil && isIt() {
				if without.Text = undo(edit.Before, now, node); without.Text == "" {
					without = empty(now, node.Type, node.Body)
				}
			}
		case *ast.FuncLit:
			if isIt() {
				without = empty(now, node.Type, node.Body)
			}
		default:
			return true
		}
		return false
	})
	return without, without.Text != ""
}

func empty(now parsed, signature *ast.FuncType, body *ast.BlockStmt) toolchains.Without {
	zeros := now.types(signature.Results)
	for i, name := range zeros {
		zeros[i] = "*new(" + name + ")"
	}
	// Named results start as zeros, and their names may hide those of their types.
	if len(zeros) > 0 && len(signature.Results.List[0].Names) > 0 {
		zeros = nil
	}
	at := now.offset(body.Lbrace) + 1
	earlyReturn := " if true { return " + strings.Join(zeros, ", ") + " };"
	return toolchains.Without{Text: now.text[:at] + earlyReturn + now.text[at:], Emptied: true}
}

// undo returns the new file with f renamed to _ and its old version appended. It returns "" if the
// old file has no function with this signature.
func undo(before string, now parsed, f *ast.FuncDecl) string {
	old, err := parse(before)
	if err != nil {
		return ""
	}
	for _, declaration := range old.Decls {
		was, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || old.signature(was) != now.signature(f) {
			continue
		}
		beforeName := now.text[:now.offset(now.Name.End())] + lostImports(old, now, was) +
			now.between(now.Name.End(), f.Name.Pos())
		return beforeName + "_" +
			now.text[now.offset(f.Name.End()):] + "\n" + old.between(was.Pos(), was.End()) + "\n"
	}
	return ""
}

// lostImports returns import declarations for the packages that an old function uses and the new
// file no longer imports.
func lostImports(old, now parsed, f *ast.FuncDecl) (declarations string) {
	used := map[string]bool{}
	ast.Inspect(f, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			used[old.between(selector.X.Pos(), selector.X.End())] = true
		}
		return true
	})
	for _, spec := range old.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // It has been parsed.
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		sameImport := func(kept *ast.ImportSpec) bool { return kept.Path.Value == spec.Path.Value }
		if used[name] && !slices.ContainsFunc(now.Imports, sameImport) {
			declarations += "; import " + old.between(spec.Pos(), spec.End())
		}
	}
	return declarations
}

// isDatabaseClient recognises the usual clients of database servers. A Go program's connections
// cannot be watched, so tests that link one are assumed to use it.
func isDatabaseClient(importPath string) bool {
	return discover.ContainsAny(importPath+"/",
		"/lib/pq/", "/jackc/pgx/", "/go-sql-driver/mysql/", "/go-mssqldb/", "/mongo-driver/",
		"/go-redis/", "/redigo/", "/gocql/", "/clickhouse-go/")
}

// offline reports that the tests of a `go test` command are built without a database client, and that the
// project's own packages in them start no other program, which might have one.
func offline(ctx context.Context, root string, check protocol.Check) bool {
	words := goTestWords(check)
	if words == nil {
		return false
	}
	packages, err := list(ctx, check, call{dir: filepath.Join(root, check.Cwd), args: words[1:]})
	return err == nil && !slices.ContainsFunc(packages, func(p listedPackage) bool {
		own := strings.HasPrefix(p.Dir+string(filepath.Separator), root+string(filepath.Separator))
		return isDatabaseClient(p.ImportPath) || own && slices.Contains(p.Imports, "os/exec")
	})
}
