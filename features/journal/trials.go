package journal

import (
	"encoding/json"
	"os"
	"strings"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// outputSidecar returns the path of a file beside the saved output, so that they are pruned
// together.
func (s *Store) outputSidecar(name, suffix string) string {
	return strings.TrimSuffix(s.OutputPath(name), ".log") + suffix
}

func save(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return cannotWrite(workspace.WriteFile(path, data, 0o600))
}

// load returns the zero value for a file that is gone or damaged.
func load[T any](path string) (value T) {
	var read T
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &read) != nil {
		return value
	}
	return read
}

// SaveTrials stores all that has been tried for a snapshot. The caller holds the scratch tree, so
// that no other process writes meanwhile.
func (s *Store) SaveTrials(tree string, trials protocol.Trials) error {
	trials.V = protocol.FormatVersion
	return save(s.outputSidecar(tree, ".trials"), trials)
}

// Trials returns what has been tried for a snapshot.
func (s *Store) Trials(tree string) protocol.Trials {
	return load[protocol.Trials](s.outputSidecar(tree, ".trials"))
}

type savedResults struct {
	V     int                   `json:"v"`
	Tests []protocol.TestResult `json:"tests"`
}

// SaveResults stores how each test of a run ended.
func (s *Store) SaveResults(run string, results []protocol.TestResult) error {
	return save(s.outputSidecar(run, ".tests"), savedResults{protocol.FormatVersion, results})
}

// Results returns how each test of a run ended, if that is on record.
func (s *Store) Results(run string) []protocol.TestResult {
	return load[savedResults](s.outputSidecar(run, ".tests")).Tests
}
