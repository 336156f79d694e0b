// Package pick asks the questions of `install`, `checks suggest` and `checks edit`
// on a terminal. Every answer is also a flag, so nothing here is needed to install.
package pick

import (
	"context"
	"errors"
	"io"
	"os"

	"charm.land/bubbles/v2/key"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// ErrCancelled is returned when the user leaves a question with Ctrl-C.
var ErrCancelled = errors.New("cancelled; nothing was changed")

// Terminal is where the questions are asked.
type Terminal struct {
	In  io.Reader
	Out io.Writer
}

// width is the room for a row's text, beside the border, the cursor and the box.
func (t Terminal) width() int {
	columns := 80
	if file, ok := t.Out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			columns = width
		}
	}
	return max(columns-len("| > [x] ")-1, 10)
}

func keyMap() *huh.KeyMap {
	keys := huh.NewDefaultKeyMap()
	keys.MultiSelect.Toggle.SetHelp("space", "toggle")
	keys.MultiSelect.SelectAll = key.NewBinding(key.WithKeys("a"), key.WithHelp("a", "all"))
	keys.MultiSelect.SelectNone = key.NewBinding(key.WithKeys("a"), key.WithHelp("a", "none"), key.WithDisabled())
	keys.Select.Filter = key.NewBinding(key.WithDisabled())
	return keys
}

func (t Terminal) ask(ctx context.Context, field huh.Field) error {
	err := huh.NewForm(huh.NewGroup(field)).WithKeyMap(keyMap()).WithTheme(huh.ThemeFunc(huh.ThemeBase16)).
		WithInput(t.In).WithOutput(t.Out).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return ErrCancelled
	}
	return err
}

// Confirm asks for a yes or a no.
func (t Terminal) Confirm(ctx context.Context, question string, yes bool) (bool, error) {
	err := t.ask(ctx, huh.NewConfirm().Title(question).WithButtonAlignment(lipgloss.Left).Value(&yes))
	return yes, err
}

// Choice is one row of a question.
type Choice struct {
	Name, About string
}

// One asks for one of the choices, starting at the current one.
func (t Terminal) One(ctx context.Context, question string, choices []Choice, current string) (string, error) {
	var options []huh.Option[string]
	for i, label := range labels(choices, t.width()) {
		options = append(options, huh.NewOption(label, choices[i].Name))
	}
	err := t.ask(ctx, huh.NewSelect[string]().Title(question).Value(&current).Options(options...))
	return current, err
}
