//go:build e2e && unix

package e2e

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"proofmark/drivers/process"
	"proofmark/server/e2e/rig"
)

// neovim is a real Neovim with the plugin, in a terminal emulator. Tests type
// at it and read its screen, since a lens can be right while its drawing is wrong.
type neovim struct {
	t        *testing.T
	keyboard io.Writer
	mu       sync.Mutex
	terminal *vt.Emulator
}

const neovimColumns, neovimRows = 150, 50

// neovimInit makes no call to setup. Its colours are ones that a test can name.
const neovimInit = `lua vim.o.number, vim.o.termguicolors, vim.o.cmdheight = true, true, 3
	vim.o.statusline = "STATUS %t %{v:lua.require'proofmark'.statusline()}"
	for group, colour in pairs({ DiagnosticOk = '#00ff00', DiagnosticError = '#ff0000', DiagnosticWarn = '#ffff00' }) do
		vim.api.nvim_set_hl(0, group, { fg = colour })
	end`

const drawnGreen, drawnRed, drawnYellow = "#00ff00", "#ff0000", "#ffff00"

func startNeovim(p *rig.Project, t *testing.T, version string, args ...string) *neovim {
	t.Helper()
	cmd := p.Command(editorTool(t, "nvim-"+version+"/bin/nvim"), append([]string{
		"--clean", "-n", "--cmd", "set runtimepath^=" + rig.Repo(t, "editors", "nvim"), "--cmd",
		strings.ReplaceAll(neovimInit, "\n", " "),
	}, args...)...)
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color", "PATH="+pathOf(t, "go", "git", "sh", rig.Binary(t)))
	outside, inside, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer inside.Close()
	if err := pty.Setsize(outside, &pty.Winsize{Cols: neovimColumns, Rows: neovimRows}); err != nil {
		t.Fatal(err)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inside, inside, inside
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	tree, err := process.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	n := &neovim{t: t, keyboard: outside, terminal: vt.NewEmulator(neovimColumns, neovimRows)}
	go func() { _, _ = io.Copy(n, outside) }()
	go func() { _, _ = io.Copy(outside, n.terminal) }() // the answers to Neovim's queries
	t.Cleanup(func() {
		tree.End()
		outside.Close()
	})
	n.sees("STATUS")
	return n
}

// Write takes Neovim's output.
func (n *neovim) Write(output []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.terminal.Write(output)
}

func (n *neovim) screen() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.terminal.String()
}

func (n *neovim) types(keys string) {
	n.t.Helper()
	if _, err := io.WriteString(n.keyboard, keys); err != nil {
		n.t.Fatal(err)
	}
}

// sees waits for a row that holds all the parts.
func (n *neovim) sees(parts ...string) {
	n.t.Helper()
	awaitRow(n.t, n.screen, parts...)
}

func (n *neovim) loses(text string) {
	n.t.Helper()
	awaitGone(n.t, n.screen, text)
}

// seesColoured waits for a symbol in this colour, on a row that holds the text.
func (n *neovim) seesColoured(symbol, colour, text string) {
	n.t.Helper()
	awaitRow(n.t, func() string {
		n.mu.Lock()
		defer n.mu.Unlock()
		rows := strings.Split(n.terminal.String(), "\n")
		for y := range rows {
			for x := range neovimColumns {
				if cell := n.terminal.CellAt(x, y); cell != nil && cell.Content == symbol && cell.Style.Fg != nil {
					r, g, b, _ := cell.Style.Fg.RGBA()
					rows[y] += fmt.Sprintf(" #%02x%02x%02x", r>>8, g>>8, b>>8)
				}
			}
		}
		return strings.Join(rows, "\n")
	}, text, colour)
}

// seesSigns waits until exactly these lines, such as "15 16", have the sign.
func (n *neovim) seesSigns(sign, lines string) {
	n.t.Helper()
	awaitDrawn(n.t, sign+" on lines "+lines+" alone", n.screen, func(screen string) bool {
		var marked []string
		for row := range strings.Lines(screen) {
			if fields := strings.Fields(row); len(fields) > 1 && fields[0] == sign {
				marked = append(marked, fields[1])
			}
		}
		return strings.Join(marked, " ") == lines
	})
}
