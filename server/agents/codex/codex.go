// Package codex speaks to the Codex CLI, as observed on version 0.177.3.
package codex

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"proofmark/server/agents"
)

const (
	name   = "codex"
	folder = ".codex"
)

// Agent describes Codex.
func Agent() agents.Agent {
	return agents.Agent{
		Name: name, Title: "Codex", Read: read, Answer: agents.CommonAnswer, HasVerifier: true,
		SharesModel: true, CallIDKey: "callId",
		Programs: []string{"codex"}, Folder: folder, Files: files, Approvals: approvals,
		Headless: headless, HeadlessVerify: headlessVerify, HeadlessAnswer: headlessAnswer,
	}
}

func headless(question string, _ bool) ([]string, string) {
	return []string{
		"exec", "--json", "--sandbox", "read-only", "--ephemeral", "--skip-git-repo-check", "--disable", "hooks", "-",
	}, question
}

func headlessAnswer(output []byte) (string, error) {
	answer, err := "", errors.New("it gave no answer")
	gjson.ForEachLine(string(output), func(line gjson.Result) bool {
		switch {
		case line.Get("item.type").Str == "agent_message":
			answer, err = line.Get("item.text").Str, nil
		case line.Get("type").Str == "turn.failed":
			answer, err = "", fmt.Errorf("it answered %.200q", line.Get("error.message").Str)
		}
		return true
	})
	return answer, err
}

func headlessVerify(words string) ([]string, string) {
	return []string{"exec", "--json", "--skip-git-repo-check", "-"}, "$proofmark-verify " + words
}
