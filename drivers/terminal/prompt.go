package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// maxPrompt bounds the part of a prompt that a scenario keeps, in characters.
const maxPrompt = 60

// prompt returns the question that the program has asked since its last input, or "". It
// leaves out what differs from run to run: a default in brackets, and a path.
func (d *display) prompt() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	said := strings.TrimSpace(d.text.sinceInput())
	line := said[strings.LastIndexAny(said, "\r\n")+1:]
	asks := strings.Contains(line, "?") || strings.TrimRight(line, ":>$#%)]›»❯") != line
	if !asks || d.emulator.IsAltScreen() {
		return ""
	}
	if at := strings.IndexAny(line, "(["); at > 0 && strings.ContainsFunc(line[:at], unicode.IsLetter) {
		line = line[:at]
	}
	if strings.Contains(line, "/") {
		words := strings.Fields(line[strings.LastIndex(line, "/"):])
		folder := words[0]
		words[0] = folder[len(strings.TrimRight(folder, ":>$#%?")):]
		line = strings.Join(words, " ")
	}
	letters := []rune(line)
	return strings.TrimSpace(string(letters[max(0, len(letters)-maxPrompt):]))
}

// steady is a prompt without its numbers and spaces, as in "In [7]:".
func steady(prompt string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, prompt)
}

// awaitPrompt waits until the program has asked. An answer must not go to another question.
func (p *program) awaitPrompt(ctx context.Context, a sendArgs) error {
	ctx, cancel, err := a.Bound(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	wanted := steady(a.After)
	err = p.await(ctx, fmt.Sprintf("the prompt %q", a.After), func() bool {
		p.display.mu.Lock()
		defer p.display.mu.Unlock()
		return strings.Contains(steady(p.display.text.sinceInput()), wanted)
	})
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	// It may still be setting the terminal's modes.
	p.settle(ctx, -1, reaction)
	return err
}
