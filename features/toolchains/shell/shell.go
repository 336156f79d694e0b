// Package shell reads shell lines without running or expanding them.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLine is the longest line that is parsed, in bytes.
const MaxLine = 16 << 10

// Parse returns a line's statements, or false if it is too long or not shell.
func Parse(line string) ([]*syntax.Stmt, bool) {
	if len(line) > MaxLine {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, false
	}
	return file.Stmts, true
}

// Commands returns the words of every simple command in a script, in order.
// A script that cannot be parsed is one command, split at spaces.
func Commands(script string) [][]string { return commands(script, false) }

// SureCommands is Commands without those in a branch or a function, which a script that succeeds need not have run.
func SureCommands(script string) [][]string { return commands(script, true) }

func commands(script string, sure bool) [][]string {
	stmts, ok := Parse(script)
	if words := strings.Fields(script); !ok && len(words) > 0 {
		return [][]string{words}
	}
	var found [][]string
	var visit func(node syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if words, _ := Words(node.Args); len(words) > 0 {
				found = append(found, words)
			}
		case *syntax.BinaryCmd:
			if sure && node.Op == syntax.OrStmt {
				syntax.Walk(node.X, visit)
				return false
			}
		case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.FuncDecl:
			return !sure
		}
		return true
	}
	for _, stmt := range stmts {
		syntax.Walk(stmt, visit)
	}
	return found
}

// Words removes the quoting from words. Where a value is known only when the
// line runs, it leaves a "$" and reports false.
func Words(words []*syntax.Word) (texts []string, literal bool) {
	literal = true
	for _, word := range words {
		var text strings.Builder
		if word != nil && !unquote(&text, word.Parts, false) {
			literal = false
		}
		texts = append(texts, text.String())
	}
	return texts, literal
}

func unquote(text *strings.Builder, parts []syntax.WordPart, quoted bool) bool {
	literal := true
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value := part.Value
			for i := 0; i < len(value); i++ {
				if value[i] == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("\"\\$`", value[i+1]) >= 0) {
					i++
				}
				text.WriteByte(value[i])
			}
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
			literal = literal && !part.Dollar
		case *syntax.DblQuoted:
			literal = unquote(text, part.Parts, true) && literal
		default:
			text.WriteByte('$')
			literal = false
		}
	}
	return literal
}

// Join writes words as a line that a shell splits into the same words.
func Join(words ...string) string {
	const needNoQuotes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%"
	quoted := make([]string, len(words))
	for i, word := range words {
		plain := word != "" && !strings.ContainsFunc(word, func(r rune) bool {
			return r < 0x80 && !strings.ContainsRune(needNoQuotes, r)
		})
		if plain {
			quoted[i] = word
		} else {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
