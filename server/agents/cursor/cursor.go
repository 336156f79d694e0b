// Package cursor speaks to Cursor's editor and command line. It follows Cursor's
// documentation and a capture of version 3.18, and has not been run against the program.
package cursor

import "proofmark/server/agents"

const (
	name   = "cursor"
	folder = ".cursor"
)

// Agent describes Cursor.
func Agent() agents.Agent {
	return agents.Agent{
		Name: name, Title: "Cursor", Sent: sent, Read: read, Answer: answer, CannotShowMessages: true, CountsOnce: true,
		Programs: []string{"cursor-agent"}, Folder: folder, Files: files, Approvals: approvals,
		Headless: headless, HeadlessAnswer: agents.Result,
	}
}

// headless gives no --force, so the run can neither write nor run a command.
func headless(question string, trusted bool) ([]string, string) {
	args := []string{"--print", "--output-format", "json"}
	if trusted {
		args = append(args, "--trust")
	}
	return append(args, question), ""
}
