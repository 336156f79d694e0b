package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Table is one table of a TOML file. It has no end marker, since a program
// that adds tables to the file would put them before a closing comment.
type Table struct {
	// Path holds bare keys.
	Path []string
	// Lines are the table's keys, and end in a newline.
	Lines string
}

// section is a header and its keys, without the comments that follow them.
type section struct {
	path       []string
	start, end int
}

// Apply implements Edit. It keeps sub-tables, which hold the user's own choices.
func (e Table) Apply(file []byte) ([]byte, error) {
	t, sections, err := parseTOML(file)
	if err != nil {
		return nil, err
	}
	header := "[" + strings.Join(e.Path, ".") + "]"
	merged := t.appended(header + "\n" + e.Lines)
	for _, s := range sections {
		if slices.Equal(s.path, e.Path) {
			merged = t.replaced(s.start, s.end, header+"\n"+e.Lines)
		}
	}
	if _, _, err := parseTOML(merged); err != nil {
		return nil, fmt.Errorf("its own keys clash with the table %s, so spell %s as tables with headers", header,
			e.Path[0])
	}
	return merged, nil
}

// Remove implements Edit.
func (e Table) Remove(file []byte) ([]byte, error) {
	t, sections, err := parseTOML(file)
	if err != nil {
		return nil, err
	}
	size := len(t.body)
	for _, s := range slices.Backward(sections) {
		if len(s.path) >= len(e.Path) && slices.Equal(s.path[:len(e.Path)], e.Path) {
			t = t.without(s.start, s.end)
		}
	}
	if len(t.body) == size {
		return file, nil
	}
	return t.orNothing(), nil
}

func parseTOML(file []byte) (text, []section, error) {
	t, err := decode(file)
	if err != nil {
		return t, nil, err
	}
	var whole map[string]any
	if err := toml.Unmarshal([]byte(t.body), &whole); err != nil {
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return t, nil, &LineError{line, cause}
		}
		return t, nil, errors.New(cause)
	}

	var sections []section
	var parser unstable.Parser
	parser.Reset([]byte(t.body))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			if len(sections) > 0 {
				sections[len(sections)-1].end = lineEnd(t.body, int(node.Raw.Offset+node.Raw.Length))
			}
			continue
		}
		var s section
		for keys := node.Key(); keys.Next(); {
			at := int(keys.Node().Raw.Offset)
			s.path = append(s.path, string(keys.Node().Data))
			s.start, s.end = strings.LastIndexByte(t.body[:at], '\n')+1, lineEnd(t.body, at)
		}
		sections = append(sections, s)
	}
	return t, sections, parser.Error()
}

func lineEnd(body string, at int) int {
	if next := strings.IndexByte(body[at:], '\n'); next >= 0 {
		return at + next + 1
	}
	return len(body)
}
