package engine

import (
	"context"

	"proofmark/features/judge"
	"proofmark/protocol"
)

// Prove verifies, and returns a receipt with the depth of each changed function.
func (e *Engine) Prove(ctx context.Context, request Request) (protocol.Receipt, error) {
	request.Lines = true
	return e.Verify(ctx, request)
}

// inQuestion gathers the facts that a request is about, and runs nothing.
func (e *Engine) inQuestion(ctx context.Context, request Request) (judge.Facts, error) {
	settings, err := e.Settings()
	if err != nil {
		return judge.Facts{}, err
	}
	if err := e.ws.Prepare(); err != nil {
		return judge.Facts{}, err
	}
	f, err := e.gather(ctx).subject(settings, &request)
	f.Lines.Asked = request.Lines
	return f, err
}
