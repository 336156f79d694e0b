package cycles

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"

	"proofmark/drivers"
	"proofmark/features/config"
	"proofmark/protocol"
)

const (
	// Folder holds a workspace's scenarios.
	Folder = ".proofmark/scenarios"
	// maxSteps bounds a scenario, and maxFile its file in bytes.
	maxSteps = 200
	maxFile  = 1 << 20

	// version is the one that is written. All earlier ones are read.
	version = 2
	maxName = 64
	// minKnown is the shortest phrase that can mark an error as known, in bytes.
	minKnown = 4
	// replayLimitMs bounds a whole replay.
	replayLimitMs = 600_000
)

// CheckName refuses a name that could not be a file's on every system.
func CheckName(name string) error {
	unsafe := strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
	device := strings.TrimRight(strings.ToLower(name), "123456789")
	reserved := slices.Contains([]string{"con", "prn", "aux", "nul"}, strings.ToLower(name)) ||
		len(name) == 4 && (device == "com" || device == "lpt")
	if name == "" || len(name) > maxName || name[0] == '-' || unsafe || reserved {
		return fmt.Errorf("%q cannot name a scenario; use up to %d letters, digits, - and _, as in add-to-cart",
			clip(name, 80), maxName)
	}
	return nil
}

// FileOf is the path of a scenario's file.
func FileOf(name string) string { return Folder + "/" + name + ".json" }

// NameOf returns the scenario that a path would hold.
func NameOf(file string) (string, bool) {
	name, isJSON := strings.CutSuffix(path.Base(file), ".json")
	return name, isJSON && path.Dir(file) == Folder
}

// CheckID is the id under which a scenario is a check.
func CheckID(name string) string { return "scenario:" + name }

// NameIn returns the name of the scenario that a check stands for.
func NameIn(check protocol.Check) string { return strings.TrimPrefix(check.ID, CheckID("")) }

// AsCheck describes a scenario as a check.
func AsCheck(s protocol.Scenario) protocol.Check {
	return protocol.Check{
		ID: CheckID(s.Name), Kind: protocol.KindScenario, Label: "Scenario " + s.Name,
		Command: "proofmark scenario run " + s.Name,
		Cwd:     ".", TimeoutMs: replayLimitMs, Paths: s.Paths, Cycles: s.Cycles, Definition: definition(s),
	}
}

// definition digests all that decides a replay. For a scenario of plain steps it is what version 1
// gave, so its runs stay fresh.
func definition(s protocol.Scenario) string {
	more := slices.Clone(s.KnownErrors)
	if s.SetUp != nil || s.TearDown != nil {
		more = append(more, digest(s.SetUp), digest(s.TearDown))
	}
	if s.LoginScenario != nil {
		more = append(more, definition(*s.LoginScenario))
	}
	return digest(s.Steps, more...)
}

// Commands digests a scenario's own steps that run code on the host. It is "" if there is none.
func Commands(s protocol.Scenario, platforms []drivers.Platform) string {
	steps := slices.DeleteFunc(slices.Concat(s.SetUp, s.Steps, s.TearDown), func(step protocol.Step) bool {
		_, tool, _ := Find(platforms, step.Tool)
		return !tool.RunsCode
	})
	if len(steps) == 0 {
		return ""
	}
	return digest(steps)
}

// digest ignores the layout of a file, and the order of a step's arguments.
func digest(steps []protocol.Step, more ...string) string {
	sum := sha256.New()
	for _, step := range steps {
		var args any
		decoder := json.NewDecoder(bytes.NewReader(step.Args))
		decoder.UseNumber()
		_ = decoder.Decode(&args) // Parse has read them.
		sum.Write(compact([]any{step.Tool, args}))
	}
	for _, text := range more {
		sum.Write(compact(text))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// Format writes a scenario with one step on each line.
func Format(s protocol.Scenario) []byte {
	var b bytes.Buffer
	list := func(key string, items []string) {
		fmt.Fprintf(&b, ",\n  %q: [\n    %s\n  ]", key, strings.Join(items, ",\n    "))
	}
	quoted := func(items []string) (out []string) {
		for _, item := range items {
			out = append(out, string(compact(item)))
		}
		return out
	}
	fmt.Fprintf(&b, "{\n  \"version\": %d", version)
	if s.Description != "" {
		fmt.Fprintf(&b, ",\n  \"description\": %s", compact(s.Description))
	}
	list("paths", quoted(s.Paths))
	if len(s.KnownErrors) > 0 {
		list("knownErrors", quoted(s.KnownErrors))
	}
	if s.Login != "" {
		fmt.Fprintf(&b, ",\n  \"login\": %s", compact(s.Login))
	}
	for _, section := range sections(&s) {
		var steps []string
		for _, step := range *section.steps {
			line := fmt.Sprintf(`{"tool": %s`, compact(step.Tool))
			if args := mapStrings(step.Args, func(text string) string { return text }); len(args) > len("{}") {
				line += `, "args": ` + string(args)
			}
			steps = append(steps, line+"}")
		}
		if steps != nil {
			list(section.key, steps)
		}
	}
	return append(b.Bytes(), "\n}\n"...)
}

// Parse reads a scenario's file. An error names the file and the line.
func Parse(name string, data []byte, platforms []drivers.Platform) (protocol.Scenario, error) {
	s := protocol.Scenario{Name: name, File: FileOf(name)}
	if len(data) > maxFile {
		return s, fmt.Errorf("%s: over the limit of %d KiB; split the scenario", s.File, maxFile>>10)
	}
	root, text, err := config.ParseJSON(s.File, data)
	if err != nil {
		return s, err
	}
	root.Standardize()
	p := parser{file: s.File, text: text}
	members, err := p.object(root, "a scenario",
		"version", "description", "paths", "knownErrors", "login", "setUp", "steps", "tearDown", "$schema")
	if err != nil {
		return s, err
	}
	var given float64
	if err := p.read(members, root, "version", &given, "the number 1 or 2"); err != nil {
		return s, err
	} else if given != 1 && given != version {
		return s, p.fault(members["version"],
			"this Proofmark reads versions 1 to %d, not %v; upgrade it, or save the scenario again",
			version, given)
	}
	var steps, setUp, tearDown []json.RawMessage
	for _, err := range []error{
		p.optional(members, "description", &s.Description, "a string"),
		p.read(members, root, "paths", &s.Paths, "a list of the files or globs that the scenario vouches for"),
		p.optional(members, "knownErrors", &s.KnownErrors, "a list of strings"),
		p.read(members, root, "steps", &steps, "a list of steps"),
		p.optional(members, "login", &s.Login, "another scenario's name"),
		p.optional(members, "setUp", &setUp, "a list of steps"),
		p.optional(members, "tearDown", &tearDown, "a list of steps"),
	} {
		if err != nil {
			return s, err
		}
	}
	if err := checkPaths(s.Paths); err != nil {
		return s, p.fault(members["paths"], "%v", err)
	}
	if slices.ContainsFunc(s.KnownErrors, func(known string) bool { return len(strings.TrimSpace(known)) < minKnown }) {
		return s, p.fault(members["knownErrors"], "a known error needs at least %d characters of its text", minKnown)
	}
	if all := len(setUp) + len(steps) + len(tearDown); len(steps) == 0 || all > maxSteps {
		return s, p.fault(members["steps"], "a scenario has 1 to %d steps, not %d", maxSteps, min(len(steps), 1)*all)
	}
	if err := CheckName(s.Login); s.Login != "" && err != nil {
		return s, p.fault(members["login"], "%v", err)
	}
	for _, section := range sections(&s) {
		list, given := members[section.key].Value.(*hujson.Array)
		if !given {
			continue
		}
		for _, value := range list.Elements {
			step, cycle, err := p.step(value, platforms)
			if err != nil {
				return s, err
			}
			*section.steps = append(*section.steps, step)
			_, params := fill(step.Args, func(string) (string, bool) { return "", false })
			s.Cycles, s.Params = union(s.Cycles, cycle), union(s.Params, params...)
		}
	}
	return s, nil
}

// section is one of a scenario's lists of steps, with its key in the file.
type section struct {
	key   string
	steps *[]protocol.Step
}

func sections(s *protocol.Scenario) []section {
	return []section{{"setUp", &s.SetUp}, {"steps", &s.Steps}, {"tearDown", &s.TearDown}}
}

func union(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func checkPaths(globs []string) error {
	if len(globs) == 0 {
		return errors.New("paths is empty; list the files that the scenario vouches for")
	}
	for _, glob := range globs {
		outside := path.IsAbs(glob) || slices.Contains(strings.Split(glob, "/"), "..")
		windows := strings.Contains(unescape(glob), `\`)
		if strings.TrimSpace(glob) == "" || glob[0] == '!' || outside || windows || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q in paths is not a glob inside the workspace, written with /", clip(glob, 80))
		}
	}
	return nil
}

// globChars have a meaning in a glob.
const globChars = `*?[]{}!`

// escape makes a glob that matches one path.
func escape(file string) string {
	for _, char := range strings.Split(globChars, "") {
		file = strings.ReplaceAll(file, char, `\`+char)
	}
	return file
}

func unescape(glob string) string {
	for _, char := range strings.Split(globChars, "") {
		glob = strings.ReplaceAll(glob, `\`+char, char)
	}
	return glob
}

// parser reads the values of one file.
type parser struct {
	file string
	text []byte
}

func (p parser) line(at hujson.Value) int {
	return 1 + bytes.Count(p.text[:min(at.StartOffset, len(p.text))], []byte("\n"))
}

func (p parser) fault(at hujson.Value, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.file, p.line(at), fmt.Sprintf(format, args...))
}

// object returns an object's members. An unknown or repeated key is an error, since a misspelt
// expectation would otherwise be skipped.
func (p parser) object(value hujson.Value, what string, keys ...string) (map[string]hujson.Value, error) {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return nil, p.fault(value, "%s is an object, in { and }", what)
	}
	members := map[string]hujson.Value{}
	for _, member := range object.Members {
		key := member.Name.Value.(hujson.Literal).String()
		if _, repeated := members[key]; repeated {
			return nil, p.fault(member.Name, "%q is given twice; keep one", key)
		} else if !slices.Contains(keys, key) {
			return nil, p.fault(member.Name, "unknown key %q; %s has %s", clip(key, 80), what, strings.Join(keys, ", "))
		}
		members[key] = member.Value
	}
	return members, nil
}

func (p parser) read(members map[string]hujson.Value, parent hujson.Value, key string, into any, takes string) error {
	if value, ok := members[key]; !ok || value.Value.Kind() == 'n' {
		return p.fault(parent, "%q is missing; it takes %s", key, takes)
	}
	return p.optional(members, key, into, takes)
}

func (p parser) optional(members map[string]hujson.Value, key string, into any, takes string) error {
	if value, ok := members[key]; ok && json.Unmarshal(value.Pack(), into) != nil {
		return p.fault(value, "%q takes %s", key, takes)
	}
	return nil
}

func (p parser) step(value hujson.Value, platforms []drivers.Platform) (step protocol.Step, cycle string, err error) {
	members, err := p.object(value, "a step", "tool", "args")
	if err != nil {
		return step, "", err
	}
	var args map[string]json.RawMessage
	if err := errors.Join(p.read(members, value, "tool", &step.Tool, "a tool's name"),
		p.optional(members, "args", &args, "an object")); err != nil {
		return step, "", err
	}
	platform, ok := platformOf(platforms, step.Tool)
	if !ok {
		return step, "", p.fault(value, "no platform has a tool %q", clip(step.Tool, 80))
	}
	if step.Line, step.Args = p.line(value), json.RawMessage("{}"); args != nil {
		step.Args = compact(json.RawMessage(members["args"].Pack()))
	}
	return step, platform.Name, nil
}
