package config

import (
	"errors"
	"slices"
	"strings"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Load merges every layer. On an error, which names the file, the line and the
// key, the settings are the defaults: enough to report the error by, but not
// to judge by.
func Load(ws workspace.Workspace) (protocol.Settings, error) {
	return LoadAs(ws, nil)
}

// LoadAs is Load as if some files, named by absolute path, held other text.
func LoadAs(ws workspace.Workspace, text map[string][]byte) (protocol.Settings, error) {
	all := newStack(ws)
	all.text = text
	return all.load()
}

func (s *stack) load() (protocol.Settings, error) {
	if err := s.read(); err != nil {
		return s.defaults(), err
	}
	settings, err := s.build(s.effective())
	if err != nil {
		return s.defaults(), err
	}
	return settings, nil
}

// stack is what all the files of a workspace say.
type stack struct {
	ws       workspace.Workspace
	trusted  bool
	settings []setting
	// text stands in for some files' content.
	text map[string][]byte
	// entries are in order, lowest first. None is withheld.
	entries  []entry
	withheld []entry
	// links names the files that were withheld whole.
	links    []string
	warnings []string
}

func newStack(ws workspace.Workspace) *stack {
	return &stack{ws: ws, trusted: ws.Trusted(), settings: declared(ws.Clients, ws.Platforms)}
}

// read takes in every file that it can, and returns the faults of the others.
func (s *stack) read() error {
	all, err := sources(s.ws)
	faults := []error{err}
	for _, from := range all {
		data, err := from.read(s.ws, s.trusted)
		if errors.Is(err, errOutside) {
			s.links = append(s.links, from.name)
			continue
		}
		if text, ok := s.text[from.path]; ok {
			data = text
		}
		if data != nil {
			err = s.add(from, data)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (s *stack) add(from source, data []byte) error {
	entries, warnings, err := parse(from, s.settings, data)
	if err != nil {
		return err
	}
	s.warnings = append(s.warnings, warnings...)
	// Within a file, the two switches act on the mode wherever they stand.
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.key == keyMode }); i > 0 {
		mode := entries[i]
		entries = slices.Insert(slices.Delete(entries, i, i+1), 0, mode)
	}
	for _, e := range entries {
		if s.needsTrust(e) {
			s.withheld = append(s.withheld, e)
		} else {
			s.entries = append(s.entries, e)
		}
	}
	return nil
}

// needsTrust reports whether an entry must wait until the workspace is trusted.
func (s *stack) needsTrust(e entry) bool {
	if s.trusted || e.from.layer == Global {
		return false
	}
	if e.key == keyMessage {
		// A placeholder could put the user's secrets before the agent.
		message := e.value.(string)
		path, isFile := messageFile(s.ws.Root, message)
		return hasPlaceholder(message) || isFile && leaves(s.ws.Root, path)
	}
	declaration, _, _ := find(s.settings, e.key)
	return declaration.guarded && e.value != false
}

// messageFile returns the absolute path that a "file:" message names.
func messageFile(root, message string) (string, bool) {
	path, ok := strings.CutPrefix(message, "file:")
	return absolute(root, strings.TrimSpace(path)), ok
}

// effective returns the entries that no higher one replaces, lowest first.
func (s *stack) effective() []entry {
	type name struct{ key, item string }
	replaced := map[name]bool{}
	var kept []entry
	for _, e := range slices.Backward(s.entries) {
		isSwitch := e.key == keyEnable || e.key == keyAuto
		if replaced[name{e.key, e.item}] || replaced[name{e.key, ""}] || isSwitch && replaced[name{keyMode, ""}] {
			continue
		}
		replaced[name{e.key, e.item}] = true
		kept = append(kept, e)
	}
	slices.Reverse(kept)
	return append(kept, s.implied(kept)...)
}

// modeOf works out the mode from effective entries. It also returns the entry
// that decided it, which is zero for the default.
func modeOf(entries []entry) (protocol.Mode, entry) {
	// IronBee's switches are independent: one says whether verification is
	// on, and the other how demanding it is while it is.
	on, idle, active := true, protocol.ModeMonitor, protocol.ModeAssist
	var switched, chosen entry
	for _, e := range entries {
		switch e.key {
		case keyMode:
			mode := protocol.Mode(e.value.(string))
			if on = mode != protocol.ModeOff && mode != protocol.ModeMonitor; on {
				active, chosen = mode, e
			} else {
				idle, switched = mode, e
			}
		case keyEnable:
			on, switched = e.value.(bool), e
		case keyAuto:
			active, chosen = protocol.ModeAssist, e
			if e.value.(bool) {
				active = protocol.ModeEnforce
			}
		}
	}
	if !on {
		return idle, switched
	}
	if chosen.key == "" {
		chosen = switched
	}
	return active, chosen
}
