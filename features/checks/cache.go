package checks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"proofmark/features/bug"
	"proofmark/features/snapshot"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

const (
	// maxCacheEntries is how many results of discovery are cached: that for the files on
	// disk, and those for the snapshots on which recent turns began and ended.
	maxCacheEntries = 6
	// maxDrift is how many changes an entry may be behind before it is stored again
	// under the newer fingerprint, which keeps the next comparison short.
	maxDrift = 200
)

// cacheEntry is one result of discovery. The cache file has one on each line, and
// the first line is for the files that are on disk now.
type cacheEntry struct {
	V int `json:"v"`
	// Binary tells builds of Proofmark apart, since their rules may differ.
	Binary      string `json:"binary"`
	Fingerprint string `json:"fingerprint"`
	discover.Result
}

func cacheFile(ws workspace.Workspace) string { return filepath.Join(ws.State, "discovered.jsonl") }

// discoverCached returns a snapshot's checks from the cache, or discovers them and adds them to it.
func discoverCached(
	set toolchains.Set, ws workspace.Workspace, repo *snapshot.Repo, fingerprint string,
) (discover.Result, error) {
	all, files, disk, binary := set.Ecosystems(), repo.FS(fingerprint), os.DirFS(ws.Root), binaryIdentity()
	data, _ := os.ReadFile(cacheFile(ws))
	var (
		otherLines [][]byte
		current    *cacheEntry
		found      *cacheEntry
		drift      int
	)
	for line := range bytes.Lines(data) {
		if found == nil {
			m := decodeEntry(line)
			if m == nil || m.Binary != binary || !m.Inputs.MatchDisk(disk) {
				continue
			}
			if current == nil {
				current = m
			}
			var holds bool
			if drift, holds = m.isValidFor(all, repo, fingerprint, files); holds {
				found = m
				continue
			}
		}
		otherLines = append(otherLines, line)
	}
	goesFirst := current == nil || found == current || current.isOlderThan(all, repo, fingerprint, files, disk)
	inPlace := !goesFirst || found == current && bytes.Count(data, []byte("\n")) == len(otherLines)+1
	if found == nil {
		failure := repo.WatchReadErrors()
		result, err := discover.Find(all, files, disk)
		if err = cmp.Or(err, failure()); err != nil {
			return discover.Result{}, err
		}
		for i := range result.Checks {
			set.Describe(&result.Checks[i])
		}
		found = &cacheEntry{V: protocol.FormatVersion, Binary: binary, Result: result}
	} else if inPlace && drift <= maxDrift {
		return found.Result, nil
	}
	found.Fingerprint = fingerprint
	line, err := found.encode()
	if err != nil {
		return discover.Result{}, err
	}
	place := 1
	if goesFirst {
		place = 0
	}
	otherLines = slices.Insert(otherLines, place, append(line, '\n'))
	// If the cache cannot be written, discovery just runs again next time.
	if ws.Prepare() == nil {
		kept := bytes.Join(otherLines[:min(len(otherLines), maxCacheEntries)], nil)
		bug.Log("cache the discovered checks", workspace.WriteFile(cacheFile(ws), kept, 0o600))
	}
	return found.Result, nil
}

// isValidFor reports whether the entry is also right for another snapshot, and in
// how many files the two snapshots differ.
func (m *cacheEntry) isValidFor(
	all []discover.Ecosystem, repo *snapshot.Repo, fingerprint string, files fs.FS,
) (drift int, holds bool) {
	for change, err := range repo.Changes(m.Fingerprint, fingerprint) {
		if err != nil || m.Inputs.InvalidatedBy(all, change, files) {
			return 0, false
		}
		drift++
	}
	return drift, true
}

// isOlderThan reports whether a snapshot is newer than the entry. It is if the
// disk agrees with the snapshot in every changed file that discovery looks at.
func (m *cacheEntry) isOlderThan(
	all []discover.Ecosystem, repo *snapshot.Repo, fingerprint string, files, disk fs.FS,
) bool {
	for change, err := range repo.Changes(m.Fingerprint, fingerprint) {
		if err != nil {
			return true
		}
		if !m.Inputs.InvalidatedBy(all, change, files) {
			continue
		}
		if discover.Exists(disk, change.Path) != (change.New.Blob != "") ||
			discover.Text(disk, change.Path) != discover.Text(files, change.Path) {
			return false
		}
	}
	return true
}

// currentChecks returns the checks in the cache's first entry, or nil if it cannot be read.
func currentChecks(ws workspace.Workspace) []protocol.Check {
	file, err := os.Open(cacheFile(ws))
	if err != nil {
		return nil
	}
	defer file.Close()
	var first struct{ Checks []protocol.Check }
	if json.NewDecoder(file).Decode(&first) != nil {
		return nil
	}
	return first.Checks
}

// binaryIdentity returns a text that changes when the running program is rebuilt or replaced.
func binaryIdentity() string {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}
