package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// noise is content that does not compress.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return string(data)
}

func noisyText(seed byte, size int) string { return fmt.Sprintf("%x", noise(seed, size/2)) }

func (p *project) storedBytes() (total int64) {
	check(filepath.WalkDir(p.open().objects.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			total += must(entry.Info()).Size()
		}
		return err
	}))
	return total
}

func TestBinaryFilesAreOnlyHashed(t *testing.T) {
	for _, attributes := range []string{"", "* text=auto\n", "* ident\n"} {
		p := newRepo(t, "app.db", noise(0, 1<<20), ".gitattributes", attributes)
		first := p.agrees()
		p.write("app.db", noise(1, 1<<20), "photo.jpg", noise(2, 1<<20))
		second := p.changedSince(first, "app.db", "photo.jpg")
		p.agrees()
		if size := p.storedBytes(); size > maxAnyContent {
			t.Errorf("with %q: stored %d bytes", attributes, size)
		}
		if data, err := fs.ReadFile(p.open().FS(second), "app.db"); string(data) != noise(1, 1<<20) {
			t.Errorf("while it is on disk: %v", err)
		}
		p.write("app.db", noise(3, 1<<20))
		if _, err := fs.ReadFile(p.open().FS(second), "app.db"); !errors.Is(err, ErrMissing) {
			t.Errorf("once it has changed: %v", err)
		}
	}
}

func TestLargeTextIsStoredWithinABudgetAndOrdinaryTextAlways(t *testing.T) {
	p := newFolder(t, "z.go", strings.Repeat("z", maxOrdinaryText))
	for i := range largeTextBudget/MaxFileSize + 2 {
		p.write(fmt.Sprint(i, ".csv"), strings.Repeat(fmt.Sprint(i), MaxFileSize))
	}
	stored := 0
	for _, change := range must(p.open().Diff(EmptyTree, p.take().Fingerprint)) {
		if data, err := p.open().Blob(change.New.Blob); err == nil {
			stored += len(data)
		}
	}
	if stored != largeTextBudget+maxOrdinaryText {
		t.Errorf("stored %d bytes", stored)
	}
}

func TestTrimDropsLargeOldContentAndKeepsWhatChanged(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	var trees []string
	for i := range byte(4) {
		p.write("dump.sql", noisyText(i, 1<<20), "a.go", fmt.Sprint(i))
		trees = append(trees, p.take().Fingerprint)
	}
	letSettle()
	p.take()
	const budget = 1 << 20
	check(p.open().Trim(budget))
	if size := p.storedBytes(); size > budget {
		t.Errorf("%d bytes are left", size)
	}
	p.repo = nil
	changes := must(p.open().Diff(trees[0], trees[3]))
	must(p.open().Blob(changes[0].Old.Blob))
	must(p.open().Blob(changes[1].New.Blob))
	if _, err := p.open().Blob(changes[1].Old.Blob); !errors.Is(err, ErrMissing) {
		t.Errorf("the oldest dump: %v", err)
	}
}
