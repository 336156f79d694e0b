package setup

import (
	"fmt"
	"os"
	"time"

	"proofmark/features/engine"
)

// unreadFaults reports the hooks that could not be read in the last day, unless
// this program has been replaced since.
func unreadFaults() []Fault {
	since := time.Now().Add(-24 * time.Hour)
	if self, err := os.Executable(); err == nil {
		if info, err := os.Stat(self); err == nil && info.ModTime().After(since) {
			since = info.ModTime()
		}
	}
	var faults []Fault
	for _, unread := range engine.Unread() {
		if unread.At.After(since) {
			faults = append(faults, Fault{
				fmt.Sprintf("hooks arrive that Proofmark cannot read; the last came to `proofmark hook %s` at %s, "+
					"in some workspace: %s",
					unread.Client, unread.At.Format("15:04"), unread.Cause),
				"update Proofmark, as the agent may be newer than it, or one that it does not know. " +
					"This notice lasts a day",
			})
		}
	}
	return faults
}
