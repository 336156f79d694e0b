package engine

import (
	"os"
	"slices"
	"time"

	"proofmark/features/bug"
	"proofmark/features/config"
	"proofmark/features/journal"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// personSetIt reports whether the settings files that changed during a turn were changed by a person.
func (e *Engine) personSetIt(turn protocol.Turn) bool {
	var times []time.Time
	for _, file := range config.Files(e.ws) {
		info, err := os.Stat(file)
		if err == nil && info.ModTime().After(turn.StartedAt) {
			times = append(times, info.ModTime())
		}
	}
	return judge.ByAPerson(turn, times) && e.LostSettings() == ""
}

// NoteSettings records the mode and the settings files that exist, so that the loss of one can be
// reported later.
func (e *Engine) NoteSettings() {
	settings, err := e.Settings()
	if err == nil && e.ws.Prepare() == nil {
		e.noteSettings(settings)
	}
}

// noteSettings is NoteSettings for loaded settings. If a file that set the mode is gone, it records
// nothing and returns a message for the user.
func (e *Engine) noteSettings(settings protocol.Settings) (lost string) {
	now, last := e.modeSource(settings), e.store.ModeSource()
	if lost = e.deps.Wording(judge.ModeLost(last.Mode, now.Mode, last.Files, now.Files)); lost != "" {
		return lost
	}
	if now.Mode != last.Mode || !slices.Equal(now.Files, last.Files) {
		if err := e.store.NoteModeSource(now); err != nil {
			bug.Log("noting the mode", err)
		}
	}
	return ""
}

// LostSettings says which settings file has vanished and taken the mode with it, or "".
func (e *Engine) LostSettings() string {
	settings, err := e.Settings()
	if err != nil {
		return ""
	}
	now, last := e.modeSource(settings), e.store.ModeSource()
	return e.deps.Wording(judge.ModeLost(last.Mode, now.Mode, last.Files, now.Files))
}

func (e *Engine) modeSource(settings protocol.Settings) journal.ModeSource {
	source := journal.ModeSource{Mode: settings.Mode}
	for _, file := range config.Files(e.ws) {
		if _, err := os.Stat(file); err != nil {
			continue
		}
		if rel, inside := e.ws.Rel(file); inside {
			source.Files = append(source.Files, rel)
		}
	}
	return source
}
