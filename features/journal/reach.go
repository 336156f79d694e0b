package journal

import (
	"encoding/json"
	"os"
	"strings"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// reachPath is beside the run's output, so that they are pruned together.
func (s *Store) reachPath(run string) string {
	return strings.TrimSuffix(s.OutputPath(run), ".log") + ".reach"
}

// SaveReach stores what a run compiled, loaded or opened.
func (s *Store) SaveReach(run string, reach protocol.Reach) error {
	reach.V, reach.Run = protocol.FormatVersion, run
	data, err := json.Marshal(reach)
	if err != nil {
		return err
	}
	return cannotWrite(workspace.WriteFile(s.reachPath(run), data, 0o600))
}

// Reach returns a run's reach. It reports false for a record that is gone, cut off or another run's.
func (s *Store) Reach(run string) (protocol.Reach, bool) {
	var reach protocol.Reach
	if data, err := os.ReadFile(s.reachPath(run)); err != nil || json.Unmarshal(data, &reach) != nil ||
		reach.Run != run {
		return protocol.Reach{}, false
	}
	return reach, true
}
