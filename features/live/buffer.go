package live

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"proofmark/features/blame"
	"proofmark/features/charset"
	"proofmark/features/guidance"
	"proofmark/features/judge"
	"proofmark/features/snapshot"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Buffer is one file that is open in an editor. It is safe for concurrent use.
type Buffer struct {
	// Path is the workspace's name for the file.
	Path  string
	ws    workspace.Workspace
	blame *blame.File
	word  judge.Wording
}

// Buffer returns the Buffer of a path of the workspace. It does no work.
func (f *Follower) Buffer(path string) *Buffer {
	return &Buffer{word: f.engine.Wording(), Path: path, ws: f.ws, blame: blame.New(f.repo.Blob)}
}

// ChangedAt is when the file last changed on disk.
func (b *Buffer) ChangedAt() time.Time { return b.ws.ChangedAt(b.Path) }

// OnDisk reports whether the file holds this text.
func (b *Buffer) OnDisk(text []byte) bool {
	_, same := b.onDisk(text)
	return same
}

func (b *Buffer) onDisk(text []byte) (changed time.Time, same bool) {
	abs := b.ws.Abs(b.Path)
	// No encoding takes more than four bytes for one.
	if info, err := os.Stat(abs); err != nil || !info.Mode().IsRegular() || info.Size() > 4*int64(len(text)+2) {
		return time.Time{}, false
	}
	disk, err := os.ReadFile(abs)
	info, statErr := os.Stat(abs)
	if err != nil || statErr != nil {
		return time.Time{}, false
	}
	return workspace.ChangeTime(info), sameText(disk, text)
}

// sameText reports whether an editor would show a file's bytes as this text.
// Editors drop a byte order mark, and choose line ends for themselves.
func sameText(file, text []byte) bool {
	if bytes.Equal(file, text) {
		return true
	}
	if !utf8.Valid(file) {
		// Only the editor knows such a file's encoding, so compare just the ASCII bytes.
		ascii := func(text []byte) []byte {
			return slices.DeleteFunc(slices.Clone(text), func(b byte) bool { return b >= utf8.RuneSelf })
		}
		file, text = ascii(charset.Decode(file)), ascii(text)
	}
	plain := func(text []byte) []byte {
		text = bytes.ReplaceAll(charset.Decode(text), []byte("\r\n"), []byte("\n"))
		return bytes.TrimSuffix(text, []byte("\n"))
	}
	return bytes.Equal(plain(file), plain(text))
}

// FileState is the badge and history of a buffer's text.
type FileState struct {
	// Changed marks a file that the branch has changed. Only then is there more to say.
	Changed bool
	// Unsaved says that the text differs from the file in the State's snapshot.
	Unsaved bool
	// Now is the file's own receipt, for this very text.
	Now protocol.Receipt
	// Running lists the checks of the file that are running.
	Running []string
	Regions []Region
	// Guidance lists the paths of the documents that apply.
	Guidance []string
}

// Region is a stretch of a buffer that one turn changed.
type Region struct {
	blame.Region
	By Author
}

// StateIn returns the FileState of the buffer's text in a workspace's State.
func (b *Buffer) StateIn(l *State, text []byte) FileState {
	i := slices.IndexFunc(l.Branch.Files, func(file protocol.FileResult) bool { return file.Path == b.Path })
	if i < 0 {
		return FileState{}
	}
	file := l.Branch.Files[i]
	state := FileState{Changed: true, Unsaved: !b.inSnapshot(l, text)}
	state.Now = b.word.ForFile(l.Branch, file, l.Cycles, state.Unsaved)
	if file.Badge != protocol.NotApplicable {
		state.Running = slices.DeleteFunc(slices.Clone(l.Status.Running), func(id string) bool {
			return !slices.Contains(file.Checks, id)
		})
	}
	if l.languages.StartsCycles(b.Path, l.Settings) {
		for _, document := range guidance.For(b.ws.Root, []string{b.Path}, l.Settings.Context).Documents {
			state.Guidance = append(state.Guidance, document.Path)
		}
	}
	if edits := l.edits[b.Path]; len(edits) > 0 && len(text) <= snapshot.MaxFileSize {
		// Without the old versions, which may have been pruned, the file's own state still shows.
		regions, _ := b.blame.Regions(edits, l.changes[b.Path].Old.Blob, text)
		for _, region := range regions {
			state.Regions = append(state.Regions, Region{region, l.author(l.places[region.Turn])})
		}
	}
	return state
}

// inSnapshot reports whether the State's snapshot holds this text.
func (b *Buffer) inSnapshot(l *State, text []byte) bool {
	if stored, err := l.Read(b.Path); err == nil && sameText(stored, text) {
		return true
	}
	// A file that git filters, or a large one, is stored as something else.
	changed, same := b.onDisk(text)
	return same && changed.Before(l.At)
}

// Read returns a file from the State's snapshot.
func (l *State) Read(path string) ([]byte, error) {
	if l.Status.Fingerprint == "" {
		return nil, fs.ErrNotExist
	}
	return fs.ReadFile(l.repo.FS(l.Status.Fingerprint), path)
}

// FirstChange returns the first line, from 1, in which a file differs from what is merged.
func (l *State) FirstChange(path string) int {
	change := l.changes[path]
	before, errBefore := l.repo.Blob(change.Old.Blob)
	after, errAfter := l.repo.Blob(change.New.Blob)
	if errBefore == nil && errAfter == nil {
		if hunks := snapshot.Hunks(before, after); len(hunks) > 0 {
			return max(1, min(hunks[0].NewStart, bytes.Count(after, []byte("\n"))))
		}
	}
	return 1
}

// FlaggedFile returns the branch's file that a receipt's flag names, else the one that it is most likely about, or "".
func (l *State) FlaggedFile(flag protocol.Flag, r protocol.Receipt) (found string) {
	for _, file := range r.Files {
		if !slices.ContainsFunc(l.Branch.Files, func(f protocol.FileResult) bool {
			return f.Path == file.Path && !f.Deleted
		}) {
			continue
		}
		if strings.Contains(flag.Detail, file.Path) {
			return file.Path
		}
		if found == "" && (flag.Kind.Quiet() && l.languages.IsTest(file.Path) ||
			flag.Kind == protocol.FlagClaimedNotChecked && file.Own) {
			found = file.Path
		}
	}
	return found
}
