// Package jsonedit is the one editor of JSON files that people also edit. It
// splices the text at the parser's offsets, so every byte that an edit does not
// concern stays as it was: comments, indents and line endings.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Document is JSON text, which may have comments and trailing commas. Each edit
// parses it again, so the values that were taken from Root before are outdated.
type Document struct {
	// Machine lays new values out as programs write them, and not as people do.
	Machine bool

	text []byte
	root hujson.Value
	// newline and indent follow what the text already uses.
	newline, indent string
}

// Parse reads JSON with comments and trailing commas. The result's offsets are those of text.
func Parse(text []byte) (hujson.Value, error) {
	// The parser wants a last line comment to end in a newline.
	return hujson.Parse(append(bytes.Clone(text), '\n'))
}

// Blank reports whether text holds nothing but space and comments.
func Blank(text []byte) bool {
	return hujson.Extra(append(bytes.Clone(text), '\n')).IsValid()
}

// New takes UTF-8 without a byte-order mark. Blank text becomes an empty object.
func New(text []byte) (*Document, error) {
	d := &Document{newline: "\n", indent: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if Blank(text) {
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = slices.Concat(text, []byte(d.newline))
		}
		text = slices.Concat(text, []byte("{}"+d.newline))
	}
	if err := d.reset(text); err != nil {
		return nil, err
	}
	if all := Items(d.root); len(all) > 0 && d.startsLine(all[0].start) && d.indentAt(all[0].start) != "" {
		d.indent = d.indentAt(all[0].start)
	}
	return d, nil
}

// Text is the document as edited so far.
func (d *Document) Text() []byte { return d.text }

// Root is the outermost value.
func (d *Document) Root() hujson.Value { return d.root }

func (d *Document) reset(text []byte) (err error) {
	d.text = text
	d.root, err = Parse(text)
	return err
}

// Item is an object's member or an array's element.
type Item struct {
	// Name is empty for an element.
	Name  string
	Value hujson.Value
	start int
	// comma is the offset of the comma that follows, or 0.
	comma int
}

// Items lists what an object or an array holds.
func Items(container hujson.Value) []Item {
	var all []Item
	switch v := container.Value.(type) {
	case *hujson.Object:
		for _, m := range v.Members {
			all = append(all, Item{
				Name: m.Name.Value.(hujson.Literal).String(), Value: m.Value, start: m.Name.StartOffset,
			})
		}
	case *hujson.Array:
		for _, element := range v.Elements {
			all = append(all, Item{Value: element, start: element.StartOffset})
		}
	}
	for i, it := range all {
		if i < len(all)-1 || it.Value.AfterExtra != nil {
			all[i].comma = it.Value.EndOffset + len(it.Value.AfterExtra)
		}
	}
	return all
}

// Alone reports whether an item is all that its container holds, comments included.
func (d *Document) Alone(container hujson.Value, index int) bool {
	it := Items(container)[index]
	around := slices.Concat(d.text[container.StartOffset+1:it.start], d.text[it.Value.EndOffset:container.EndOffset-1])
	return len(bytes.Trim(around, ", \t\r\n")) == 0
}

// Replace puts a value in the place of another.
func (d *Document) Replace(old hujson.Value, value json.RawMessage) error {
	laidOut := d.layOut(value, d.indentAt(old.StartOffset))
	return d.reset(slices.Concat(d.text[:old.StartOffset], []byte(laidOut), d.text[old.EndOffset:]))
}

// Insert adds an item at the end of a container, in the style of the others. An array ignores the name.
func (d *Document) Insert(container hujson.Value, name string, value json.RawMessage) error {
	label := ""
	if container.Value.Kind() == '{' {
		label = string(Marshal(name)) + ": "
	}
	all := Items(container)
	closing := container.EndOffset - 1
	// The new item goes after any comment on the last one.
	at := len(bytes.TrimRight(d.text[:closing], " \t\r\n"))
	outer := d.indentAt(container.StartOffset)
	indent := outer + d.indent
	oneLine := !bytes.Contains(d.text[container.StartOffset:closing], []byte("\n"))
	if len(all) > 0 && d.startsLine(all[len(all)-1].start) {
		indent = d.indentAt(all[len(all)-1].start)
	}
	added := d.newline + indent + label + d.layOut(value, indent)
	head, tail := d.text[:at], d.text[at:]
	if len(all) == 0 {
		if oneLine {
			tail = slices.Concat([]byte(d.newline+outer), d.text[closing:])
		}
		return d.reset(slices.Concat(head, []byte(added), tail))
	}
	if oneLine {
		added = " " + label + d.inline(value)
	}
	if last := all[len(all)-1]; last.comma > 0 {
		added += ","
	} else {
		head = slices.Concat(head[:last.Value.EndOffset], []byte(","), head[last.Value.EndOffset:])
	}
	return d.reset(slices.Concat(head, []byte(added), tail))
}

// Remove takes an item out with its comma. Comments around it stay.
func (d *Document) Remove(container hujson.Value, index int) error {
	if d.Alone(container, index) {
		return d.reset(slices.Concat(d.text[:container.StartOffset+1], d.text[container.EndOffset-1:]))
	}
	all := Items(container)
	it := all[index]
	head, tail := d.text[:it.start], d.text[it.Value.EndOffset:]
	if it.comma > 0 {
		tail = slices.Concat(d.text[it.Value.EndOffset:it.comma], d.text[it.comma+1:])
	} else if index > 0 {
		head = slices.Concat(head[:all[index-1].comma], head[all[index-1].comma+1:])
	}
	rest, after, _ := bytes.Cut(tail, []byte("\n"))
	switch {
	case d.startsLine(it.start) && len(bytes.TrimSpace(rest)) == 0:
		head, tail = bytes.TrimRight(head, " \t"), after
	case d.startsLine(it.start) || index == 0:
		tail = bytes.TrimLeft(tail, " \t")
	default:
		head = bytes.TrimRight(head, " \t")
	}
	return d.reset(slices.Concat(head, tail))
}

func (d *Document) lineUpTo(offset int) []byte {
	return d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1 : offset]
}

func (d *Document) startsLine(offset int) bool {
	return len(bytes.Trim(d.lineUpTo(offset), " \t")) == 0
}

func (d *Document) indentAt(offset int) string {
	line := d.lineUpTo(offset)
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// layOut writes a value as people do: a member to a line, and a list of plain
// values on one line.
func (d *Document) layOut(value json.RawMessage, indent string) string {
	var out bytes.Buffer
	if d.Machine && json.Indent(&out, value, indent, d.indent) == nil {
		return strings.ReplaceAll(out.String(), "\n", d.newline)
	}
	parsed, _ := hujson.Parse(value) // Marshal's output always parses
	return spell(parsed, d.newline+indent, d.indent)
}

func (d *Document) inline(value json.RawMessage) string {
	if d.Machine {
		return string(value)
	}
	parsed, _ := hujson.Parse(value)
	return spell(parsed, "", "")
}

// spell writes a value. margin starts each of its lines; with none, it has one.
func spell(v hujson.Value, margin, step string) string {
	if literal, ok := v.Value.(hujson.Literal); ok {
		return string(literal)
	}
	brackets, flat := "[]", true
	var parts []string
	for _, it := range Items(v) {
		part := spell(it.Value, margin+step, step)
		if v.Value.Kind() == '{' {
			part = string(Marshal(it.Name)) + ": " + part
		}
		flat = flat && v.Value.Kind() != '{' && it.Value.Value.Kind() != '{'
		parts = append(parts, part)
	}
	if v.Value.Kind() == '{' {
		brackets = "{}"
	}
	if flat || margin == "" {
		return brackets[:1] + strings.Join(parts, ", ") + brackets[1:]
	}
	return brackets[:1] + margin + step + strings.Join(parts, ","+margin+step) + margin + brackets[1:]
}

// Marshal encodes plain data, and leaves the & and > of shell lines readable.
func Marshal(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, numbers, lists and maps always encode
	return bytes.TrimSpace(out.Bytes())
}
