package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// maxTyped bounds the keys of one call.
const maxTyped = 2000

// send dispatches input events in order, and waits only for the last: a mouse
// move alone would wait for the next frame.
func (s *step) send(ctx context.Context, events []proto.Request) error {
	last := len(events) - 1
	s.tab.post(events[:last]...)
	return s.tab.in(ctx).into(&struct{}{}, events[last])
}

// reach returns a point in the viewport at which the mouse would hit an element.
func (s *step) reach(ctx context.Context, object proto.RuntimeRemoteObjectID, enabled bool) (proto.Point, error) {
	pointed, err := s.elements(ctx, object, "pointed")
	if err != nil {
		return proto.Point{}, err
	}
	offset, err := s.ask(ctx, pointed[0], "point", enabled)
	if err != nil {
		return proto.Point{}, err
	}
	// Only the browser knows where a frame from another origin lies.
	boxes, err := proto.DOMGetContentQuads{ObjectID: pointed[0]}.Call(s.tab.in(ctx))
	if err != nil {
		return proto.Point{}, err
	}
	if len(boxes.Quads) == 0 {
		return proto.Point{}, notYet(s.target() + " is not visible")
	}
	q := boxes.Quads[0]
	return proto.Point{X: min(q[0], q[2], q[4], q[6]) + offset.X, Y: min(q[1], q[3], q[5], q[7]) + offset.Y}, nil
}

func mouse(at proto.Point, button proto.InputMouseButton, clicks int) []proto.Request {
	events := []proto.Request{
		proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved, X: at.X, Y: at.Y},
	}
	for count := 1; count <= clicks; count++ {
		for _, kind := range []proto.InputDispatchMouseEventType{
			proto.InputDispatchMouseEventTypeMousePressed, proto.InputDispatchMouseEventTypeMouseReleased,
		} {
			events = append(events, proto.InputDispatchMouseEvent{
				Type: kind, X: at.X, Y: at.Y, Button: button, ClickCount: count,
			})
		}
	}
	return events
}

func (s *step) click(ctx context.Context) error {
	button, clicks := proto.InputMouseButtonLeft, 1
	if s.args.Right {
		button = proto.InputMouseButtonRight
	}
	if s.args.Double {
		clicks = 2
	}
	return s.useMouse(ctx, "Clicked", button, clicks)
}

func (s *step) hover(ctx context.Context) error {
	return s.useMouse(ctx, "The mouse is over", proto.InputMouseButtonNone, 0)
}

func (s *step) useMouse(ctx context.Context, verb string, button proto.InputMouseButton, clicks int) error {
	var at proto.Point
	err := s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) (err error) {
		at, err = s.reach(ctx, object, clicks > 0)
		return err
	})
	if err != nil {
		return err
	}
	s.say("%s %s", verb, s.target())
	return s.act(ctx, func() error { return s.send(ctx, mouse(at, button, clicks)) })
}

func (s *step) press(ctx context.Context) error {
	chords := strings.Fields(s.args.Keys)
	if len(chords) == 0 || len(chords) > maxTyped {
		return fmt.Errorf(`give from 1 to %d keys, such as "Enter" or "Control+a Backspace"`, maxTyped)
	}
	var events []proto.Request
	for _, text := range chords {
		more, err := chord(text)
		if err != nil {
			return err
		}
		events = append(events, more...)
	}
	if s.args.Target != "" {
		if err := s.askTarget(ctx, "focus"); err != nil {
			return err
		}
	}
	s.say("Pressed %s", toolset.Clip(oneLine(s.args.Keys), 100))
	return s.act(ctx, func() error { return s.send(ctx, events) })
}

func (s *step) askTarget(ctx context.Context, method string, args ...any) error {
	return s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) error {
		_, err := s.ask(ctx, object, method, args...)
		return err
	})
}

func (s *step) choose(ctx context.Context) error {
	return s.act(ctx, func() error {
		err := s.askTarget(ctx, "choose", append([]string{}, s.args.Options...))
		s.say("Chose %s in %s", toolset.Clip(fmt.Sprintf("%q", s.args.Options), 120), s.target())
		return err
	})
}

func (s *step) scroll(ctx context.Context) error {
	by := s.args.DX != 0 || s.args.DY != 0
	if !by && s.args.Target == "" {
		return errors.New("give dy or dx in pixels, or a target to bring into view")
	}
	move := func(object proto.RuntimeRemoteObjectID) error {
		at, err := s.ask(ctx, object, "scroll", s.args.DX, s.args.DY)
		if s.say("Scrolled to %s", s.target()); by {
			s.say("Scrolled to x=%.0f y=%.0f", at.X, at.Y)
		}
		return err
	}
	return s.act(ctx, func() error {
		if s.args.Target != "" {
			return s.withTarget(ctx, move)
		}
		documents, err := s.documents(ctx)
		if err != nil {
			return err
		}
		return move(documents[0].object)
	})
}

func (s *step) upload(ctx context.Context) error {
	set := proto.DOMSetFileInputFiles{Files: []string{}}
	for _, name := range s.args.Paths {
		file, err := toolset.Inside(s.host.Root, name)
		if err != nil {
			return err
		}
		// A folder could hold links that lead out of the workspace.
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file", name)
		}
		set.Files = append(set.Files, file)
	}
	var at proto.Point
	err := s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) error {
		inputs, err := s.elements(ctx, object, "fileInput")
		if len(inputs) > 0 {
			set.ObjectID = inputs[0]
		} else if err == nil {
			at, err = s.reach(ctx, object, true)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.say("Gave %s to %s", toolset.Count(len(set.Files), "file"), s.target())
	return s.act(ctx, func() error {
		if set.ObjectID == "" {
			if set.BackendNodeID, err = s.openChooser(ctx, at); err != nil {
				return err
			}
		}
		return set.Call(s.tab.in(ctx))
	})
}

// openChooser clicks, and returns the input whose file chooser the click opened.
func (s *step) openChooser(ctx context.Context, at proto.Point) (input proto.DOMBackendNodeID, err error) {
	s.chrome.locked(func() { s.tab.chooser = 0 })
	if err := s.send(ctx, mouse(at, proto.InputMouseButtonLeft, 1)); err != nil {
		return 0, err
	}
	soon, cancel := context.WithTimeout(ctx, s.limits.target)
	defer cancel()
	if s.tab.in(soon).await(func() bool { input = s.tab.chooser; return input != 0 }) != nil {
		return 0, fmt.Errorf("%s is not a file input, and a click on it asked for no file", s.target())
	}
	return input, nil
}
