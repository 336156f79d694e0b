package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

const (
	maxFields = 50
	// rememberedTexts is how many typed texts are kept, to name the rows that they become.
	rememberedTexts = 200
)

// field is one of the things that a fill does.
type field struct {
	Target string `json:"target"`
	Text   string `json:"text"`
}

func (s *step) fill(ctx context.Context) error {
	switch {
	case len(s.filling) == 0 || len(s.args.Fields) > 0 && (s.args.Target != "" || s.args.Text != nil):
		return errors.New("give target and text, or fields")
	case len(s.filling) > maxFields:
		return fmt.Errorf("one call fills at most %d fields", maxFields)
	}
	s.noteNamesakes(ctx)
	return s.act(ctx, func() error {
		several := len(s.args.Fields) > 0
		for i, f := range s.filling {
			s.args.Target = f.Target
			err := s.fillOne(ctx, f.Text, several)
			if err != nil && several {
				s.args.Target = ""
				return fmt.Errorf("field %d of %d: %w", i+1, len(s.filling), err)
			} else if err != nil {
				return err
			}
			s.filling[i].Target = s.args.Target
		}
		if s.say("Filled %s", s.target()); several {
			s.say("Filled %s", toolset.Count(len(s.filling), "field"))
			s.args.Target, s.args.Fields = "", s.filling
		} else {
			s.args.Text = &s.filling[0].Text
		}
		if !s.args.Submit {
			return nil
		}
		s.result.Text += " and pressed Enter"
		enter, _ := chord("Enter")
		return s.send(ctx, enter)
	})
}

// fillOne fills the target. Among several, it may also be a <select>.
func (s *step) fillOne(ctx context.Context, text string, several bool) error {
	var events []proto.Request
	switch {
	case text == "":
		events, _ = chord("Delete")
	case s.args.Typed && len(text) > maxTyped:
		return fmt.Errorf("typed takes at most %d bytes; leave it out to paste the text", maxTyped)
	case s.args.Typed:
		for _, r := range text {
			events = append(events, stroke(character(r), 0)...)
		}
	default:
		events = []proto.Request{proto.InputInsertText{Text: text}}
	}
	done := false
	err := s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) error {
		label, err := s.ask(ctx, object, "label")
		if err != nil {
			return err
		}
		if name := secretName(label.Text); name != "" {
			s.secrets.Add(name, text)
		}
		cleared, err := s.ask(ctx, object, "clear", text, several)
		done = cleared.Done
		return err
	})
	if err != nil || done {
		return err
	}
	if len(text) <= maxLabel && !slices.Contains(s.typed, oneLine(text)) {
		s.typed = append(s.typed[max(0, len(s.typed)+1-rememberedTexts):], oneLine(text))
	}
	return s.send(ctx, events)
}
