package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"proofmark/features/charset"
	"proofmark/features/jsonedit"

	"github.com/tailscale/hujson"
)

// node is a value in a settings file of any format.
type node struct {
	// value is nil, a bool, a json.Number, a string, a []node or a []member.
	value any
	// line counts from 1, and is 0 for a value that came from no file.
	line int
}

type member struct {
	name string
	node
}

// lineOf returns the line of one of an object's members, or else its own.
func (n node) lineOf(name string) int {
	members, _ := n.value.([]member)
	line := n.line
	for _, m := range members {
		if m.name == name {
			line = m.line
		}
	}
	return line
}

// maxBrackets bounds the parsers' recursion.
const maxBrackets = 10000

// decode returns a file's text as UTF-8, without a byte-order mark.
func decode(name string, data []byte) ([]byte, error) {
	text := charset.Decode(data)
	if endsLinesInCR(text) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if !bytes.Equal(encodeLike(data, text), data) && !utf8.Valid(data) && utf8.Valid(text) {
		return nil, fmt.Errorf("%s: damaged UTF-16; save the file as UTF-8", name)
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", name, number)
		}
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s: more than %d lists and objects; shorten the file", name, maxBrackets)
	}
	return text, nil
}

func endsLinesInCR(text []byte) bool {
	return bytes.Contains(text, []byte("\r")) && !bytes.Contains(text, []byte("\n"))
}

// encodeLike undoes decode, so that an edit keeps the way in which a file was saved.
func encodeLike(original, text []byte) []byte {
	if endsLinesInCR(charset.Decode(original)) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	return charset.EncodeLike(original, text)
}

// parseJSON reads JSON with comments and trailing commas. The result's offsets
// are those of text.
func parseJSON(name string, text []byte) (hujson.Value, error) {
	root, err := jsonedit.Parse(text)
	if err != nil {
		return root, syntaxError(name, text, err)
	}
	return root, nil
}

func syntaxError(name string, text []byte, err error) error {
	var line, column int
	cause := errors.Unwrap(err)
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column); scanErr != nil ||
		cause == nil {
		return fmt.Errorf("%s: not valid JSON: %w", name, err)
	}
	what := cause.Error()
	if literal, ok := strings.CutPrefix(what, "invalid literal: "); ok {
		first, _, _ := strings.Cut(literal, "\n")
		what = "cannot read " + quoted(first) + "; text goes in straight double quotes, with each backslash doubled"
	} else if strings.Contains(what, "EOF") {
		what = "the file ends too soon; close each quote, comment, [ and {"
	}
	last := bytes.Count(bytes.TrimRight(text, " \t\r\n"), []byte("\n")) + 1
	return fmt.Errorf("%s:%d: not valid JSON: %s", name, min(line, last), what)
}

func jsonNodes(name string, text []byte) (node, error) {
	if jsonedit.Blank(text) {
		return node{value: []member{}}, nil
	}
	root, err := parseJSON(name, text)
	if err != nil {
		return node{}, err
	}
	line, seen := 1, 0
	lineAt := func(offset int) int {
		line += bytes.Count(text[seen:offset], []byte("\n"))
		seen = offset
		return line
	}
	var convert func(hujson.Value) node
	convert = func(v hujson.Value) node {
		n := node{line: lineAt(v.StartOffset)}
		switch v := v.Value.(type) {
		case *hujson.Object:
			members := make([]member, len(v.Members))
			for i, m := range v.Members {
				members[i] = member{memberName(m), convert(m.Value)}
			}
			n.value = members
		case *hujson.Array:
			elements := make([]node, len(v.Elements))
			for i, element := range v.Elements {
				elements[i] = convert(element)
			}
			n.value = elements
		case hujson.Literal:
			switch v.Kind() {
			case 't', 'f':
				n.value = v.Bool()
			case '"':
				n.value = v.String()
			case '0':
				n.value = json.Number(v)
			}
		}
		return n
	}
	return convert(root), nil
}

func memberName(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal)
	return name.String()
}
