package render

import (
	"strings"

	"proofmark/protocol"
)

// ForEditor rewords advice for someone in an editor: "run `proofmark verify`" becomes "use Verify".
func ForEditor(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "`proofmark ")
		line, after, closed := strings.Cut(rest, "`")
		if !found || !closed {
			return out.String() + text
		}
		button := buttonFor(strings.Fields(line))
		switch {
		case button == "":
			before += "`proofmark " + line + "`"
		case strings.HasSuffix(before, button+" (") && strings.HasPrefix(after, ")"):
			before, after = strings.TrimSuffix(before, " ("), after[1:]
		case strings.HasSuffix(before, "run "):
			before = strings.TrimSuffix(before, "run ") + "use " + button
		default:
			before += button
		}
		out.WriteString(before)
		text = after
	}
}

// buttonFor names the editor's command that does what a command line does, if there is one.
func buttonFor(words []string) string {
	words = append(words, "", "")
	switch {
	case words[1] == "enable":
		return "Change Settings"
	case words[0] == "known" && words[1] != "add":
		return "Edit Checks"
	case words[0] == "install" && words[1] == "--global":
		return ""
	}
	return map[string]string{
		"verify": "Verify", "prove": "Prove", "trust": "Trust Workspace", "install": "Install Hooks",
		"checks":       "Edit Checks",
		"verification": "Change Settings", "known": "Accept Known Failure", "status": "the Turns view",
		"show": "Show Output",
	}[words[0]]
}

// Depth says in a word or two how far the evidence goes for a function.
func Depth(f protocol.FunctionResult) string {
	switch {
	case NeverRan(f):
		return "never ran"
	case f.Depth == protocol.DepthBuilt && f.Tried:
		return "not pinned"
	case f.Depth == protocol.DepthBuilt:
		return "not seen to run"
	case f.Depth == protocol.DepthRan && f.Tried:
		return "ran, not pinned"
	}
	return string(f.Depth)
}

// NeverRan reports a function that was measured, and that nothing called.
func NeverRan(f protocol.FunctionResult) bool { return f.Why.Code == protocol.ReasonNeverCalled }

// SettingValue says what one value of a setting does.
func SettingValue(key, value string) string {
	return map[string]string{
		"verification.mode off":     "Nothing is recorded.",
		"verification.mode monitor": "Records each turn and its badge. The agent gets no tools.",
		"verification.mode assist":  "Never blocks the agent, and finishes the checking in the background.",
		"verification.mode auto": "Runs the checks when the agent stops, " +
			"and sends new failures back to it.",
		"verification.mode enforce": "As auto, and sends the agent back until the required checks and the " +
			"due cycles pass.",
		"verification.lineProof off":          "Does not measure which lines ran.",
		"verification.lineProof show":         "Marks the changed lines that ran, and those that did not.",
		"verification.lineProof require":      "A file with a changed function that never ran is Unverified.",
		"verification.trials off":             "Nothing is tried on other code unless you use Prove.",
		"verification.trials tests":           "Tries changed tests on the old code, and old tests on the new.",
		"verification.trials functions":       "Also takes each function's change out, to see whether a test notices.",
		"verification.context.source git":     "Guidance for the changes that git shows.",
		"verification.context.source actions": "Guidance for the turn's own changes.",
		"ui.receipt quiet":                    "The badge and its evidence.",
		"ui.receipt compact":                  "Also the files, the time and the cost.",
		"ui.receipt detailed":                 "Also each check and the tokens, and turns that changed no code.",
	}[key+" "+value]
}
