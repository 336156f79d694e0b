package flags

import (
	"strings"

	"proofmark/features/language"
	"proofmark/features/source"
)

// bracketClosers maps each opening bracket to the offset after its partner.
func bracketClosers(code string) map[int]int {
	closers := map[int]int{}
	var open []int
	for i := range len(code) {
		switch code[i] {
		case '(', '[', '{':
			open = append(open, i)
			closers[i] = len(code)
		case ')', ']', '}':
			if len(open) > 0 {
				closers[open[len(open)-1]] = i + 1
				open = open[:len(open)-1]
			}
		}
	}
	return closers
}

// endOf finds where a declaration ends, given where its name starts.
func endOf(end language.End, code string, closers map[int]int, name int) int {
	switch end {
	case language.CallEnd:
		return callEnd(code, closers, name)
	case language.ChainEnd:
		return statementEnd(code, closers, callEnd(code, closers, name))
	case language.MacroEnd:
		return braceEnd(code, closers, callEnd(code, closers, name))
	case language.IndentEnd:
		return indentEnd(code, closers, name)
	default:
		return braceEnd(code, closers, name)
	}
}

func statementEnd(code string, closers map[int]int, from int) int {
	for i := from; i < len(code); i++ {
		switch code[i] {
		case '(':
			i = closers[i] - 1
		case ';', '}':
			return i
		}
	}
	return len(code)
}

func callEnd(code string, closers map[int]int, name int) int {
	return closers[strings.LastIndexByte(code[:name], '(')]
}

func braceEnd(code string, closers map[int]int, name int) int {
	for i := name; i < len(code); i++ {
		switch code[i] {
		case '{':
			return closers[i]
		case '(', '[':
			i = closers[i] - 1
		case ';', '}', '@':
			return i
		}
	}
	return len(code)
}

func indentEnd(code string, closers map[int]int, name int) int {
	indent := func(line int) int { return len(code[line:]) - len(strings.TrimLeft(code[line:], " \t")) }
	own := indent(strings.LastIndexByte(code[:name], '\n') + 1)
	end := name
	for i := name; i < len(code); i++ {
		switch c := code[i]; {
		case c == '(' || c == '[' || c == '{':
			i, end = closers[i]-1, closers[i]
		case c == '\n':
			depth := indent(i + 1)
			if next := i + 1 + depth; depth <= own && next < len(code) &&
				!strings.ContainsRune("\r\n\x01", rune(code[next])) {
				return end
			}
		case c > ' ' || c == source.Fill:
			end = i + 1
		}
	}
	return end
}
