package terminal

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"
)

// inputLimit is how long a program may leave the terminal's input buffer full.
const inputLimit = 5 * time.Second

// keystrokes are bytes for the program, or a request to be told when all
// before it have been delivered.
type keystrokes struct {
	data      []byte
	delivered chan<- error
}

// collectInput takes keys, and answers to the program's queries, from the
// emulator. The emulator blocks until they are taken, so this never waits.
func (p *program) collectInput() {
	buffer := make([]byte, maxInput)
	for {
		n, err := p.display.emulator.Read(buffer)
		if err != nil {
			return
		}
		select {
		case p.queue <- keystrokes{data: bytes.Clone(buffer[:n])}:
		default:
		}
	}
}

func (p *program) deliverInput() {
	var failed error
	for {
		select {
		case <-p.done:
			return
		case next := <-p.queue:
			if next.delivered != nil {
				next.delivered <- failed
				failed = nil
			} else if failed == nil && len(next.data) > 0 {
				failed = p.pty.write(next.data)
			}
		}
	}
}

// input types the text and presses the keys.
func (p *program) input(ctx context.Context, text string, keys []vt.KeyPressEvent) error {
	text = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	echo, _ := p.pty.lineMode()
	p.interrupted = p.interrupted || strings.Contains(text, "\x03")
	for words := range p.met {
		p.met[words] = true
	}
	var pressed strings.Builder
	for _, key := range keys {
		if key.Mod == 0 && (key.Code == vt.KeyEnter || unicode.IsPrint(key.Code)) {
			pressed.WriteRune(key.Code)
		}
	}
	p.display.typeText(text, pressed.String(), echo)
	for _, key := range keys {
		p.interrupted = p.interrupted || key == vt.KeyPressEvent{Code: 'c', Mod: vt.ModCtrl}
		before := p.received.Load()
		p.display.press(key)
		if key.Code == vt.KeyEscape {
			// Escape and a key that follows at once would read as Alt with that key.
			p.settle(ctx, before, 100*time.Millisecond)
		}
	}
	delivered := make(chan error, 1)
	queue := p.queue
	for {
		select {
		case queue <- keystrokes{delivered: delivered}:
			queue = nil
		case err := <-delivered:
			if err != nil && !p.over() {
				return fmt.Errorf("%s did not read its input within %s; wait for its prompt, or end it with tdt_stop",
					label(p.command), inputLimit)
			}
			return nil
		case <-p.done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

var secretPrompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(password|passphrase|passcode|secret|token|api[ _-]?key|pin)\b[^:=]*[:?›»][ *•]*$`)
})

// asksForSecret reports whether what is typed now is a password. Editors and
// REPLs turn echo off too, but they also leave line mode; a prompt that does
// both is known by its words.
func (p *program) asksForSecret() bool {
	echo, lines := p.pty.lineMode()
	return lines && !echo || secretPrompt().MatchString(p.display.cursorLine())
}

func parseKeys(names []string) ([]vt.KeyPressEvent, error) {
	codes := map[string]rune{
		"enter": vt.KeyEnter, "return": vt.KeyEnter, "tab": vt.KeyTab, "space": vt.KeySpace,
		"escape": vt.KeyEscape, "esc": vt.KeyEscape, "backspace": vt.KeyBackspace,
		"delete": vt.KeyDelete, "insert": vt.KeyInsert, "home": vt.KeyHome, "end": vt.KeyEnd,
		"up": vt.KeyUp, "down": vt.KeyDown, "left": vt.KeyLeft, "right": vt.KeyRight,
		"pageup": vt.KeyPgUp, "pagedown": vt.KeyPgDown,
	}
	for n := range rune(12) {
		codes["f"+strconv.Itoa(int(n)+1)] = vt.KeyF1 + n
	}
	modifiers := map[string]vt.KeyMod{
		"ctrl": vt.ModCtrl, "control": vt.ModCtrl, "c": vt.ModCtrl, "alt": vt.ModAlt, "m": vt.ModAlt,
		"shift": vt.ModShift,
	}

	keys := slices.Grow([]vt.KeyPressEvent(nil), len(names))
	for _, name := range names {
		var key vt.KeyPressEvent
		rest := name
		for {
			i := strings.IndexAny(rest, "+-")
			if i < 0 || modifiers[strings.ToLower(rest[:i])] == 0 {
				break
			}
			key.Mod |= modifiers[strings.ToLower(rest[:i])]
			rest = rest[i+1:]
		}
		key.Code = codes[strings.TrimPrefix(strings.ToLower(rest), "arrow")]
		if utf8.RuneCountInString(rest) == 1 {
			if key.Mod&vt.ModCtrl != 0 {
				rest = strings.ToLower(rest)
			} else if key.Mod&vt.ModShift != 0 {
				rest, key.Mod = strings.ToUpper(rest), key.Mod&^vt.ModShift
			}
			key.Code, _ = utf8.DecodeRuneInString(rest)
		}
		if key.Code == 0 {
			return nil,
				fmt.Errorf(
					"nothing was sent: there is no key %q; use one character, Enter, Tab, Space, Escape, Backspace, "+
						"Delete, Insert, Up, Down, Left, Right, Home, End, PageUp, PageDown or F1 to F12, "+
						"after any of Ctrl+, Alt+ and Shift+", name)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
