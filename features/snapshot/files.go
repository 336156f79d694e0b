package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/sourcegraph/conc/iter"
)

// fileRead is a dirty file that is being read and hashed.
type fileRead struct {
	dirtyFile
	rules rules
	// key is the file's place in the stat cache; zero while it may still be changing.
	key     objectID
	version node
	// needsGit marks a file whose content or mode git may record otherwise
	// than it is on disk.
	needsGit bool
	// keep marks a file whose content is stored.
	keep bool
	err  error
}

// hashFiles stores the files and enters them in edits.
func (t *workTree) hashFiles(ctx context.Context, files []dirtyFile, edits map[string]node) error {
	readings := make([]fileRead, len(files))
	for i, file := range files {
		readings[i] = fileRead{dirtyFile: file, rules: t.rulesIn(parentOf(file.path))}
	}
	// Each goroutine may hold a file of MaxFileSize and its compressed form.
	iter.Iterator[fileRead]{MaxGoroutines: 3}.ForEach(readings, func(r *fileRead) {
		if r.err = ctx.Err(); r.err == nil {
			r.err = t.read(r)
		}
	})
	var failure error
	converted := map[bool][]*fileRead{}
	for i := range readings {
		switch r := &readings[i]; {
		case r.err != nil:
			failure = cmp.Or(failure, r.err)
		case r.needsGit:
			converted[r.keep] = append(converted[r.keep], r)
		default:
			edits[r.path] = r.version
			t.cache.remember(r.key, r.version)
		}
	}
	if failure != nil {
		return failure
	}
	for keep, files := range converted {
		versions, err := t.convert(ctx, files, keep)
		if err != nil {
			return err
		}
		for _, r := range files {
			edits[r.path] = versions[r.path]
			t.cache.remember(r.key, versions[r.path])
		}
	}
	return nil
}

// read leaves the version zero for what is gone, or is no file: a socket, a pipe.
func (t *workTree) read(r *fileRead) error {
	abs := t.abs(r.path)
	st, err := lstat(abs)
	isLink := st.mode&fs.ModeSymlink != 0
	switch {
	case absent(err):
		return nil
	case err != nil:
		return err
	case !isLink && !st.mode.IsRegular():
		return nil
	}
	if st.settled(t.start) {
		r.key = digest(t.prefix, r.dirtyFile, st, r.rules, t.format)
		if version, ok := t.cache.known[r.key]; ok {
			r.version = version
			return nil
		}
	}

	mode := r.mode
	switch {
	case isLink:
		mode = filemode.Symlink
	case mode != filemode.Empty:
	case st.mode&0o100 != 0:
		mode = filemode.Executable
	default:
		mode = filemode.Regular
	}
	data, err := readContent(abs, st)
	switch {
	case absent(err):
		r.key = noID
		return nil
	case errors.Is(err, ErrTooLarge), errors.Is(err, fs.ErrPermission):
		// The NUL makes it binary, so that no reader takes these lines for the file's.
		const standIn = "\x00Proofmark did not read this file.\nsize %d\nmodified %d\nchanged %d\n"
		data = fmt.Appendf(nil, standIn, st.size, st.modified, st.changed)
	case err != nil:
		return err
	case !isLink && t.GitDir != "":
		// core.fileMode decides whether a new file counts as executable.
		r.needsGit = r.rules.converts || (r.rules.normalises || isText(data)) && bytes.Contains(data, []byte("\r\n")) ||
			r.mode == filemode.Empty && mode == filemode.Executable
	}
	switch r.keep = t.keeps(data); {
	case r.needsGit:
		return nil
	case !r.keep:
		r.version = node{t.format.hashObject(plumbing.BlobObject, data), mode}
		return nil
	}
	id, err := t.repo.objects.write(t.format, plumbing.BlobObject, data)
	r.version = node{id, mode}
	return err
}

func readContent(path string, st stamp) ([]byte, error) {
	if st.mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return []byte(filepath.ToSlash(target)), err
	}
	if st.size > MaxFileSize {
		return nil, ErrTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, st.size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(file, MaxFileSize+1)); err != nil {
		return nil, err
	}
	if data.Len() > MaxFileSize {
		return nil, ErrTooLarge
	}
	return data.Bytes(), nil
}
