package lsp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	lsp "go.lsp.dev/protocol"

	"proofmark/server/render"
)

// errDismissed ends a command whose question the person closed. It is no fault.
var errDismissed = errors.New("dismissed")

func (s *server) tell(kind lsp.MessageType, message string) {
	s.notify("window/showMessage",
		lsp.ShowMessageParams{Type: kind, Message: "Proofmark: " + render.Notice(render.ForEditor(message))})
}

// ask returns the place of the answer that the person chose.
func (s *server) ask(ctx context.Context, question string, answers ...string) (int, error) {
	params := lsp.ShowMessageRequestParams{Type: lsp.MessageTypeInfo, Message: "Proofmark: " + render.Notice(question)}
	for _, answer := range answers {
		params.Actions = append(params.Actions, lsp.MessageActionItem{Title: render.Notice(answer)})
	}
	var chosen lsp.MessageActionItem
	if _, err := s.conn.Call(ctx, "window/showMessageRequest", params, &chosen); err != nil {
		return 0, fmt.Errorf("the editor could not ask %q (%s); the command line does the same", question, err.Error())
	}
	if i := slices.Index(params.Actions, chosen); i >= 0 {
		return i, nil
	}
	return 0, errDismissed
}

// choose is ask for a list that is not empty, and asks nothing where there is no choice.
func (s *server) choose(ctx context.Context, question string, answers []string) (string, error) {
	if len(answers) == 1 {
		return answers[0], nil
	}
	i, err := s.ask(ctx, question, answers...)
	return answers[i], err
}

// progress shows work in the editor until end is called. The context that it
// returns ends if the person cancels.
func (s *server) progress(
	ctx context.Context, token lsp.ProgressToken, title string,
) (_ context.Context, report func(string), end func(string)) {
	shown := token != nil
	if !shown {
		token = lsp.String("proofmark-" + rand.Text())
	}
	key := fmt.Sprint(token)
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.cancels[key] = cancel
	s.mu.Unlock()
	if !shown && s.editor.Load().progress {
		shown = s.call(ctx, "window/workDoneProgress/create", lsp.WorkDoneProgressCreateParams{Token: token},
			nil) == nil
	}
	send := func(value any) {
		if encoded, err := lsp.Marshal(value); shown && err == nil {
			s.notify("$/progress", lsp.ProgressParams{Token: token, Value: encoded})
		}
	}
	send(lsp.WorkDoneProgressBegin{Kind: "begin", Title: "Proofmark: " + title, Cancellable: new(true)})
	report = func(message string) {
		send(lsp.WorkDoneProgressReport{Kind: "report", Message: new(render.Notice(message))})
	}
	return ctx, report, func(message string) {
		send(lsp.WorkDoneProgressEnd{Kind: "end", Message: new(render.Notice(message))})
		s.mu.Lock()
		delete(s.cancels, key)
		s.mu.Unlock()
		cancel()
	}
}

func (s *server) cancelProgress(params lsp.WorkDoneProgressCancelParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel, ok := s.cancels[fmt.Sprint(params.Token)]; ok {
		cancel()
	}
	return nil
}

// cancelAll ends the work that this editor asked for, and reports whether there was any.
func (s *server) cancelAll() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cancel := range s.cancels {
		cancel()
	}
	return len(s.cancels) > 0
}
