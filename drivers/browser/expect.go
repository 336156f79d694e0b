package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

const maxTimeoutMs = 60_000

func (s *step) expect(ctx context.Context) error {
	a := &s.args
	if a.Text != nil && oneLine(*a.Text) == "" {
		return errors.New("text is empty, so it would be found on any page")
	}
	details := a.Value != nil || a.State != "" || a.Count != nil
	switch {
	case details && a.Target == "":
		return errors.New("value, state and count need a target")
	case a.Absent && (details || a.Text == nil && a.Target == ""):
		return errors.New("absent goes with text or a target, and not with value, state or count")
	case a.Text == nil && a.Target == "" && a.URL == "" && a.Title == "":
		return errors.New("say what to expect: text, target, url or title")
	}
	if name := secretName(a.Target); name != "" { // The field may never be found.
		s.secrets.Add(name, deref(a.Value))
	}
	wait := s.limits.target
	if a.TimeoutMs > 0 {
		wait = time.Duration(a.TimeoutMs) * time.Millisecond
	}
	target := a.Target
	var page pageState
	err := s.poll(ctx, wait, func() error {
		// Text does not count as absent if the page itself failed to load.
		if page = s.tab.state(); page.unreachable || page.document == 0 || a.Absent && !page.parsed {
			return notYet("no page has loaded")
		}
		if !strings.Contains(page.url, a.URL) {
			return notYet("the URL is " + toolset.Clip(page.url, 200))
		}
		if a.Title != "" {
			if title := s.title(ctx); !strings.Contains(title, a.Title) {
				return notYet(fmt.Sprintf("the title is %q", toolset.Clip(title, 200)))
			}
		}
		if target != "" {
			return s.checkTarget(ctx, target)
		}
		if a.Text == nil {
			return nil
		}
		documents, err := s.documents(ctx)
		if err != nil {
			return err
		}
		var objects []proto.RuntimeRemoteObjectID
		for _, d := range documents {
			objects = append(objects, d.object)
		}
		return s.checkText(ctx, objects)
	})
	if err != nil {
		if err = fmt.Errorf("expected %s, but %w", s.expectation(), err); page.served && errors.As(err, new(notYet)) {
			return drivers.Missed(err)
		}
		return err
	}
	s.collectLines(ctx, s.tab, true)
	s.say("As expected: %s", s.expectation())
	s.result.Expectation = page.served
	return nil
}

func (s *step) checkText(ctx context.Context, objects []proto.RuntimeRemoteObjectID) error {
	var sample report
	for i, object := range objects {
		seen, err := s.ask(ctx, object, "look", oneLine(*s.args.Text))
		switch {
		case err != nil:
			return err
		case seen.Holds && s.args.Absent:
			return notYet("it is there")
		case seen.Holds:
			return nil
		case i == 0 || seen.Near && !sample.Near:
			sample = seen
		}
	}
	if s.args.Absent {
		return nil
	}
	if sample.Near {
		return notYet(fmt.Sprintf("the nearest text is %q", toolset.Clip(sample.Text, 300)))
	}
	return notYet(fmt.Sprintf("the text begins %q", toolset.Clip(sample.Text, 200)))
}

func (s *step) checkTarget(ctx context.Context, target string) error {
	a := &s.args
	found, err := s.find(ctx, target)
	if err != nil {
		return err
	}
	// A search returns hidden elements only when there is no visible one.
	var first report
	if len(found) > 0 {
		if first, err = s.ask(ctx, found[0], "look", nil); err != nil {
			return err
		}
		if !first.Visible {
			found = slices.DeleteFunc(found, func(object proto.RuntimeRemoteObjectID) bool {
				seen, err := s.ask(ctx, object, "look", nil)
				return err == nil && !seen.Visible
			})
		}
	}
	switch {
	case a.Count != nil && len(found) != *a.Count:
		return notYet(fmt.Sprintf("the count is %d", len(found)))
	case len(found) == 0 && (a.Count != nil || a.Absent) && a.Text == nil && a.Value == nil && a.State == "":
		return nil
	case len(found) == 0:
		return notYet("no such element is visible")
	case a.Absent && a.Text == nil:
		return notYet("it is there")
	}
	if a.Value != nil || a.State != "" {
		if err := s.checkField(ctx, found); err != nil {
			return err
		}
	}
	if a.Text != nil {
		return s.checkText(ctx, found)
	}
	return nil
}

func (s *step) checkField(ctx context.Context, found []proto.RuntimeRemoteObjectID) error {
	if err := s.single(found); err != nil {
		return err
	}
	field, err := s.ask(ctx, found[0], "look", nil)
	if err != nil {
		return err
	}
	if s.args.Value != nil {
		label, err := s.ask(ctx, found[0], "label")
		if err != nil {
			return err
		}
		if name := secretName(label.Text); name != "" {
			s.secrets.Add(name, *s.args.Value)
			s.secrets.Add(name, field.Value)
		}
		if field.Value != *s.args.Value {
			return notYet(fmt.Sprintf("its value is %q", toolset.Clip(field.Value, 200)))
		}
	}
	if s.args.State != "" && !slices.Contains(field.States, s.args.State) {
		return notYet("it is " + strings.Join(field.States, ", "))
	}
	return nil
}

// expectation puts the arguments in words.
func (s *step) expectation() string {
	a := &s.args
	var parts []string
	add := func(given bool, label, value string) {
		if given {
			parts = append(parts, fmt.Sprintf("%s %q", label, toolset.Clip(value, 100)))
		}
	}
	if a.Target != "" {
		parts = append(parts, s.target())
	}
	if a.Count != nil {
		parts = append(parts, fmt.Sprintf("count %d", *a.Count))
	}
	if a.State != "" {
		parts = append(parts, a.State)
	}
	add(a.Value != nil, "value", deref(a.Value))
	add(a.Text != nil, "text", deref(a.Text))
	if a.Absent {
		parts[len(parts)-1] = "no " + parts[len(parts)-1]
	}
	add(a.URL != "", "URL with", a.URL)
	add(a.Title != "", "title with", a.Title)
	return strings.Join(parts, ", ")
}
