package setup

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"proofmark/protocol"
)

// answering puts a stand-in for Claude Code on PATH, which notes how it was called.
func (m machine) answering(answer string) {
	result, _ := json.Marshal(map[string]string{"type": "result", "result": answer})
	m.write("~/answer", string(result))
	m.script("claude", `{ echo "hooks=$PROOFMARK_HOOKS $*"; cat; } >"$HOME/question"; cat "$HOME/answer"`)
}

func (m machine) suggest(client string) (string, []Suggestion) {
	m.Helper()
	suggestions, notes, err := SuggestChecks(m.Context(), m.project(), client)
	m.must(err)
	for _, s := range suggestions {
		notes = append(notes, fmt.Sprintf("%s required=%v conclusive=%v", s.ID, s.Required, s.Conclusive))
	}
	return strings.Join(notes, "\n"), suggestions
}

func TestAModelRefinesDiscoveryWithinLimits(t *testing.T) {
	m := newMachine(t, map[string]string{
		".proofmark/config.json": `{"verification": {"checks": [{"name": "mine", "command": "true"}]}}`,
	})
	m.answering("Here {you} go:\n```json\n" + `{"drop": ["go:build"], "add": [
		{"name": "End to End", "command": "echo ran >ran", "kind": "test", "conclusive": true},
		{"name": "mine", "command": "false"},
		{"name": "away", "command": "ls", "cwd": ".."},
		{"name": "two", "command": "ls\nls"},
		{"name": "long", "command": "` + strings.Repeat("x", maxCommandBytes+1) + `"}]}` + "\n```")

	plain, _ := m.suggest(NoClient)
	m.has(plain, "go:test required=true", "go:build required=false", "!custom:")
	got, suggestions := m.suggest("")
	m.has(got, "go:test", "custom:end-to-end required=true conclusive=false", "!go:build", "!custom:mine",
		`"away": ".." is not a folder`, `"two": its command is not one line`, `"long": its command`)
	m.has(m.read("~/question"), "hooks=off", "--tools Read,Grep,Glob", "go:test")

	proposed := &suggestions[len(suggestions)-1]
	if proposed.Try(t.Context(), m.project(), false); !proposed.Broken() || m.read("ran") != "" {
		t.Errorf("a command that nobody saw ran in an untrusted workspace: %+v", proposed.Trial)
	}
	if proposed.Try(t.Context(), m.project(), true); proposed.Broken() || m.read("ran") == "" {
		t.Errorf("%+v", proposed.Trial)
	}

	m.install(Options{Checks: []protocol.Check{suggestions[0].Check, proposed.Check}})
	again, _ := m.suggest("")
	m.has(again, "!"+suggestions[0].ID, "!custom:end-to-end")
	m.has(m.read(".proofmark/config.json"), `"mine"`, `"end-to-end"`)
}

func TestAClientThatFailsCostsOnlyANote(t *testing.T) {
	m := newMachine(t, nil)
	for script, want := range map[string]string{
		"echo 'Please log in' >&2; exit 1":                                  "Please log in",
		`echo '{"type":"result","is_error":true,"result":"Out of credit"}'`: "Out of credit",
		`echo '{"type":"result","result":"I cannot say."}'`:                 "not the JSON",
	} {
		m.script("claude", script)
		got, _ := m.suggest("claude")
		m.has(got, "go:test", "Claude Code could not help", want)
	}
	_, _, err := SuggestChecks(t.Context(), m.project(), "codex")
	m.has(fmt.Sprint(err), "`codex` is not on PATH")
}

func TestPlatformsAreSuggestedByFilesOrByTheModel(t *testing.T) {
	m := newMachine(t, map[string]string{"app.terminal": "", "testdata/page.browser": ""})
	suggested := func() string {
		names, note, err := SuggestPlatforms(t.Context(), m.project(), "")
		m.must(err)
		return fmt.Sprint(names, note)
	}
	m.has(suggested(), "[terminal]", "project's files")
	m.answering(`{"platforms": ["browser", "toaster"]}`)
	m.has(suggested(), "[browser]", "Claude Code")
}
