package config

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// entry is one valid value that one file gives.
type entry struct {
	key string
	// item names the part of a setting that merges by name: a check's id, an
	// app, a parameter, a client.
	item string
	// value is a bool, an int, a string, a []any or a map[string]any.
	value any
	from  source
	// written is the key as the file spells it.
	written string
	node    node
}

// errorf describes a fault in the entry, or in one of its fields.
func (e entry) errorf(field, format string, args ...any) error {
	return fault(e.from, e.node.lineOf(field), join(e.written, field), format, args...)
}

func fault(from source, line int, key, format string, args ...any) error {
	return fmt.Errorf("%s%s: %w", place(from, line), printable(key), fmt.Errorf(format, args...))
}

// place starts a message with a file and a line, if the value came from one.
func place(from source, line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", from.name, line)
}

// printable keeps a file's text from steering the terminal that shows it.
func printable(s string) string {
	if len(s) > 200 || strings.ContainsFunc(s, unicode.IsControl) {
		return quoted(s)
	}
	return s
}

func join(group, name string) string {
	if group == "" || name == "" {
		return group + name
	}
	return group + "." + name
}

// reader turns one file's nodes into entries.
type reader struct {
	from     source
	settings []setting
	entries  []entry
	warnings []string
}

// parse reads one file. Its warnings are faults that cost only one key.
func parse(from source, settings []setting, data []byte) ([]entry, []string, error) {
	text, err := decode(from.name, data)
	if err != nil {
		return nil, nil, err
	}
	nodes := jsonNodes
	if from.dialect == zEngine {
		nodes, settings = tomlNodes, zEngineSettings()
	}
	root, err := nodes(from.name, text)
	if err != nil {
		return nil, nil, err
	}
	members, ok := root.value.([]member)
	if !ok {
		return nil, nil, fmt.Errorf("%sexpected an object of settings, found %s", place(from, root.line),
			describe(root))
	}
	r := reader{from: from, settings: settings}
	err = r.group("", members)
	return r.entries, r.warnings, err
}

// maxWarnings bounds what one file can add to every status.
const maxWarnings = 20

func (r *reader) warnf(line int, format string, args ...any) {
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, place(r.from, line)+fmt.Sprintf(format, args...))
	}
}

// lastOfEach drops a repeated member, as JSON readers do, and says so.
func (r *reader) lastOfEach(group string, members []member) []member {
	last := make(map[string]int, len(members))
	for i, m := range members {
		last[m.name] = i
	}
	var kept []member
	for i, m := range members {
		if last[m.name] != i && !isComment(m.name) {
			r.warnf(m.line, "%s is ignored here, because it is set again on line %d", printable(join(group, m.name)),
				members[last[m.name]].line)
		} else if m.value != nil {
			kept = append(kept, m)
		}
	}
	return kept
}

func (r *reader) group(group string, members []member) error {
	for _, m := range r.lastOfEach(group, members) {
		if isComment(m.name) {
			continue
		}
		if err := r.key(join(group, m.name), m.node); err != nil {
			return err
		}
	}
	return nil
}

// key reads a setting, one name in a table such as "params.token", or a group.
func (r *reader) key(written string, n node) error {
	key := currentName(written)
	if r.from.dialect == ironBee && unused(ironBee, key) {
		return nil
	}
	if s, item, ok := find(r.settings, key); ok {
		if item != "" {
			written, n = strings.TrimSuffix(written, "."+item), node{[]member{{item, n}}, n.line}
		}
		return r.setting(s, written, n)
	}
	if isGroup(r.settings, key) {
		members, ok := n.value.([]member)
		if !ok {
			return fault(r.from, n.line, written, "expected an object of settings, found %s", describe(n))
		}
		return r.group(written, members)
	}
	if !unused(r.from.dialect, key) {
		r.warnf(n.line, "unknown key %s%s", quoted(written), suggestion(key, keyNames(r.settings)))
	}
	return nil
}

// setting adds a value's entries: one, or one for each part that merges by name.
func (r *reader) setting(s setting, written string, n node) error {
	value, err := r.value(s.shape, written, n)
	if err != nil {
		return err
	}
	whole := entry{key: s.key, value: value, from: r.from, written: written, node: n}
	if s.means != "" {
		whole.key = s.means
	}
	switch members, isObject := n.value.([]member); {
	case s.shape.form == formTable && isObject:
		table := value.(map[string]any)
		for _, m := range members {
			if v, ok := table[m.name]; ok {
				r.entries = append(r.entries, entry{whole.key, m.name, v, r.from, join(written, m.name), m.node})
			}
		}
	case s.shape.form == formList && s.shape.item.form == formRecord:
		taken := map[string]bool{}
		for i, element := range n.value.([]node) {
			fields := value.([]any)[i].(map[string]any)
			if r.from.dialect == zEngine {
				renameZEngineFields(fields)
			}
			e := entry{
				whole.key, recordName(whole.key, fields), fields, r.from, fmt.Sprintf("%s[%d]", written, i), element,
			}
			if e.key == keyChecks {
				e.item = CheckID(e.item)
			}
			if taken[e.item] {
				return e.errorf("", "there is already a %s named %s; rename or remove one", s.shape.item.noun,
					quoted(recordName(whole.key, fields)))
			}
			taken[e.item] = true
			r.entries = append(r.entries, e)
		}
	default:
		r.entries = append(r.entries, whole)
	}
	return nil
}

// value validates a node and returns it in the form of entry.value.
func (r *reader) value(s shape, key string, n node) (any, error) {
	switch v := n.value.(type) {
	case []node:
		if s.form == formList {
			return r.list(s, key, v)
		}
	case []member:
		if s.form == formTable || s.form == formRecord {
			return r.object(s, key, n.line, v)
		}
	case bool:
		if s.form == formBoolean {
			return v, nil
		}
	case json.Number:
		if s.form == formInteger {
			return r.integer(s, key, n)
		}
	case string:
		if s.orItem {
			return r.value(*s.item, key, n)
		}
		if s.form == formText {
			return r.text(s, key, n.line, v)
		}
	}
	// Free text, such as a port in env or args, is often written without quotes.
	switch n.value.(type) {
	case bool, json.Number:
		if s.form == formText && s.valid == nil && s.choices == nil {
			return fmt.Sprint(n.value), nil
		}
	}
	return nil, fault(r.from, n.line, key, "expected %s, found %s", s, describe(n))
}

func (r *reader) integer(s shape, key string, n node) (any, error) {
	number, err := n.value.(json.Number).Float64()
	nearest := min(max(number, float64(s.min)), float64(s.max))
	switch whole := err == nil && number == math.Trunc(number); {
	case whole && number == nearest:
	case whole && r.from.dialect != proofmark:
		// The file is right for its own program, so it must not stop this one.
		r.warnf(n.line, "%s: using %d, the nearest value that Proofmark takes", printable(key), int(nearest))
	default:
		return nil, fault(r.from, n.line, key, "expected %s, found %s", s, describe(n))
	}
	return int(nearest), nil
}

func (r *reader) text(s shape, key string, line int, v string) (any, error) {
	if alias, ok := s.aliases[v]; ok {
		v = alias
	}
	if s.choices != nil && !slices.Contains(s.choices, v) {
		return nil, fault(r.from, line, key, "expected %s, found %s%s", s, quoted(v), suggestion(v, s.choices))
	}
	if strings.Contains(v, "\x00") {
		return nil, fault(r.from, line, key, "it holds a NUL character; remove it")
	}
	if s.valid != nil {
		if err := s.valid(v); err != nil {
			return nil, fault(r.from, line, key, "%w", err)
		}
	}
	return v, nil
}

func (r *reader) list(s shape, key string, elements []node) (any, error) {
	list := make([]any, len(elements))
	for i, element := range elements {
		var err error
		if list[i], err = r.value(*s.item, key+"["+strconv.Itoa(i)+"]", element); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *reader) object(s shape, key string, line int, members []member) (any, error) {
	names := slices.Clone(s.choices)
	for _, f := range s.fields {
		names = append(names, f.name)
	}
	object := map[string]any{}
	for _, m := range r.lastOfEach(key, members) {
		item, i := s.item, slices.Index(names, m.name)
		switch {
		case isComment(m.name):
			continue
		case names != nil && i < 0:
			r.warnf(m.line, "unknown key %s in %s%s", quoted(m.name), printable(key), suggestion(m.name, names))
			continue
		case m.name == "" || strings.Contains(m.name, "=") || strings.ContainsFunc(m.name, unicode.IsControl):
			return nil, fault(r.from, m.line, key, "%s cannot be a name; use letters, digits and _", quoted(m.name))
		case s.form == formRecord:
			if item = &s.fields[i].shape; m.value == "" && !s.fields[i].required {
				continue // as a form saves a field that was left empty
			}
		}
		var err error
		if object[m.name], err = r.value(*item, join(key, m.name), m.node); err != nil {
			return nil, err
		}
	}
	for _, f := range s.fields {
		if _, ok := object[f.name]; f.required && !ok {
			return nil, fault(r.from, line, key, "the %s has no %q; add one", s.noun, f.name)
		}
	}
	return object, nil
}

func describe(n node) string {
	switch v := n.value.(type) {
	case nil:
		return "null"
	case []node:
		return "a list"
	case []member:
		return "an object"
	case string:
		return "the string " + quoted(v)
	}
	return fmt.Sprintf("%.40s", fmt.Sprint(n.value))
}
