package golang

import (
	"go/ast"
	"go/parser"
	"go/token"

	"proofmark/protocol"
)

// parseFunctions returns a file's outermost functions, and the function literals inside them.
func parseFunctions(text []byte) (functions, literals []protocol.Function) {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if file == nil {
		return nil, nil
	}
	line := func(at token.Pos) int { return files.PositionFor(at, false).Line }
	var outerEnd token.Pos
	add := func(name string, node ast.Node, body *ast.BlockStmt) {
		if body != nil && len(body.List) > 0 && body.Rbrace.IsValid() {
			f := protocol.Function{
				Name: name, Start: line(node.Pos()), Body: line(body.List[0].Pos()), End: line(body.Rbrace),
			}
			if node.Pos() < outerEnd {
				literals = append(literals, f)
			} else {
				functions, outerEnd = append(functions, f), body.Rbrace
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			add(node.Name.Name, node, node.Body)
		case *ast.FuncLit:
			add("", node, node.Body)
		}
		return true
	})
	return functions, literals
}
