// Package claude speaks to Claude Code, as observed on version 2.1.358.
package claude

import "proofmark/server/agents"

const (
	name   = "claude"
	folder = ".claude"
)

// Agent describes Claude Code.
func Agent() agents.Agent {
	return agents.Agent{
		Name: name, Title: "Claude Code", Read: read, Answer: agents.CommonAnswer, HasVerifier: true,
		SharesModel: true,
		CallIDKey:   "claudecode/toolUseId",
		Programs:    []string{"claude"}, Folder: folder, Files: files, Approvals: approvals,
		Headless: headless, HeadlessVerify: headlessVerify, HeadlessAnswer: agents.Result,
	}
}

// headless leaves the project's settings out: a headless run would obey them
// even in a folder that nobody has trusted.
func headless(question string, _ bool) ([]string, string) {
	return []string{
		"--print", "--output-format", "json", "--tools", "Read,Grep,Glob",
		"--setting-sources", "user", "--strict-mcp-config", "--no-session-persistence",
	}, question
}

func headlessVerify(words string) ([]string, string) {
	return []string{"--print", "--output-format", "json"}, "/proofmark-verify " + words
}
