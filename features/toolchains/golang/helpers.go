package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
)

// calledByGo matches the names of the functions that need no caller in the package, and of checks for the compiler.
var calledByGo = output.Pattern("", `^(?:_|init|(?:Test|Benchmark|Example|Fuzz)(?:\P{Ll}.*)?)$`)

var assertion = output.Pattern("", `^(?:(?:Error|Fatal|Fail)\w*|assert|require)$`)

// isIdle reports whether a test file with no test is no helper either, so that compiling it proves nothing. That is
// so if nothing refers to anything in it, or to a function that was plainly meant for a test.
func isIdle(files fs.FS, name, text string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	d := declarationsOf(file)
	for _, function := range d.misnamed {
		if d.mentions[function] == 1 && !usedBeside(files, name, "_test.go", []string{function}) {
			return true
		}
	}
	if ast.IsGenerated(file) || strings.HasSuffix(name, "export_test.go") {
		return false
	}
	// An interface in the package's own source can call a method, too.
	return d.hasFunction && !d.usedUnnamed &&
		!usedBeside(files, name, "_test.go", d.names) && !usedBeside(files, name, ".go", d.methods)
}

// declarations are what a file offers to the rest of its package.
type declarations struct {
	// names are those of the package's scope. methods are the unexported ones that it adds to other files' types.
	names, methods []string
	// misnamed lists the functions that would be tests if they were named as such.
	misnamed []string
	// mentions counts each identifier, its declaration included.
	mentions map[string]int
	// usedUnnamed says that something can be used without being named, as init or a String method is.
	hasFunction, usedUnnamed bool
}

func declarationsOf(file *ast.File) declarations {
	d := declarations{mentions: map[string]int{}}
	for node := range ast.Preorder(file) {
		if id, ok := node.(*ast.Ident); ok {
			d.mentions[id.Name]++
		}
	}
	var methods []*ast.FuncDecl
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			d.names = append(d.names, declaredNames(decl)...)
		case *ast.FuncDecl:
			if d.hasFunction = true; decl.Recv != nil {
				methods = append(methods, decl)
				continue
			}
			d.names = append(d.names, decl.Name.Name)
			d.usedUnnamed = d.usedUnnamed || calledByGo.Match(decl.Name.Name) != nil
			if hasTestSignature(decl.Type) && (strings.HasPrefix(decl.Name.Name, "test") || assertsAsATest(decl)) {
				d.misnamed = append(d.misnamed, decl.Name.Name)
			}
		}
	}
	d.usedUnnamed = d.usedUnnamed || slices.Contains(d.names, "_")
	for _, method := range methods {
		switch {
		case slices.Contains(d.names, receiverType(method)): // It is used only if its type is.
		case method.Name.IsExported():
			d.usedUnnamed = true
		default:
			d.methods = append(d.methods, method.Name.Name)
		}
	}
	return d
}

func declaredNames(decl *ast.GenDecl) (names []string) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name.Name)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

func hasTestSignature(f *ast.FuncType) bool {
	if f.Results != nil || f.Params.NumFields() != 1 {
		return false
	}
	for node := range ast.Preorder(f.Params) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			return selector.Sel.Name == "T"
		}
	}
	return false
}

// assertsAsATest reports whether a function can fail a test, and does not mark itself as a helper.
func assertsAsATest(function *ast.FuncDecl) (asserts bool) {
	for node := range ast.Preorder(function) {
		if id, ok := node.(*ast.Ident); ok {
			if id.Name == "Helper" {
				return false
			}
			asserts = asserts || assertion.Match(id.Name) != nil
		}
	}
	return asserts
}

func receiverType(method *ast.FuncDecl) string {
	for _, field := range method.Recv.List {
		for node := range ast.Preorder(field.Type) {
			if id, ok := node.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return ""
}

// usedBeside reports whether another file of a file's folder, with this ending, refers to one of the names. Files
// that this run's build tags leave out count too.
func usedBeside(files fs.FS, file, ending string, names []string) bool {
	if len(names) == 0 {
		return false
	}
	entries, _ := fs.ReadDir(files, path.Dir(file)) // A folder that cannot be read shows no use.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		other := path.Join(path.Dir(file), entry.Name())
		return other != file && strings.HasSuffix(other, ending) && refersTo(discover.Text(files, other), names)
	})
}

// refersTo reports whether source uses one of the names, other than for a variable of its own.
func refersTo(text string, names []string) bool {
	if !discover.ContainsAny(text, names...) {
		return false
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, 0) // What does parse is searched.
	for node := range ast.Preorder(file) {
		// Obj is deprecated for being inexact, but it is enough to know a file's own variables by.
		id, ok := node.(*ast.Ident)
		if ok && id.Obj == nil && id != file.Name && slices.Contains(names, id.Name) {
			return true
		}
	}
	return false
}
