package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/protocol"
	"proofmark/server/render"
)

// askQuestion asks a question: in a picker where the editor has them, and else in LSP's plain
// dialog, which takes one answer.
func (s *server) askQuestion(ctx context.Context, q protocol.Question) (answer protocol.Answer, err error) {
	if !s.editor.Load().pickers {
		return s.askInDialog(ctx, q)
	}
	q.Title, q.Options = render.Notice(q.Title), slices.Clone(q.Options)
	for i, o := range q.Options {
		q.Options[i] = protocol.Option{
			Label: render.Clean(o.Label), Note: render.Clean(o.Note), Detail: render.Clean(o.Detail), Picked: o.Picked,
		}
	}
	var raw lsp.LSPAny
	if _, err := s.conn.Call(ctx, "proofmark/ask", standardJSON{q}, &raw); err != nil {
		return answer, fmt.Errorf("the editor could not ask %q: %s", q.Title, err.Error())
	}
	if len(raw) == 0 || string(raw) == "null" {
		return answer, errDismissed
	}
	err = json.Unmarshal(raw, &answer)
	if err != nil || (q.Kind == "one" || q.Kind == "confirm") && len(answer.Picked) != 1 ||
		slices.ContainsFunc(answer.Picked, func(i int) bool { return i < 0 || i >= len(q.Options) }) {
		return protocol.Answer{},
			fmt.Errorf("the editor answered %q with %.100s, which is none of its options", q.Title, raw)
	}
	return answer, nil
}

func (s *server) askInDialog(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	if q.Kind == "text" {
		return protocol.Answer{}, errors.New("this editor cannot ask for text; edit .proofmark/config.json instead")
	}
	message, labels := strings.TrimSpace(q.Title+" "+q.Detail), []string{}
	for _, option := range q.Options {
		if labels = append(labels, option.Label); option.Detail != "" && len(q.Options) <= 6 {
			message += " • " + option.Label + ": " + option.Detail
		}
	}
	if q.Kind == "confirm" {
		labels = append(labels, "Cancel")
	}
	i, err := s.ask(ctx, message, labels...)
	if err != nil || i == len(q.Options) {
		return protocol.Answer{}, cmp.Or(err, errDismissed)
	}
	return protocol.Answer{Picked: []int{i}}, nil
}

// pickOne returns the label of the chosen option, and asks nothing where there is no choice.
func (s *server) pickOne(ctx context.Context, title string, options []protocol.Option) (string, error) {
	if len(options) == 1 {
		return options[0].Label, nil
	}
	answer, err := s.askQuestion(ctx, protocol.Question{Kind: "one", Title: title, Options: options})
	if err != nil {
		return "", err
	}
	return options[answer.Picked[0]].Label, nil
}

func (s *server) confirm(ctx context.Context, question, detail, yes string) error {
	_, err := s.askQuestion(ctx,
		protocol.Question{Kind: "confirm", Title: question, Detail: detail, Options: []protocol.Option{{Label: yes}}})
	return err
}

func (s *server) askText(ctx context.Context, title, detail string) (string, error) {
	answer, err := s.askQuestion(ctx, protocol.Question{Kind: "text", Title: title, Detail: detail})
	if err == nil && strings.TrimSpace(answer.Text) == "" {
		err = errDismissed
	}
	return strings.TrimSpace(answer.Text), err
}
