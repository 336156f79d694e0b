package pick

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"github.com/charmbracelet/x/ansi"
)

// Key is an extra key of a list. It has either Press or Suggest.
type Key struct {
	Key, Help string
	// Press changes the row under the cursor, and returns what it now says.
	Press func(name string) (about string)
	// Suggest replaces the selection, and may take a while. Esc cancels it.
	Suggest func(context.Context) (names []string, note string, err error)
}

// Many asks for any number of the choices.
func (t Terminal) Many(
	ctx context.Context, question string, choices []Choice, chosen []string, keys ...Key,
) ([]string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := t.newList(ctx, question, choices, chosen, keys)
	err := t.ask(ctx, l)
	return append([]string{}, l.chosen...), err
}

func (t Terminal) newList(ctx context.Context, question string, choices []Choice, chosen []string, keys []Key) *list {
	l := &list{ctx: ctx, room: t.width(), choices: choices, keys: keys, chosen: slices.Clone(chosen)}
	for _, choice := range choices {
		l.options = append(l.options, huh.NewOption("", choice.Name))
	}
	l.relabel()
	l.MultiSelect = huh.NewMultiSelect[string]().Title(question).Filterable(false).Value(&l.chosen).
		Options(l.options...)
	height := len(choices) + 1
	if slices.ContainsFunc(keys, func(k Key) bool { return k.Suggest != nil }) {
		l.note(" ")
		height++
	}
	l.Height(height)
	return l
}

// list is a multi-select with extra keys.
type list struct {
	*huh.MultiSelect[string]
	ctx     context.Context
	room    int
	choices []Choice
	// options is the slice that the field draws from.
	options []huh.Option[string]
	keys    []Key
	chosen  []string
	// cancel is set while a suggestion is being worked out, and asked counts them.
	cancel context.CancelFunc
	asked  int
}

type suggested struct {
	asked int
	names []string
	note  string
	err   error
}

// labels cuts each row to the room that there is: a list does not scroll by wrapped lines.
func labels(choices []Choice, room int) []string {
	width := 0
	for _, choice := range choices {
		width = max(width, len(choice.Name))
	}
	var rows []string
	for _, choice := range choices {
		rows = append(rows,
			ansi.Truncate(fmt.Sprintf("%-*s  %s", width, choice.Name, choice.About), max(room, width), "…"))
	}
	return rows
}

func (l *list) note(text string) { l.Description(ansi.Truncate(text, l.room+len("> [x] "), "…")) }

func (l *list) relabel() {
	for i, label := range labels(l.choices, l.room) {
		l.options[i].Key = label
	}
}

// Focus puts the cursor on the first row, not on the first that is selected.
func (l *list) Focus() tea.Cmd {
	l.MultiSelect.Update(tea.KeyPressMsg{Code: tea.KeyHome})
	return l.MultiSelect.Focus()
}

// KeyBinds adds the extra keys to the line of help.
func (l *list) KeyBinds() []key.Binding {
	var binds []key.Binding
	for _, extra := range l.keys {
		binds = append(binds, key.NewBinding(key.WithKeys(extra.Key), key.WithHelp(extra.Key, extra.Help)))
	}
	// The arrows need no word, and the line must fit in 80 columns.
	return append(binds, slices.DeleteFunc(l.MultiSelect.KeyBinds(), func(bind key.Binding) bool {
		return bind.Help().Desc == "up" || bind.Help().Desc == "down"
	})...)
}

// Update handles the extra keys, and leaves the rest to the field.
func (l *list) Update(msg tea.Msg) (huh.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case suggested:
		if msg.asked == l.asked && l.cancel != nil {
			l.accept(msg)
		}
		return l, nil
	case tea.KeyPressMsg:
		if l.cancel != nil {
			if msg.Code == tea.KeyEscape {
				l.accept(suggested{err: errors.New("cancelled")})
			}
			return l, nil
		}
		if at := slices.IndexFunc(l.keys, func(k Key) bool { return k.Key == msg.String() }); at >= 0 {
			return l, l.press(l.keys[at])
		}
	}
	_, cmd := l.MultiSelect.Update(msg)
	return l, cmd
}

func (l *list) press(extra Key) tea.Cmd {
	if extra.Press != nil {
		name, _ := l.Hovered()
		l.choices[slices.IndexFunc(l.choices, func(choice Choice) bool {
			return choice.Name == name
		})].About = extra.Press(name)
		l.relabel()
		return nil
	}
	ctx, cancel := context.WithCancel(l.ctx)
	l.cancel = cancel
	l.asked++
	l.note("Looking at the project… (esc to cancel)")
	asked := l.asked
	return func() tea.Msg {
		names, note, err := extra.Suggest(ctx)
		return suggested{asked, names, note, err}
	}
}

func (l *list) accept(answer suggested) {
	l.cancel()
	l.cancel = nil
	if answer.err != nil {
		l.note("No suggestion (" + answer.err.Error() + "); your selection is kept.")
		return
	}
	l.note(answer.note)
	l.chosen = answer.names
	for i := range l.options {
		l.options[i] = l.options[i].Selected(false)
	}
	l.Options(l.options...)
	l.MultiSelect.Update(tea.KeyPressMsg{Code: tea.KeyHome})
}

// The form keeps whichever field these return, so each must return the list.

func (l *list) WithTheme(theme huh.Theme) huh.Field   { l.MultiSelect.WithTheme(theme); return l }
func (l *list) WithKeyMap(keys *huh.KeyMap) huh.Field { l.MultiSelect.WithKeyMap(keys); return l }
func (l *list) WithWidth(width int) huh.Field         { l.MultiSelect.WithWidth(width); return l }
func (l *list) WithHeight(height int) huh.Field       { l.MultiSelect.WithHeight(height); return l }
func (l *list) WithPosition(at huh.FieldPosition) huh.Field {
	l.MultiSelect.WithPosition(at)
	return l
}
