package android

import (
	"context"
	"errors"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

const (
	maxTyped = 1000 // characters in one call
	maxKeys  = 100
)

// aim waits until a target is on the screen and enabled.
func (d *driver) aim(ctx context.Context, target string, limit toolset.Timeout) (n *node, err error) {
	if target == "" {
		return nil, errors.New("target is empty; give a ref from adt_snapshot, or visible text")
	}
	_, err = d.await(ctx, limit, func(s *screen) (err error) {
		if n, err = s.find(target); err == nil && !n.Enabled {
			return fmt.Errorf("%s is disabled", target)
		}
		return err
	})
	return n, err
}

// input runs Android's input command, which prints nothing unless it fails.
func (d *driver) input(ctx context.Context, script string) error {
	output, err := d.shell(ctx, script+" 2>&1")
	if err == nil && (strings.Contains(output, "Exception") || strings.Contains(output, "Error")) {
		err = errors.New(toolset.Clip(output, 300))
	}
	return err
}

func tapAt(at image.Point) string { return fmt.Sprintf("input tap %d %d", at.X, at.Y) }

func drag(from, to image.Point, ms int) string {
	return fmt.Sprintf("input swipe %d %d %d %d %d", from.X, from.Y, to.X, to.Y, ms)
}

type tapArgs struct {
	Target string `json:"target" jsonschema:"a ref, visible text, id=NAME, or x,y on the device"`
	Long   bool   `json:"long,omitempty"`
	toolset.Timeout
}

var coordinates = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{1,4},\d{1,4}$`) })

func (d *driver) tap(ctx context.Context, a tapArgs) (result drivers.Result, err error) {
	if a.Target, err = d.lasting(a.Target); err != nil {
		return result, err
	}
	result.Replay, result.Text = replay(a), "Tapped "+a.Target
	var at image.Point
	if coordinates().MatchString(a.Target) {
		_, _ = fmt.Sscanf(a.Target, "%d,%d", &at.X, &at.Y)
		err = d.launched(ctx)
	} else if n, missing := d.aim(ctx, a.Target, a.Timeout); missing != nil {
		err = missing
	} else {
		at, result.Text = n.centre(), "Tapped "+n.String()
	}
	if err != nil {
		return result, err
	}
	if a.Long {
		return result, d.input(ctx, drag(at, at, 1000))
	}
	return result, d.input(ctx, tapAt(at))
}

type swipeArgs struct {
	Direction string `json:"direction" jsonschema:"of the finger: up, down, left or right"`
	Target    string `json:"target,omitempty"`
	toolset.Timeout
}

func (d *driver) swipe(ctx context.Context, a swipeArgs) (result drivers.Result, err error) {
	way, ok := map[string]image.Point{"up": {0, -1}, "down": {0, 1}, "left": {-1, 0}, "right": {1, 0}}[a.Direction]
	if !ok {
		return result, fmt.Errorf("direction is %q; give up, down, left or right", a.Direction)
	}
	if a.Target, err = d.lasting(a.Target); err != nil {
		return result, err
	}
	result.Replay, result.Text = replay(a), "Swiped "+a.Direction
	over := new(node)
	if a.Target != "" {
		over, err = d.aim(ctx, a.Target, a.Timeout)
	} else {
		_, err = d.await(ctx, a.Timeout, func(s *screen) error {
			over.area = s.area
			return nil
		})
	}
	if err != nil {
		return result, err
	}
	// A swipe from an edge would be the system's own gesture.
	half := image.Pt(way.X*over.area.Dx(), way.Y*over.area.Dy()).Mul(3).Div(10)
	return result, d.input(ctx, drag(over.centre().Sub(half), over.centre().Add(half), 300))
}

type typeArgs struct {
	Text   string `json:"text"`
	Target string `json:"target,omitempty"`
	Clear  bool   `json:"clear,omitempty" jsonschema:"empty the field first"`
	toolset.Timeout
}

func (d *driver) typeText(ctx context.Context, a typeArgs) (result drivers.Result, err error) {
	commands, err := typing(a.Text)
	if err != nil {
		return result, err
	}
	field, err := d.field(ctx, &a)
	result.Replay = replay(a)
	// With no field to go by, the text may have been meant for a password's.
	if err != nil || field.Password ||
		slices.ContainsFunc([]string{field.id(), field.Hint, field.Desc}, toolset.Sensitive) {
		d.secrets.Add("password", strings.TrimRight(a.Text, "\n"))
	}
	if err != nil {
		return result, err
	}
	if a.Clear {
		// A password's length is not known.
		commands = slices.Insert(commands, 0,
			"input keyevent KEYCODE_MOVE_END"+strings.Repeat(" 67", min(max(len(field.Text), 64), maxTyped)))
	}
	if a.Target != "" && !field.Focused {
		commands = slices.Insert(commands, 0, tapAt(field.centre()))
	}
	for _, command := range commands {
		if err := d.input(ctx, command); err != nil {
			return result, err
		}
	}
	result.Text = fmt.Sprintf("Typed %s into %s", toolset.Count(len(a.Text), "character"),
		strings.TrimSpace(field.class()+" "+field.id()))
	return result, nil
}

// field finds where text is to go, and rewrites the target as a locator that a replay can use.
func (d *driver) field(ctx context.Context, a *typeArgs) (field *node, err error) {
	if a.Target, err = d.lasting(a.Target); err != nil {
		return nil, err
	}
	if a.Target != "" {
		return d.aim(ctx, a.Target, a.Timeout)
	}
	_, err = d.await(ctx, a.Timeout, func(s *screen) error {
		at := slices.IndexFunc(s.nodes, func(n *node) bool { return n.Focused })
		if at < 0 {
			return errors.New("no field has the focus, so give a target")
		}
		field = s.nodes[at]
		return nil
	})
	return field, err
}

// typing returns the commands that type text. `input text` reads %s as a space
// and has no escape for it, so a real %s is split between two commands.
func typing(text string) (commands []string, err error) {
	if len(text) > maxTyped {
		return nil, fmt.Errorf("one call types at most %d characters; type it in parts", maxTyped)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
		return nil, errors.New("nothing was typed: adb can type only printable ASCII and newlines")
	}
	for i, row := range strings.Split(text, "\n") {
		if i > 0 {
			commands = append(commands, "input keyevent KEYCODE_ENTER")
		}
		for part := range strings.SplitSeq(strings.ReplaceAll(row, "%s", "%\ns"), "\n") {
			if part != "" {
				commands = append(commands, line("input", "text", strings.ReplaceAll(part, " ", "%s")))
			}
		}
	}
	return commands, nil
}

type keyArgs struct {
	Keys []string `json:"keys"`
}

func (d *driver) key(ctx context.Context, a keyArgs) (result drivers.Result, err error) {
	if len(a.Keys) == 0 || len(a.Keys) > maxKeys {
		return result, fmt.Errorf("give 1 to %d keys", maxKeys)
	}
	// Android presses "unknown" for a name that it lacks, so a typing mistake would go unnoticed.
	const known = "BACK HOME APP_SWITCH MENU SEARCH ENTER TAB SPACE ESCAPE DEL FORWARD_DEL MOVE_HOME MOVE_END " +
		"PAGE_UP PAGE_DOWN " +
		"DPAD_UP DPAD_DOWN DPAD_LEFT DPAD_RIGHT DPAD_CENTER VOLUME_UP VOLUME_DOWN WAKEUP"
	words := []string{"input", "keyevent"}
	for _, key := range a.Keys {
		name := strings.ToUpper(key)
		if slices.Contains(strings.Fields(known), name) {
			name = "KEYCODE_" + name
		} else if !strings.HasPrefix(name, "KEYCODE_") {
			return result, fmt.Errorf(
				"nothing was pressed: there is no key %q; use one of %s, or a whole KEYCODE_ name", key, known)
		}
		words = append(words, name)
	}
	if err := d.launched(ctx); err != nil {
		return result, err
	}
	return drivers.Result{Text: "Pressed " + strings.Join(a.Keys, ", ")}, d.input(ctx, line(words...))
}
