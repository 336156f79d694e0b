package browser

import (
	"context"
	"net/http"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/sourcemap"
	"proofmark/protocol"
)

// collectServed adds to the result the workspace's pages and style sheets that a tab has been sent
// since it was last asked.
func (s *step) collectServed(ctx context.Context, t *tab) {
	var sent []request
	t.chrome.catchUp()
	t.chrome.locked(func() {
		for _, r := range s.log.allRequests() {
			if r.tab == t && !r.collected && r.outcome != "" && r.status == http.StatusOK &&
				(r.kind == "Document" || r.kind == "Stylesheet") {
				r.collected, sent = true, append(sent, *r)
			}
		}
	})
	if s.result.RanIn == nil {
		s.result.RanIn = map[string][]protocol.FileCoverage{}
	}
	workspace, page := sourcemap.NewWorkspace(s.host.Root), t.state().url
	fetch := func(address string) ([]byte, error) { return fetchMap(ctx, address, page) }
	for _, r := range sent {
		body, err := proto.NetworkGetResponseBody{RequestID: r.id}.Call(t.in(ctx))
		if err != nil {
			continue // It went with its page.
		}
		for _, path := range workspace.Served(sourcemap.Script{URL: r.url, Text: body.Body, Fetch: fetch}) {
			file, loader := protocol.FileCoverage{Path: path, Opened: true, Partial: true}, string(r.loader)
			s.result.Ran, s.result.RanIn[loader] = append(s.result.Ran, file), append(s.result.RanIn[loader], file)
		}
	}
}
