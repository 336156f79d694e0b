package journal

import (
	"fmt"
	"path/filepath"

	"proofmark/protocol"
)

type settledReceipt struct {
	V       int              `json:"v"`
	Receipt protocol.Receipt `json:"receipt"`
}

// settledPath is named for the turn's end, since a turn that is reopened ends again. The receipt is
// kept out of the session's journal, where the next turn may already have begun.
func (s *Store) settledPath(turn protocol.Turn) string {
	return filepath.Join(s.dir, "settled", fmt.Sprintf("%s-%d.json", fileName(turn.Session), turn.End.Seq))
}

// SaveSettled stores the receipt that a closed turn has once the background has run its checks.
func (s *Store) SaveSettled(turn protocol.Turn, receipt protocol.Receipt) error {
	receipt.Settling = false
	return save(s.settledPath(turn), settledReceipt{protocol.FormatVersion, receipt})
}

// StoredReceipt returns the newest stored receipt of a closed turn: that of SaveSettled, or else
// the one from its stop.
func (s *Store) StoredReceipt(turn protocol.Turn) protocol.Receipt {
	if settled := load[settledReceipt](s.settledPath(turn)); settled.Receipt.Badge != "" {
		return settled.Receipt
	}
	return turn.End.Receipt
}
