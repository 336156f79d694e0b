package terminal

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// display is what a program has printed: as a screen, and as plain text. It is
// safe for concurrent use.
type display struct {
	mu       sync.Mutex
	emulator *vt.Emulator
	parser   *ansi.Parser
	text     transcript
	last     rune // the character that the parser has just completed, or 0
	wasWide  bool
}

func newDisplay(cols, rows int) *display {
	d := &display{emulator: vt.NewEmulator(cols, rows), parser: ansi.NewParser()}
	// The transcript is the history, at a hundredth of the memory. One line
	// of scrollback tells whether any has scrolled off.
	d.emulator.SetScrollbackSize(1)
	// The emulator loops once for each of these counts, so one stray sequence could hold it for minutes.
	for _, final := range "IXZb" {
		d.emulator.RegisterCsiHandler(int(final), func(params ansi.Params) bool {
			if count, _, _ := params.Param(0, 1); count > maxCols {
				params[0] = maxCols
			}
			return false // The emulator's own handler does the work.
		})
	}
	d.parser.SetHandler(ansi.Handler{
		Print: func(r rune) {
			d.last = r
			d.text.add(r)
		},
		Execute: func(b byte) {
			d.wasWide = false
			if b == '\n' || b == '\t' {
				d.text.add(rune(b))
			}
		},
		HandleCsi: func(cmd ansi.Cmd, _ ansi.Params) { d.wasWide = d.wasWide && cmd.Final() == 'm' },
	})
	return d
}

func (d *display) write(output []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	written := 0
	for i, b := range output {
		d.last = 0
		d.parser.Advance(b)
		if d.last == 0 {
			continue
		}
		// The emulator loses characters around a wide one at the right margin,
		// so those lines are wrapped here. Emoji are left alone: a cut in the
		// middle of a joined one would change its width.
		wide := d.last >= 0x2E80 && d.last < 0x1F000 && ansi.StringWidth(string(d.last)) == 2
		if start := i + 1 - utf8.RuneLen(d.last); (wide || d.wasWide) && start >= written {
			_, _ = d.emulator.Write(output[written:start])
			written = start
			at := d.emulator.CursorPosition()
			if cell := d.emulator.CellAt(at.X, at.Y); at.X == d.emulator.Width()-1 &&
				(wide || cell != nil && cell.Width == 0) {
				_, _ = d.emulator.WriteString("\r\n")
			}
		}
		d.wasWide = wide
	}
	_, _ = d.emulator.Write(output[written:])
}

// typeText sends text. keys is the text of the keys that will follow it, and
// echo says whether the terminal itself will print both.
func (d *display) typeText(text, keys string, echo bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.text.typed(text+keys, echo, d.emulator.IsAltScreen())
	d.emulator.SendText(text)
	d.flush()
}

func (d *display) press(key vt.KeyPressEvent) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.emulator.SendKey(key)
	d.flush()
}

// flush returns once the reader of the emulator's input has come back for more.
func (d *display) flush() { _, _ = d.emulator.InputPipe().Write(nil) }

func (d *display) resize(cols, rows int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// As terminals do, give up the top rows and not those at the cursor.
	if lost := d.emulator.CursorPosition().Y + 1 - rows; lost > 0 && !d.emulator.IsAltScreen() {
		_, _ = d.emulator.WriteString(ansi.ScrollUp(lost))
	}
	d.emulator.Resize(cols, rows)
}

func (d *display) close() { _ = d.emulator.Close() }

func (d *display) rows() []string {
	rows := strings.Split(d.emulator.String(), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " \r")
	}
	return rows
}

// screen returns the rows, without blanks at their ends or at the bottom.
func (d *display) screen() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.TrimRight(strings.Join(d.rows(), "\n"), "\n")
}

func (d *display) cursorLine() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if rows, y := d.rows(), d.emulator.CursorPosition().Y; y < len(rows) {
		return rows[y]
	}
	return ""
}

func (d *display) geometry() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := d.emulator.CursorPosition()
	words := fmt.Sprintf("%dx%d, cursor at row %d, col %d", d.emulator.Width(), d.emulator.Height(), at.Y+1, at.X+1)
	if d.emulator.ScrollbackLen() > 0 && !d.emulator.IsAltScreen() {
		words += "; tdt_screen with history has earlier lines"
	}
	return words
}

// shows reports whether the program printed a match since the last input, or has one on its screen
// that is not the terminal's echo. again says that an earlier answer matched too; the screen then
// counts only for a full-screen program, since any other still shows that answer.
func (d *display) shows(match func(string) bool, again bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	lingers := again && !d.emulator.IsAltScreen()
	return match(d.text.sinceInput()) ||
		!lingers && !match(string(d.text.echoed)) && match(strings.Join(d.rows(), "\n"))
}

func (d *display) history() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.text.dropped {
		return "[earlier output is not kept]\n" + string(d.text.kept)
	}
	return string(d.text.kept)
}

func (d *display) printed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.text.visible
}

func (d *display) onlyShellErrors() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return shellErrors().Match(d.text.kept)
}

// takeCrashes returns the panics and tracebacks printed since it was last called.
func (d *display) takeCrashes() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	crashes := d.text.crashes
	d.text.crashes = nil
	return crashes
}
