package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

// manyFolders commits more folders than git is asked for at once, each with a file named for it.
func manyFolders(t *testing.T) (p *project, dirs []string) {
	var files []string
	for i := range 2*maxQuestions + 1 {
		dir := fmt.Sprint("d", i)
		dirs, files = append(dirs, dir), append(files, dir+"/in-"+dir, "")
	}
	return newRepo(t, files...), dirs
}

func wantOwnListings(t *testing.T, files fs.FS, dirs []string) {
	t.Helper()
	for _, dir := range dirs {
		if entries, err := fs.ReadDir(files, dir); err != nil || len(entries) != 1 || entries[0].Name() != "in-"+dir {
			t.Errorf("%s: %v, %v", dir, entries, err)
		}
	}
}

func TestFoldersThatWereReadAheadNeedNoMoreGit(t *testing.T) {
	p, dirs := manyFolders(t)
	p.write("d7/in-d7", "an edit, so that this folder is not git's")
	tree := p.take().Fingerprint
	p.repo = nil
	files := treeFS{p.open(), tree}
	files.ReadAhead(append([]string{"none", "d1/in-d1", "../outside"}, dirs...))
	p.open().objects.user = nil
	wantOwnListings(t, files, dirs)
}

func TestALostFolderCostsOnlyItselfWhenReadAhead(t *testing.T) {
	p, dirs := manyFolders(t)
	tree := p.take().Fingerprint
	lost := p.sh("git rev-parse HEAD:d0")
	p.sh("rm -f .git/objects/" + lost[:2] + "/" + lost[2:])
	p.repo = nil
	files := treeFS{p.open(), tree}
	files.ReadAhead(dirs)
	if _, err := fs.ReadDir(files, "d0"); !errors.Is(err, ErrMissing) {
		t.Errorf("the lost folder: %v", err)
	}
	wantOwnListings(t, files, dirs[1:])
}

func TestAnswersThatAreLeftOverReachNoLaterRead(t *testing.T) {
	p, dirs := manyFolders(t)
	p.sh(fmt.Sprintf("head -c %d /dev/zero >large; git -c core.compression=1 add large", MaxBlobSize+1))
	var ids []objectID
	for id := range strings.FieldsSeq(p.sh("git rev-parse :large HEAD:d1 HEAD:d2")) {
		ids = append(ids, must(parseID(id)))
	}
	if trees := p.open().objects.user.readTrees(ids); len(trees) != 0 {
		t.Errorf("%d trees after an answer that was too large", len(trees))
	}
	wantOwnListings(t, p.open().FS(p.sh("git rev-parse HEAD^{tree}")), dirs)
}
