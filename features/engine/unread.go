package engine

import (
	"proofmark/features/journal"
	"proofmark/features/workspace"
)

// NoteUnread records that a hook could not read an event, for doctor to report.
// Such an event may name no workspace, so the note belongs to none.
func NoteUnread(client, cause string) {
	if stateDir, err := workspace.StateDir(); err == nil {
		_ = journal.NoteUnread(stateDir, client, cause) // the hook has already warned
	}
}

// Unread returns each client's newest event that could not be read.
func Unread() []journal.Unread {
	stateDir, err := workspace.StateDir()
	if err != nil {
		return nil
	}
	return journal.Unreads(stateDir)
}
