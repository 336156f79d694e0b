package journal

import (
	"encoding/json"
	"os"
	"strings"

	"proofmark/features/workspace"
	"proofmark/protocol"
)

// coveragePath is beside the run's output, so that they are pruned together.
func (s *Store) coveragePath(run string) string {
	return strings.TrimSuffix(s.OutputPath(run), ".log") + ".lines"
}

// SaveCoverage stores what a run executed.
func (s *Store) SaveCoverage(run string, coverage protocol.RunCoverage) error {
	coverage.V = protocol.FormatVersion
	data, err := json.Marshal(coverage)
	if err != nil {
		return err
	}
	return cannotWrite(workspace.WriteFile(s.coveragePath(run), data, 0o600))
}

// Coverage returns what a run executed. What is gone or damaged was not measured.
func (s *Store) Coverage(run string) protocol.RunCoverage {
	var coverage protocol.RunCoverage
	if data, err := os.ReadFile(s.coveragePath(run)); err != nil || json.Unmarshal(data, &coverage) != nil {
		return protocol.RunCoverage{}
	}
	return coverage
}
