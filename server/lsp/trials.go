package lsp

import (
	"context"

	lsp "go.lsp.dev/protocol"

	"proofmark/features/config"
	"proofmark/server/render"
)

func (in invocation) prove(ctx context.Context) (any, error) {
	return in.run(ctx, "Prove", in.engine.Prove)
}

// addKnown accepts the failed test that the arguments name, or else those that were already failing.
func (in invocation) addKnown(ctx context.Context) (any, error) {
	var tests []string
	if in.args.Test != "" {
		tests = append(tests, in.args.Test)
	}
	added, err := in.engine.AddKnown(ctx, config.Project, in.args.Check, tests)
	if err != nil {
		return nil, err
	}
	in.invalidate(true)
	in.s.tell(lsp.MessageTypeInfo,
		"Accepted "+render.Count(len(added), "known failure")+" in .proofmark/config.json. Verify again to use that.")
	return added, nil
}
