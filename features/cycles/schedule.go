package cycles

import (
	"context"

	"github.com/sourcegraph/conc/pool"

	"proofmark/protocol"
)

// Schedule calls replay for each scenario's check, once those before it that
// share a platform are done. The others go at the same time. It returns the first error.
func Schedule(ctx context.Context, checks []protocol.Check, replay func(protocol.Check) error) error {
	last := map[string]chan struct{}{}
	workers := pool.New().WithErrors().WithFirstError()
	for _, check := range checks {
		var earlier []chan struct{}
		ended := make(chan struct{})
		for _, cycle := range check.Cycles {
			if last[cycle] != nil {
				earlier = append(earlier, last[cycle])
			}
			last[cycle] = ended
		}
		workers.Go(func() error {
			defer close(ended)
			for _, other := range earlier {
				<-other
			}
			if ctx.Err() != nil {
				return nil
			}
			return replay(check)
		})
	}
	return workers.Wait()
}
