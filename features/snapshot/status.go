package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"proofmark/features/workspace"
)

// status is how a work tree differs from its HEAD.
type status struct {
	head objectID // zero before the first commit
	// known holds the versions that git could name without reading a file:
	// staged ones, and the zero node for what was deleted.
	known     map[string]node
	modified  []dirtyFile
	untracked []string
	// nested lists the work trees that lie untracked within this one.
	nested     []string
	submodules []string
	// absent and recent are the private index's Absent and Recent.
	absent, recent [][]byte
	reflog         reflogMark
}

// dirtyFile is a file that has to be read.
type dirtyFile struct {
	path string
	// staged is the index's version, and mode what git would record now. Both
	// are zero for an untracked file.
	staged node
	mode   filemode.FileMode
}

// status asks git what is dirty, again if the answer cannot be relied on.
func (t *workTree) status(ctx context.Context) (*status, error) {
	const maxTries = 30
	rebuilt := false
	for range maxTries {
		before := t.headState()
		x, err := t.openIndex(ctx)
		if err != nil {
			return nil, err
		}
		// The lock that git takes is on the private index.
		out, err := t.git(x.variable(), "GIT_OPTIONAL_LOCKS=1").run(ctx,
			"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
			"--untracked-files=all", "--ignore-submodules=dirty")
		var st *status
		if err == nil {
			st, err = parseStatus(string(out))
		}
		if ctx.Err() == nil && !rebuilt && (err != nil || !t.allWorkTrees(st.nested)) {
			// The private index may be damaged; and git's untracked cache
			// does not notice when a nested repository loses its .git.
			x.discard()
			rebuilt = true
			continue
		}
		if err != nil {
			return nil, err
		}
		if x.keep(t.start) != nil {
			x.discard()
		}
		// git reads HEAD once to name it and again to compare with it. A commit
		// in between would vanish from the snapshot.
		if t.headState() != before {
			continue
		}
		st.reflog, st.absent, st.recent = before.reflog, x.Absent, x.Recent
		for _, path := range x.Submodules {
			st.submodules = append(st.submodules, string(path))
		}
		return st, nil
	}
	return nil, fmt.Errorf("HEAD of %s keeps moving; try again when git has finished", t.Root)
}

func (t *workTree) allWorkTrees(dirs []string) bool {
	for _, dir := range dirs {
		if _, ok, _ := workspace.WorkTree(t.abs(dir)); !ok {
			return false
		}
	}
	return true
}

// headState changes whenever HEAD moves, however the refs are stored.
type headState struct {
	head, branch     string
	packed           stamp
	tables, ownTable stamp
	reflog           reflogMark
}

func (t *workTree) headState() headState {
	head, _ := os.ReadFile(filepath.Join(t.GitDir, "HEAD"))
	state := headState{head: string(head), reflog: markReflog(t.GitDir)}
	if ref, ok := strings.CutPrefix(strings.TrimSpace(state.head), "ref: "); ok {
		branch, _ := os.ReadFile(filepath.Join(t.CommonDir, ref))
		state.branch = string(branch)
	}
	state.packed, _ = lstat(filepath.Join(t.CommonDir, "packed-refs"))
	state.tables, _ = lstat(filepath.Join(t.CommonDir, "reftable", "tables.list"))
	state.ownTable, _ = lstat(filepath.Join(t.GitDir, "reftable", "tables.list"))
	return state
}

// parseStatus reads `git status --porcelain=v2 -z --branch --no-renames`.
func parseStatus(out string) (*status, error) {
	st, sawHead := &status{known: map[string]node{}}, false
	out, whole := strings.CutSuffix(out, "\x00")
	for record := range strings.SplitSeq(out, "\x00") {
		kind, rest, _ := strings.Cut(record, " ")
		ok := true
		switch kind {
		case "#":
			if head, found := strings.CutPrefix(rest, "branch.oid "); found {
				sawHead, ok = true, head == "(initial)" || isID(head)
				if isID(head) {
					st.head = idOf(head)
				}
			}
		case "?":
			path, isDir := strings.CutSuffix(rest, "/")
			if ok = validPath(path); isDir {
				st.nested = append(st.nested, path)
			} else {
				st.untracked = append(st.untracked, path)
			}
		case "1": // XY submodule modeHead modeIndex modeDisk idHead idIndex path
			f := strings.SplitN(rest, " ", 8)
			ok = len(f) == 8 && len(f[0]) == 2 && st.add(f[7], f[0][1] == '.', f[3], f[6], f[4])
		case "u": // XY submodule mode1 mode2 mode3 modeDisk id1 id2 id3 path; stage 2 is ours
			f := strings.SplitN(rest, " ", 10)
			ok = len(f) == 10 && st.add(f[9], false, f[3], f[7], f[5])
		default:
			ok = record == ""
		}
		if !ok {
			return nil,
				fmt.Errorf("git status printed %.100q, which is not its documented format; check which git is on PATH",
					record)
		}
	}
	if !sawHead || !whole {
		return nil, errors.New("git status gave no complete answer; check which git is on PATH")
	}
	return st, nil
}

func (st *status) add(path string, matchesIndex bool, stagedMode, stagedID, diskMode string) bool {
	staged, errStaged := filemode.New(stagedMode)
	disk, errDisk := filemode.New(diskMode)
	if errStaged != nil || errDisk != nil || !isID(stagedID) || !validPath(path) {
		return false
	}
	file := dirtyFile{path, node{idOf(stagedID), staged}, disk}
	switch {
	case matchesIndex, disk == filemode.Submodule && file.staged.isSubmodule():
		st.known[path] = file.staged
	case disk == filemode.Empty, disk == filemode.Submodule:
		st.known[path] = node{}
	default:
		st.modified = append(st.modified, file)
	}
	return true
}
