package watch

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofmark/drivers/process"
	"proofmark/drivers/sourcemap"
	"proofmark/protocol"
)

// Reader follows the logs in one folder. It is not safe for concurrent use.
type Reader struct {
	dir, root string
	// timeout is how long a process has to answer.
	timeout time.Duration
	logs    map[string]*processLog
	// always holds what the program ran as it started, and the files and lines that it has loaded since.
	// recent holds what ran since the last Take or Skip.
	always, recent []protocol.FileCoverage
	// sums holds the checksum of each Python or compiled file as it was loaded.
	sums map[string]uint32
	// built holds the lines of each compiled file, none of them as run.
	built []protocol.FileCoverage
}

// processLog is how far one process's log has been read.
type processLog struct {
	pid int
	// built marks a compiled program. It answers requests as Node does, and logs no file that it opens.
	node, built  bool
	read, answer int64
	// late marks a process that let the last request pass, as one does that waits for input.
	late    bool
	scripts map[string]sourcemap.Lines
}

// event is a line of a log.
type event struct {
	Opened []string
	// These are Node's. A script's first event has its text.
	Script, URL, Map, Text string
	Functions              []sourcemap.Function
	Answered               int64
	// These are Python's: a File that was loaded has Lines and Sum.
	File   string
	Lines  []int
	Sum    uint32
	Line   int
	Called bool
	// A compiled program announces a File as Python does. Hit then lists lines that ran, and Entry those
	// of the functions that the program starts in.
	Hit, Entry []int
}

// NewReader returns a reader that has read nothing yet.
func NewReader(dir, root string, timeout time.Duration) *Reader {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	return &Reader{dir: dir, root: root, timeout: timeout, logs: map[string]*processLog{}, sums: map[string]uint32{}}
}

// MarkStarted notes for every reader that all which has run so far was the program's start.
func (r *Reader) MarkStarted(ctx context.Context) error {
	r.catchUp(ctx)
	sizes := map[string]int64{}
	for name, log := range r.logs {
		sizes[name] = log.read
	}
	data, _ := json.Marshal(sizes) // It holds only strings and numbers.
	return os.WriteFile(filepath.Join(r.dir, startFile), data, 0o600)
}

// Skip forgets what has run so far, apart from the start.
func (r *Reader) Skip(ctx context.Context) {
	r.catchUp(ctx)
	r.recent = nil
}

// Take returns what has run since the last Take or Skip.
func (r *Reader) Take(ctx context.Context) []protocol.FileCoverage {
	r.catchUp(ctx)
	recent := sourcemap.Merge(r.recent)
	r.recent = nil
	return r.current(recent)
}

// Loaded returns, as of the last Take or Skip, the files that the program has loaded or read, with
// the lines that its start ran.
func (r *Reader) Loaded() []protocol.FileCoverage {
	r.always = sourcemap.Merge(r.always)
	return r.current(slices.Clone(r.always))
}

// Built returns the files that the program was compiled from, with no line run.
func (r *Reader) Built() []protocol.FileCoverage { return r.current(slices.Clone(r.built)) }

// Has reports whether the program had loaded or read some version of a file by the last Take or Skip.
func (r *Reader) Has(file string) bool {
	_, summed := r.sums[file]
	return summed || slices.ContainsFunc(r.always, func(f protocol.FileCoverage) bool { return f.Path == file })
}

// Watching reports whether any process carries an observer that sees the files that it opens.
func (r *Reader) Watching() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.logs)), func(log *processLog) bool { return !log.built })
}

// current leaves out the Python and compiled files that have changed since they were loaded.
func (r *Reader) current(files []protocol.FileCoverage) []protocol.FileCoverage {
	return slices.DeleteFunc(files, func(file protocol.FileCoverage) bool {
		sum, known := r.sums[file.Path]
		if !known {
			return false
		}
		text, err := os.ReadFile(filepath.Join(r.root, file.Path))
		return err != nil || crc32.ChecksumIEEE(text) != sum
	})
}

// catchUp asks the processes what they have run, and reads their answers.
func (r *Reader) catchUp(ctx context.Context) {
	asked, err := r.ask()
	if err != nil {
		return // The folder goes with its program.
	}
	var started map[string]int64
	data, _ := os.ReadFile(filepath.Join(r.dir, startFile)) // Only a server has one.
	_ = json.Unmarshal(data, &started)
	workspace := sourcemap.NewWorkspace(r.root)
	silent := func(log *processLog) bool {
		return (log.node || log.built) && log.answer < asked && process.Alive(log.pid)
	}
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		// Decide whether to stop before reading, so that a process's final output is not missed.
		r.list()
		waiting := slices.ContainsFunc(slices.Collect(maps.Values(r.logs)), func(log *processLog) bool {
			return silent(log) && (!log.late || time.Since(began) < r.timeout/20)
		})
		for name, log := range r.logs {
			r.read(name, log, started[name], workspace)
		}
		if !waiting || ctx.Err() != nil || time.Since(began) > r.timeout {
			break
		}
	}
	for _, log := range r.logs {
		log.late = silent(log)
	}
}

// ask starts a new round, and returns its number.
func (r *Reader) ask() (int64, error) {
	ask, err := os.OpenFile(filepath.Join(r.dir, askFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return 0, err
	}
	defer ask.Close()
	round, err := os.OpenFile(filepath.Join(r.dir, roundFile), os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	defer round.Close()
	_, unasked := ask.WriteString("?")
	size, unknown := ask.Seek(0, io.SeekCurrent)
	return size, errors.Join(unasked, unknown, binary.Write(round, binary.LittleEndian, size))
}

// list finds the logs of new processes.
func (r *Reader) list() {
	entries, _ := os.ReadDir(r.dir) // A folder that is gone has none.
	for _, entry := range entries {
		name := entry.Name()
		if ext := path.Ext(name); r.logs[name] == nil && (ext == ".node" || ext == ".python" || ext == ".built") {
			first, _, _ := strings.Cut(name, "-")
			pid, _ := strconv.Atoi(first)
			r.logs[name] = &processLog{
				pid: pid, node: ext == ".node", built: ext == ".built", scripts: map[string]sourcemap.Lines{},
			}
		}
	}
}

// read takes in a log's new whole lines. Those before the offset started belong to the program's start.
func (r *Reader) read(name string, log *processLog, started int64, workspace *sourcemap.Workspace) {
	file, err := os.Open(filepath.Join(r.dir, name))
	if err != nil {
		return
	}
	defer file.Close()
	for in := bufio.NewReader(io.NewSectionReader(file, log.read, 1<<62)); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var e event
		if log.read += int64(len(line)); json.Unmarshal(line, &e) == nil {
			log.answer = max(log.answer, e.Answered)
			if log.built && started > 0 {
				// The start is known by its end. What an entry function runs later is a handler written inside it.
				e.Hit, e.Entry = append(e.Hit, e.Entry...), nil
			}
			r.add(log, e, log.read <= started, workspace)
		}
	}
}

func (r *Reader) add(log *processLog, e event, atStart bool, workspace *sourcemap.Workspace) {
	for _, file := range e.Opened {
		opened := protocol.FileCoverage{Path: r.rel(file), Opened: true, Partial: true}
		// Node's dev servers read every page as they start, and again for each request.
		if r.recent = append(r.recent, opened); !log.node || path.Ext(file) != ".html" {
			r.always = append(r.always, opened)
		}
	}
	var ran []protocol.FileCoverage
	switch {
	case e.Script != "":
		if e.URL != "" {
			// A script whose map cannot be read has no lines.
			log.scripts[e.Script], _ = workspace.Lines(sourcemap.Script{URL: e.URL, Text: e.Text, MapURL: e.Map})
		}
		if lines := log.scripts[e.Script]; lines.Current() {
			ran = lines.Live(e.Functions)
		}
	case e.Line > 0 && e.Called:
		ran = []protocol.FileCoverage{{Path: r.rel(e.File), Hit: []int{e.Line}, Partial: true}}
	case e.Line > 0:
		ran = []protocol.FileCoverage{{Path: r.rel(e.File), Hit: []int{e.Line}, Uncalled: []int{e.Line}, Partial: true}}
	case len(e.Hit) > 0 && atStart:
		ran = []protocol.FileCoverage{{Path: r.rel(e.File), AtStart: e.Hit, Partial: true}}
	case len(e.Hit)+len(e.Entry) > 0:
		ran = []protocol.FileCoverage{{Path: r.rel(e.File), Hit: e.Hit, AtStart: e.Entry, Partial: true}}
	case e.File != "":
		r.sums[r.rel(e.File)] = e.Sum
		ran = []protocol.FileCoverage{{Path: r.rel(e.File), Missed: e.Lines}}
		if log.built {
			r.built = append(r.built, ran...)
		}
	}
	for _, file := range ran {
		kept := file
		switch {
		case !atStart:
			kept.Hit, kept.Uncalled, kept.Missed = nil, nil, slices.Concat(file.Hit, file.Missed)
			kept.AtStart = nil
			r.recent = append(r.recent, file)
		case log.node:
			// A line that only hands a server its handler has not run it.
			kept.Hit = slices.DeleteFunc(slices.Clone(file.Hit), func(line int) bool {
				return slices.Contains(file.Uncalled, line)
			})
			kept.Uncalled, kept.Missed = nil, slices.Concat(file.Missed, file.Uncalled)
		}
		r.always = append(r.always, kept)
	}
}

func (r *Reader) rel(file string) string {
	rel, _ := filepath.Rel(r.root, file) // The observers log only files below the root.
	return filepath.ToSlash(rel)
}
