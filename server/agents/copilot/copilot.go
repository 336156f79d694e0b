// Package copilot speaks to GitHub Copilot: to its command line, as observed on
// version 1.0.102, and to its agent in VS Code, by the documentation.
package copilot

import (
	"errors"
	"strings"

	"proofmark/server/agents"
)

const (
	name   = "copilot"
	folder = ".copilot"
)

// Agent describes GitHub Copilot.
func Agent() agents.Agent {
	return agents.Agent{
		Name: name, Title: "GitHub Copilot", Sent: sent, Read: read, Answer: answer, HasVerifier: true,
		CountsOnce: true,
		Programs:   []string{"copilot"}, Folder: folder, Files: files, Approvals: approvals,
		Headless: headless, HeadlessAnswer: headlessAnswer,
	}
}

// headless needs no flag for trust: Copilot loads a project's hooks and servers
// only from a folder that the user has told it to trust.
func headless(question string, _ bool) ([]string, string) {
	return []string{"--silent", "--no-ask-user", "--available-tools", "view", "grep", "rg", "glob"}, question
}

func headlessAnswer(output []byte) (string, error) {
	if text := strings.TrimSpace(string(output)); text != "" {
		return text, nil
	}
	return "", errors.New("it gave no answer")
}
