package journal

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"proofmark/protocol"
)

// What pruning keeps. The journals of sessions and runs are never pruned, nor are lock files: a
// lock's file cannot be removed safely while another process may be about to take it.
const (
	pruneEvery = 6 * time.Hour

	outputAge   = 14 * day
	outputBytes = 256 << 20
	// outputInUse is the age below which a file may still be written or read.
	outputInUse = time.Hour

	objectAge = 30 * day
	// crowdedAge takes objectAge's place while the objects pass ObjectBytes.
	crowdedAge = day
	keptTurns  = 100
	// ObjectBytes is the budget of a workspace's snapshots.
	ObjectBytes = 512 << 20

	// VanishedAge is how long the state of a folder that is gone outlives its
	// last record. A disk may only be unplugged.
	VanishedAge = 90 * day

	day = 24 * time.Hour
)

func (s *Store) prunedPath() string { return filepath.Join(s.dir, "pruned") }

// PruneDue reports whether it is time to prune. A new state folder is not due.
func (s *Store) PruneDue() bool {
	info, err := os.Stat(s.prunedPath())
	if err != nil {
		info, err = os.Stat(filepath.Join(s.dir, "root"))
	}
	// A time in the future was written by a clock that has been set back since.
	return err == nil && time.Since(info.ModTime()).Abs() > pruneEvery
}

// MarkPruned notes that pruning has begun, so that one that fails is not tried at every stop.
func (s *Store) MarkPruned() error { return writeFile(s.prunedPath(), time.Now().Format(time.RFC3339)) }

// LastRecord is when anything was last recorded, or else when the store was made.
func (s *Store) LastRecord() (time.Time, error) {
	info, err := os.Stat(filepath.Join(s.dir, "root"))
	if err != nil {
		return time.Time{}, err
	}
	sessions, err := s.SessionFeeds()
	checks, other := s.CheckFeeds()
	last := info.ModTime()
	for _, feed := range slices.Concat(sessions, checks) {
		if feed.UpdatedAt.After(last) {
			last = feed.UpdatedAt
		}
	}
	return last, cmp.Or(err, other)
}

// Size is the bytes in one of the store's folders, or with "." in all of it.
func (s *Store) Size(folder string) (bytes int64) {
	for _, file := range filesIn(filepath.Join(s.dir, folder)) {
		bytes += file.size
	}
	return bytes
}

// PruneOutput removes saved output, screenshots and replies by age, and then
// the oldest by size. What a judgement may still read stays.
func (s *Store) PruneOutput() error {
	keep := map[string]bool{}
	err := s.LatestRuns(func(run protocol.Run, age int) bool {
		keep[run.ID+".lines"], keep[run.ID+".reach"], keep[run.ID+".log"] = true, true, age == 0
		keep[run.ID+".tests"] = age == 0
		return age < RunWindow
	})
	if err != nil {
		return err
	}
	files := filesIn(filepath.Join(s.dir, "output"))
	slices.SortFunc(files, func(a, b file) int { return b.modified.Compare(a.modified) })
	var bytes int64
	for _, f := range files {
		age := time.Since(f.modified)
		if bytes += f.size; !keep[filepath.Base(f.path)] &&
			(age > outputAge || bytes > outputBytes && age.Abs() > outputInUse) {
			_ = os.Remove(f.path) // Windows refuses while a reader has it open; the next round gets it
		}
	}
	return nil
}

// Needed returns the snapshot objects that must stay whatever their age, and
// the time before which the others may go.
func (s *Store) Needed() (objects []string, olderThan time.Time, err error) {
	age := objectAge
	if s.Size("objects") > ObjectBytes {
		age = crowdedAge
	}
	turns, err := s.RecentTurns(keptTurns)
	sessions, other := s.Sessions()
	if err = cmp.Or(err, other); err != nil {
		return nil, olderThan, err
	}
	for _, session := range append(sessions, s.Sessionless()) {
		last, err := session.Last()
		if err == nil && (last.Open || time.Since(session.UpdatedAt()) < objectAge) {
			var turn protocol.Turn
			turn, err = session.Latest()
			turns = append(turns, turn)
		}
		if err != nil {
			return nil, olderThan, err
		}
	}
	for _, turn := range turns {
		objects = append(objects, objectsOf(turn)...)
	}
	// Keep the trees of recent runs. A failure whose tree was gone would look stale, and an older
	// pass would count instead.
	err = s.LatestRuns(func(run protocol.Run, age int) bool {
		objects = append(append(objects, run.Before, run.After), treesOf(run.Steps)...)
		return age < RunWindow
	})
	return objects, time.Now().Add(-age), err
}

func objectsOf(turn protocol.Turn) []string {
	objects := append(treesOf(turn.Evidence), turn.Snapshot.Fingerprint, turn.Since, turn.GuidedOn, turn.SentBackOn)
	changes := slices.Concat(turn.CarriedIn, turn.Adopted)
	if end := turn.End; end != nil {
		objects, changes = append(objects, end.Base, end.Snapshot.Fingerprint), append(changes, end.CarriedOut...)
	}
	for _, change := range changes {
		objects = append(objects, change.Old.Blob, change.New.Blob)
	}
	for _, verdict := range turn.Verdicts {
		objects = append(objects, verdict.Fingerprint)
	}
	for _, call := range turn.Calls {
		objects = append(objects, call.Before)
	}
	return objects
}

func treesOf(calls []protocol.Evidence) (trees []string) {
	for _, call := range calls {
		trees = append(trees, call.Before, call.After)
	}
	return trees
}

// PruneMarks removes the marks that sessions have left beside the workspaces' folders.
func PruneMarks(stateDir string) {
	removeOld(filepath.Join(stateDir, "callers"), day)
	removeOld(filepath.Join(stateDir, "unread"), day)
	presence := filepath.Join(stateDir, "presence")
	sessions, _ := os.ReadDir(presence)
	for _, session := range sessions {
		dir := filepath.Join(presence, session.Name())
		events, open := filepath.Join(dir, "events"), filepath.Join(dir, "open")
		// Removing a file updates its folder's time, so a folder goes in a later round than its
		// files.
		if !younger(dir, objectAge) && !younger(events, objectAge) && !younger(open, objectAge) &&
			len(filesIn(dir)) == 0 {
			_, _, _ = os.Remove(events), os.Remove(open), os.Remove(dir)
		}
		removeOld(events, day)
		removeOld(open, objectAge)
	}
}

func younger(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < age
}

func removeOld(dir string, age time.Duration) {
	for _, f := range filesIn(dir) {
		if time.Since(f.modified) > age {
			_ = os.Remove(f.path) // what stays is tried again in the next round
		}
	}
}

type file struct {
	path     string
	size     int64
	modified time.Time
}

// filesIn lists the files at any depth that can be seen. It follows no link.
func filesIn(dir string) (files []file) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				files = append(files, file{path, info.Size(), info.ModTime()})
			}
		}
		return nil
	})
	return files
}
