package mcp

import (
	"context"
	"fmt"

	"github.com/sourcegraph/conc"

	"proofmark/drivers"
	"proofmark/protocol"
)

// shownErrors is how many of a call's errors its reply lists.
const shownErrors = 8

// platformTools passes each of a platform's tools to its driver.
func platformTools(platform drivers.Platform) []tool {
	var tools []tool
	for _, spec := range platform.Tools() {
		tools = append(tools, tool{spec, func(ctx context.Context, c call) (reply, error) {
			var guidance protocol.Guidance
			var guiding conc.WaitGroup
			guiding.Go(func() { guidance = c.guidance(ctx) })
			called, err := c.Call(ctx, c.session, platform, spec, c.args)
			guiding.Wait()
			r := reply{text: called.Text, image: called.Image, tail: errorsToMention(called.Errors), guidance: guidance}
			if called.RecordErr != nil {
				r.tail = paragraphs(r.tail,
					"Warning: a call could not be recorded as evidence: "+called.RecordErr.Error())
			}
			return r, err
		}})
	}
	return tools
}

func errorsToMention(errors []string) string {
	if len(errors) == 0 {
		return ""
	}
	text := "Fix these errors, or quote each in your verdict:\n" + lines("- ", errors[:min(len(errors), shownErrors)])
	if len(errors) > shownErrors {
		text += fmt.Sprintf("and %d more, which `verdict` will list", len(errors)-shownErrors)
	}
	return text
}
