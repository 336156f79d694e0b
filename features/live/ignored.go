package live

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
)

// maxIgnored bounds the paths of which it is remembered whether git ignores them.
const maxIgnored = 4096

// ignored caches which paths git ignores, so that git is asked only once about a busy log file.
type ignored struct {
	mu      sync.Mutex
	known   map[string]bool
	pending []string
}

func (i *ignored) forget() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.known, i.pending = nil, nil
}

// Matters reports whether a change to a file, named by its absolute path, may change the State. It
// never waits for git: a file counts until LearnIgnored has found that it is ignored.
func (f *Follower) Matters(file string) bool {
	rel, inside := f.ws.Rel(file)
	if !inside || slices.Contains(strings.Split(rel, "/"), ".git") {
		return false
	}
	if path.Base(rel) == ".gitignore" {
		f.ignored.forget()
		return true
	}
	i := &f.ignored
	i.mu.Lock()
	defer i.mu.Unlock()
	ignored, asked := i.known[rel]
	// Settings and guidance are read from the disk, ignored or not.
	if !asked && rel != "." && !strings.Contains(rel, ".proofmark") && !strings.Contains(rel, ".ironbee") {
		if i.known == nil || len(i.known) >= maxIgnored {
			i.known, i.pending = map[string]bool{}, nil
		}
		i.known[rel], i.pending = false, append(i.pending, rel)
	}
	return !ignored
}

// LearnIgnored asks git about the files that Matters has met since the last call.
func (f *Follower) LearnIgnored(ctx context.Context) {
	i := &f.ignored
	i.mu.Lock()
	known, pending := i.known, i.pending
	i.pending = nil
	i.mu.Unlock()
	paths, _ := f.repo.Ignored(ctx, pending) // without an answer, they go on mattering
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, path := range paths {
		known[path] = true // If the rules changed meanwhile, this map is no longer in use.
	}
}
