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
	// maxMemories is how many discoveries are kept: that of the files on disk,
	// and those of the snapshots that recent turns began and ended on.
	maxMemories = 6
	// maxDrift is how many changes may pile up before a memory is moved to the
	// newer snapshot, which makes the next comparison short again.
	maxDrift = 200
)

// memory is one discovery. They are stored one a line, and the first is the
// one that describes the files on disk.
type memory struct {
	V int `json:"v"`
	// Binary tells builds of Proofmark apart, since their rules may differ.
	Binary      string `json:"binary"`
	Fingerprint string `json:"fingerprint"`
	discover.Result
}

func memoryFile(ws workspace.Workspace) string { return filepath.Join(ws.State, "discovered.jsonl") }

// recall returns the discovery of a snapshot, from memory if it can.
func recall(set toolchains.Set, ws workspace.Workspace, repo *snapshot.Repo, fingerprint string) (discover.Result, error) {
	all, files, disk, binary := set.Ecosystems(), repo.FS(fingerprint), os.DirFS(ws.Root), binaryIdentity()
	data, _ := os.ReadFile(memoryFile(ws))
	var (
		others  [][]byte
		current *memory
		found   *memory
		drift   int
	)
	for line := range bytes.Lines(data) {
		if found == nil {
			m := decodeMemory(line)
			if m == nil || m.Binary != binary || !m.Inputs.HoldOn(disk) {
				continue
			}
			if current == nil {
				current = m
			}
			var holds bool
			if drift, holds = m.holdsFor(all, repo, fingerprint, files); holds {
				found = m
				continue
			}
		}
		others = append(others, line)
	}
	leads := current == nil || found == current || current.overtakenBy(all, repo, fingerprint, files, disk)
	if found == nil {
		failure := repo.WatchReadErrors()
		result, err := discover.Find(all, files, disk)
		if err = cmp.Or(err, failure()); err != nil {
			return discover.Result{}, err
		}
		for i := range result.Checks {
			set.Describe(&result.Checks[i])
		}
		found = &memory{V: protocol.FormatVersion, Binary: binary, Result: result}
	} else if inPlace := !leads || found == current && bytes.Count(data, []byte("\n")) == len(others)+1; inPlace && drift <= maxDrift {
		return found.Result, nil
	}
	found.Fingerprint = fingerprint
	line, err := found.encode()
	if err != nil {
		return discover.Result{}, err
	}
	place := 1
	if leads {
		place = 0
	}
	others = slices.Insert(others, place, append(line, '\n'))
	// A memory that cannot be stored costs only time.
	if ws.Prepare() == nil {
		bug.Log("remember the discovered checks", workspace.WriteFile(memoryFile(ws), bytes.Join(others[:min(len(others), maxMemories)], nil), 0o600))
	}
	return found.Result, nil
}

// holdsFor reports whether the memory is true of another snapshot, and by how
// many files the two differ.
func (m *memory) holdsFor(all []discover.Ecosystem, repo *snapshot.Repo, fingerprint string, files fs.FS) (drift int, holds bool) {
	for change, err := range repo.Changes(m.Fingerprint, fingerprint) {
		if err != nil || m.Inputs.UpsetBy(all, change, files) {
			return 0, false
		}
		drift++
	}
	return drift, true
}

// overtakenBy reports whether the disk sides with a snapshot wherever that
// upsets the memory. That is how a new snapshot is told from an old one.
func (m *memory) overtakenBy(all []discover.Ecosystem, repo *snapshot.Repo, fingerprint string, files, disk fs.FS) bool {
	for change, err := range repo.Changes(m.Fingerprint, fingerprint) {
		if err != nil {
			return true
		}
		if !m.Inputs.UpsetBy(all, change, files) {
			continue
		}
		if discover.Exists(disk, change.Path) != (change.New.Blob != "") || discover.Text(disk, change.Path) != discover.Text(files, change.Path) {
			return false
		}
	}
	return true
}

func currentChecks(ws workspace.Workspace) []protocol.Check {
	file, err := os.Open(memoryFile(ws))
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

func binaryIdentity() string {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}
