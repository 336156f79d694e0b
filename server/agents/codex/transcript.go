package codex

import (
	"bytes"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// The transcript's format is internal to Codex. Whatever is not found in it is unknown, and a run
// with an unknown status is not evidence.

// tailBytes bounds the search for a command that has just ended.
const tailBytes = 4 << 20

type run struct {
	exitCode int
	output   string
	duration time.Duration
}

// finished finds the record of a command's end.
func finished(transcript, id string) (run, bool) {
	if id == "" {
		return run{}, false
	}
	for line := range agents.LinesFromEnd(transcript, tailBytes) {
		if !bytes.Contains(line, []byte(id)) {
			continue
		}
		record := gjson.GetBytes(line, "payload")
		item := record.Get("item")
		code := item.Get("exit_code")
		if record.Get("type").Str != "item_completed" || item.Get("id").Str != id || code.Type != gjson.Number {
			continue
		}
		if !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) {
			return run{}, false // still being written
		}
		return run{
			exitCode: int(code.Int()),
			output:   item.Get("aggregated_output").Str,
			duration: time.Duration(item.Get("duration.secs").Int())*time.Second +
				time.Duration(item.Get("duration.nanos").Int()),
		}, true
	}
	return run{}, false
}

// awaitExit gives Codex, which writes its transcript beside the hook, half a
// second to catch up.
func awaitExit(transcript, id string) (int, bool) {
	if _, err := os.Stat(transcript); err != nil {
		return 0, false
	}
	for range 10 {
		time.Sleep(50 * time.Millisecond)
		if run, found := finished(transcript, id); found {
			return run.exitCode, true
		}
	}
	return 0, false
}

// usage sums the main thread's requests since a time.
func usage(transcript string, since time.Time) protocol.Usage {
	var total protocol.Usage
	// A count is repeated whenever the rate limits change; the running total tells them apart.
	var later gjson.Result
	for line := range agents.LinesFromEnd(transcript, agents.UsageBytes) {
		if !bytes.Contains(line, []byte(`"token_count"`)) {
			continue
		}
		record := gjson.ParseBytes(line)
		info := record.Get("payload.info")
		if record.Get("payload.type").Str != "token_count" || !info.IsObject() {
			continue
		}
		if later.Exists() && later.Get("total_token_usage").Raw != info.Get("total_token_usage").Raw {
			add(&total, later)
		}
		if record.Get("timestamp").Time().Before(since) {
			return total
		}
		later = info
	}
	add(&total, later)
	return total
}

func add(total *protocol.Usage, info gjson.Result) {
	total.InputTokens += info.Get("last_token_usage.input_tokens").Int()
	total.OutputTokens += info.Get("last_token_usage.output_tokens").Int()
}
