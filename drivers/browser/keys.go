package browser

import (
	"fmt"
	"runtime"
	"strings"
	"unicode"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// chord returns the events for a key with modifiers, such as "Control+a".
func chord(text string) ([]proto.Request, error) {
	var events, releases []proto.Request
	modifiers := 0
	for {
		name, rest, _ := strings.Cut(text, "+")
		key, ok := modifier(name)
		if !ok || rest == "" {
			break
		}
		releases = append([]proto.Request{key.Encode(proto.InputDispatchKeyEventTypeKeyUp, modifiers)}, releases...)
		modifiers |= key.Modifier()
		events, text = append(events, key.Encode(proto.InputDispatchKeyEventTypeKeyDown, modifiers)), rest
	}
	key, ok := namedKey(text)
	if runes := []rune(text); len(runes) == 1 {
		if modifiers == input.ModifierShift {
			runes[0] = unicode.ToUpper(runes[0])
		}
		key, ok = character(runes[0]), true
	}
	if !ok {
		return nil,
			fmt.Errorf("no key is called %q; use one character or a name such as Enter, Tab, Escape, "+
				"Space or ArrowDown, and bdt_fill for text", toolset.Clip(text, 40))
	}
	return append(append(events, stroke(key, modifiers)...), releases...), nil
}

func modifier(name string) (input.Key, bool) {
	switch strings.ToLower(name) {
	case "control", "ctrl":
		return input.ControlLeft, true
	case "shift":
		return input.ShiftLeft, true
	case "alt", "option":
		return input.AltLeft, true
	case "meta", "cmd", "command":
		return input.MetaLeft, true
	}
	return 0, false
}

func namedKey(name string) (input.KeyInfo, bool) {
	if key, ok := modifier(name); ok {
		return key.Info(), true
	}
	for _, key := range []input.Key{
		input.Enter, input.Tab, input.Escape, input.Space, input.Backspace, input.Delete, input.Insert,
		input.ArrowUp, input.ArrowDown, input.ArrowLeft, input.ArrowRight, input.Home, input.End, input.PageUp,
		input.PageDown,
		input.F1, input.F2, input.F3, input.F4, input.F5, input.F6, input.F7, input.F8, input.F9, input.F10, input.F11,
		input.F12,
	} {
		if info := key.Info(); strings.EqualFold(info.Code, name) {
			if key != input.Space {
				info.Key = info.Code
			}
			return info, true
		}
	}
	return input.KeyInfo{}, false
}

// character returns the key that types r. rod knows only the American keyboard.
func character(r rune) input.KeyInfo {
	switch {
	case r == '\n':
		enter, _ := namedKey("Enter")
		return enter
	case r >= ' ' && r <= '~':
		return input.Key(r).Info()
	}
	return input.KeyInfo{Key: string(r)}
}

func stroke(key input.KeyInfo, modifiers int) []proto.Request {
	up := proto.InputDispatchKeyEvent{
		Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: modifiers, Key: key.Key, Code: key.Code,
		WindowsVirtualKeyCode: key.KeyCode,
	}
	down := up
	down.Type = proto.InputDispatchKeyEventTypeKeyDown
	switch {
	case modifiers&^input.ModifierShift != 0:
		// On macOS the menu bar, which these events bypass, carries out the shortcuts.
		if command := map[string]string{
			"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo",
		}[strings.ToLower(key.Key)]; command != "" && runtime.GOOS == "darwin" {
			down.Commands = []string{command}
		}
	case key.Key == "Enter":
		down.Text = "\r"
	case len([]rune(key.Key)) == 1:
		down.Text = key.Key
	}
	return []proto.Request{down, up}
}
