package judge

import (
	"strings"

	"proofmark/protocol"
)

// maxPrompt is how many characters of a prompt are kept.
const maxPrompt = 200

// ReadPrompt returns what a turn keeps of its prompt: the first line, and the
// intent if it is the verify command.
func ReadPrompt(prompt string) (line string, intent protocol.Intent) {
	line, _, _ = strings.Cut(strings.TrimSpace(prompt), "\n")
	line = strings.TrimSpace(line)
	if words := strings.Fields(line); len(words) > 0 &&
		(words[0] == "/proofmark-verify" || words[0] == "$proofmark-verify") {
		intent = protocol.IntentReport
		if len(words) > 1 && strings.EqualFold(words[1], "fix") {
			intent = protocol.IntentFix
		}
	}
	if runes := []rune(line); len(runes) > maxPrompt {
		line = string(runes[:maxPrompt-1]) + "…"
	}
	return line, intent
}
