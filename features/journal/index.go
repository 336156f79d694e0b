package journal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"proofmark/protocol"
)

// HookFired notes that a client's hook has reached this workspace.
func (s *Store) HookFired(client string) error {
	return writeFile(filepath.Join(s.dir, "hooks", fileName(client)), client)
}

// LastHook is when a client's hook last started a session or a turn here, or zero.
func (s *Store) LastHook(client string) time.Time {
	info, err := os.Stat(filepath.Join(s.dir, "hooks", fileName(client)))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// SessionIndex records in which workspaces a session has an open turn. It is stored outside the
// workspaces' folders, since an agent's stop may come from any of them.
type SessionIndex struct {
	stateDir, session, dir string
}

// IndexOf returns a session's index, given the top state folder.
func IndexOf(stateDir, session string) SessionIndex {
	return SessionIndex{stateDir, session, filepath.Join(stateDir, "presence", fileName(session))}
}

// AddRoot notes an open turn in the workspace at root.
func (p SessionIndex) AddRoot(root string) error {
	return writeFile(filepath.Join(p.dir, "open", fileName(root)), root)
}

// RemoveRoot notes that the turn in the workspace at root has ended.
func (p SessionIndex) RemoveRoot(root string) {
	_ = os.Remove(filepath.Join(p.dir, "open", fileName(root)))
}

// Roots lists the workspaces with an open turn.
func (p SessionIndex) Roots() []string {
	dir := filepath.Join(p.dir, "open")
	entries, _ := os.ReadDir(dir)
	var roots []string
	for _, entry := range entries {
		if root, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && len(root) > 0 {
			roots = append(roots, string(root))
		}
	}
	return roots
}

// FirstDelivery reports whether this is the first delivery of the event with this key.
func (p SessionIndex) FirstDelivery(key string) (bool, error) {
	dir := filepath.Join(p.dir, "events")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return false, cannotWrite(err)
	}
	f, err := os.OpenFile(filepath.Join(dir, fileName(key)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, cannotWrite(err)
	}
	return true, f.Close()
}

// NoteCall notes that the session, at work in root, is about to make the MCP call
// with this tool-use id. Some clients tell an MCP server nothing else.
func (p SessionIndex) NoteCall(toolUseID, root string) error {
	return writeFile(callerPath(p.stateDir, toolUseID), p.session+"\x00"+root)
}

// Caller returns what NoteCall noted.
func Caller(stateDir, toolUseID string) (session, root string, ok bool) {
	text, err := os.ReadFile(callerPath(stateDir, toolUseID))
	if err != nil {
		return "", "", false
	}
	return strings.Cut(string(text), "\x00")
}

func callerPath(stateDir, toolUseID string) string {
	return filepath.Join(stateDir, "callers", fileName(toolUseID))
}

// ModeSource is a mode, with the workspace's settings files that there were at the time.
type ModeSource struct {
	Mode  protocol.Mode `json:"mode"`
	Files []string      `json:"files"`
}

// NoteModeSource replaces the one on record.
func (s *Store) NoteModeSource(source ModeSource) error {
	text, _ := json.Marshal(source)
	return writeFile(filepath.Join(s.dir, "mode.json"), string(text))
}

// ModeSource returns the one on record, or the zero ModeSource.
func (s *Store) ModeSource() (source ModeSource) {
	text, _ := os.ReadFile(filepath.Join(s.dir, "mode.json"))
	_ = json.Unmarshal(text, &source) // One that cannot be read costs a warning.
	return source
}
