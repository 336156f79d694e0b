// Package opencode speaks to OpenCode, as observed on version 1.19.5. OpenCode
// has plugins in place of hooks, so install writes plugin.js, which calls the
// hook with payloads of Proofmark's own.
package opencode

import "proofmark/server/agents"

const (
	name   = "opencode"
	folder = ".opencode"
)

// Agent describes OpenCode. It has no Headless: no flag keeps a run to reading.
func Agent() agents.Agent {
	return agents.Agent{
		Name: name, Title: "OpenCode", Read: read, Answer: answer, HasVerifier: true, CountsOnce: true,
		Programs: []string{"opencode"}, Folder: folder, Files: files, Approvals: approvals,
	}
}
