//go:build ignore

// This file is no part of Proofmark's binary. An observed build compiles it, without the line above, in
// place of hooks.go in the standard library's internal/coverage/cfile. It cannot be added to the
// program's own packages, since the cover tool ignores overlays. Here it also replaces what a
// covered program would do otherwise: write files to GOCOVERDIR, or warn that there is none.

package cfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"internal/coverage"
	"internal/coverage/decodemeta"
	"internal/coverage/rtcov"
	"internal/runtime/exithook"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	pollInterval = 5 * time.Millisecond
	// stallInterval is the time between two looks for a deadlock.
	stallInterval = 2 * time.Second
)

// watcher writes the log that package watch reads.
type watcher struct {
	mu  sync.Mutex
	ask string
	log *json.Encoder
	// blocks holds those of each function, in the order of its counters.
	blocks   map[functionID][]*block
	answered int64
}

type functionID struct{ pkg, index uint32 }

// block is a run of statements with no branch in it.
type block struct {
	coverage.CoverableUnit
	file string
	// entry marks a block of main or init.
	entry bool
	lines []int
	count uint32
}

// event is a line of the log.
type event struct {
	File              string `json:",omitempty"`
	Sum               uint32 `json:",omitempty"`
	Lines, Hit, Entry []int  `json:",omitempty"`
	Answered          int64  `json:",omitempty"`
}

// InitHook is called as the main package of a covered program starts.
func InitHook(bool) {
	dir := os.Getenv("PROOFMARK_GO_WATCH")
	root, err := os.ReadFile(filepath.Join(dir, "root"))
	if dir == "" || err != nil {
		return
	}
	log, err := os.Create(filepath.Join(dir, fmt.Sprintf("%d-%d.built", os.Getpid(), time.Now().UnixNano())))
	if err != nil {
		return
	}
	w := &watcher{ask: filepath.Join(dir, "ask"), log: json.NewEncoder(log), blocks: map[functionID][]*block{}}
	for file, blocks := range w.readBlocks(string(root)) {
		w.announce(file, blocks)
	}
	exithook.Add(exithook.Hook{F: func() { w.report(0) }, RunOnFailure: true})
	go w.serve()
}

// readBlocks returns the blocks of each of the workspace's files.
func (w *watcher) readBlocks(root string) map[string][]*block {
	files, paths := map[string][]*block{}, map[string]string{}
	for i, blob := range rtcov.Meta.List {
		meta, err := decodemeta.NewCoverageMetaDataDecoder(unsafe.Slice(blob.P, blob.Len), true)
		if err != nil {
			continue
		}
		for index := range meta.NumFuncs() {
			var function coverage.FuncDesc
			if meta.ReadFunc(index, &function) != nil {
				continue
			}
			file, known := paths[function.Srcfile]
			if !known {
				file = locate(function.Srcfile, meta.ModulePath(), root)
				paths[function.Srcfile] = file
			}
			id := functionID{uint32(i + 1), index}
			for _, unit := range function.Units {
				b := &block{CoverableUnit: unit, file: file}
				b.entry = function.Funcname == "main" || function.Funcname == "init"
				w.blocks[id], files[file] = append(w.blocks[id], b), append(files[file], b)
			}
		}
	}
	delete(files, "")
	return files
}

// locate returns the real path of a file that is named by its import path, or "" if it is not the
// workspace's. A file of the command line is named in full, but with -trimpath the build cache may
// give the name that it had in another checkout.
func locate(name, module, root string) string {
	if filepath.IsAbs(name) {
		module = "command-line-arguments"
		name = module + "/" + filepath.Base(name)
	}
	folders := strings.Split(os.Getenv("PROOFMARK_GO_FOLDERS"), "\n")
	at := slices.IndexFunc(folders, func(line string) bool { return strings.HasPrefix(line, module+" ") })
	if at < 0 {
		return ""
	}
	name = filepath.Join(strings.TrimPrefix(folders[at], module+" "), strings.TrimPrefix(name, module))
	dir, err := filepath.EvalSymlinks(filepath.Dir(name))
	file := filepath.Join(dir, filepath.Base(name))
	if err != nil || !strings.HasPrefix(file, root+"/") {
		return ""
	}
	return file
}

// announce gives each line of a file to one block, and logs the lines.
//
// A line goes to the last block with code on it, and one that opens a function literal goes to its
// body: handing a server its handler has not run it.
func (w *watcher) announce(file string, blocks []*block) {
	text, err := os.ReadFile(file)
	if err != nil || strings.Contains(string(text), "\n//line ") {
		return // Its blocks would be numbered by another file's lines.
	}
	lines, owners := strings.Split(string(text), "\n"), map[int]*block{}
	slices.SortFunc(blocks, func(a, b *block) int {
		return cmp.Or(cmp.Compare(a.StLine, b.StLine), cmp.Compare(a.StCol, b.StCol))
	})
	for _, b := range blocks {
		for n := max(1, int(b.StLine)); b.NxStmts > 0 && n <= min(int(b.EnLine), len(lines)); n++ {
			code, before, opens := lines[n-1], "", n == int(b.StLine)
			if n == int(b.EnLine) {
				code = code[:max(0, min(int(b.EnCol)-1, len(code)))]
			}
			if at := max(0, min(int(b.StCol)-1, len(code))); opens {
				before, code = code[:at], code[at:]
			}
			code = strings.TrimLeft(code, " \t\r{}(),;")
			if code != "" && !strings.HasPrefix(code, "//") ||
				opens && (owners[n] == nil || strings.Contains(before, "func(")) {
				owners[n] = b
			}
		}
	}
	all := slices.Sorted(maps.Keys(owners))
	for _, n := range all {
		owners[n].lines = append(owners[n].lines, n)
	}
	if len(all) > 0 {
		_ = w.log.Encode(event{File: file, Sum: crc32.ChecksumIEEE(text), Lines: all}) // A lost line proves nothing.
	}
}

// serve answers each request for what has run.
func (w *watcher) serve() {
	for looked, stalls := time.Now(), 0; stalls < 2; time.Sleep(pollInterval) {
		info, err := os.Stat(w.ask)
		if err != nil {
			return
		}
		if info.Size() > w.answered {
			w.answered = info.Size()
			w.report(w.answered)
		}
		if time.Since(looked) > stallInterval {
			if looked, stalls = time.Now(), stalls+1; !stalled() {
				stalls = 0
			}
		}
	}
	// The runtime reports no deadlock while this goroutine has a timer, so it steps aside. A program
	// that was only waiting for a timer of its own gets it back with the next garbage collection.
	runtime.SetFinalizer(new([32]byte), func(*[32]byte) { go w.serve() })
}

// stalled reports whether every other goroutine is waiting for a channel or a lock.
func stalled() bool {
	if runtime.NumGoroutine() > 1000 {
		return false // Listing them stops the program for too long.
	}
	stacks := make([]byte, 1<<20)
	for _, stack := range strings.Split(string(stacks[:runtime.Stack(stacks, true)]), "\n\ngoroutine ")[1:] {
		_, state, _ := strings.Cut(stack, "[")
		waits := func(prefix string) bool { return strings.HasPrefix(state, prefix) }
		if !slices.ContainsFunc([]string{"chan ", "select", "sync.", "semacquire"}, waits) {
			return false
		}
	}
	return true
}

// report logs the lines whose counters have moved since the last report.
func (w *watcher) report(round int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	events := map[string]event{}
	for _, blob := range getCovCounterList() {
		// A function writes its header before its first count, so a copy made backwards has no count without one.
		live, words := unsafe.Slice(blob.Counters, blob.Len), make([]uint32, blob.Len)
		for i := len(live) - 1; i >= 0; i-- {
			words[i] = atomic.LoadUint32(&live[i])
		}
		for i := 0; i+coverage.FirstCtrOffset < len(words); i++ {
			size := int(words[i+coverage.NumCtrsOffset])
			if size == 0 {
				continue
			}
			blocks := w.blocks[functionID{words[i+coverage.PkgIdOffset], words[i+coverage.FuncIdOffset]}]
			counts := words[i+coverage.FirstCtrOffset:]
			for j := 0; len(blocks) == size && j < min(size, len(counts)); j++ {
				if b := blocks[j]; counts[j] != 0 && counts[j] != b.count && len(b.lines) > 0 {
					e := events[b.file]
					if b.count, e.File = counts[j], b.file; b.entry {
						e.Entry = append(e.Entry, b.lines...)
					} else {
						e.Hit = append(e.Hit, b.lines...)
					}
					events[b.file] = e
				}
			}
			i += coverage.FirstCtrOffset + size - 1
		}
	}
	for _, e := range events {
		_ = w.log.Encode(e) // A lost line proves nothing.
	}
	_ = w.log.Encode(event{Answered: round})
}
