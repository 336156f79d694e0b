package claude

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// usage sums the model's answers since a time, those of sub-agents included.
func usage(transcript string, since time.Time) protocol.Usage {
	if transcript == "" {
		return protocol.Usage{}
	}
	paths := []string{transcript}
	subagents := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(subagents) // most sessions have none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".jsonl" &&
			!info.ModTime().Before(since) {
			paths = append(paths, filepath.Join(subagents, entry.Name()))
		}
	}

	var total protocol.Usage
	// An answer takes one line for each of its blocks; the last has the final count.
	counted := map[string]bool{}
	for _, path := range paths {
		for line := range agents.LinesFromEnd(path, agents.UsageBytes) {
			if !bytes.Contains(line, []byte(`"usage"`)) {
				continue
			}
			record := gjson.ParseBytes(line)
			at := record.Get("timestamp").Time()
			if record.Get("type").Str != "assistant" || at.IsZero() {
				continue
			}
			if at.Before(since) {
				break
			}
			id := record.Get("message.id").Str
			if counted[id] {
				continue
			}
			counted[id] = true
			tokens := record.Get("message.usage")
			total.InputTokens += tokens.Get("input_tokens").Int() +
				tokens.Get("cache_creation_input_tokens").Int() + tokens.Get("cache_read_input_tokens").Int()
			total.OutputTokens += tokens.Get("output_tokens").Int()
			total.CostUSD += record.Get("costUSD").Float()
		}
	}
	return total
}
