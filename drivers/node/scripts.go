package node

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"proofmark/drivers/probe"
	"proofmark/drivers/sourcemap"
)

// compileTime allows for a loader that reads a file and compiles it before V8 sees it.
const compileTime = time.Second

// parsed is V8's notice of a script. Hash is the SHA-256 of its text.
type parsed struct{ ScriptID, URL, Hash, SourceMapURL string }

type script struct {
	parsed
	at time.Time
	// file is set for a workspace file, and sources for a script with a map.
	file    string
	sources *sourcemap.Map
}

// scripts knows what the process has loaded, and reports the workspace's part
// of it to the store. Files and maps are read in settle, off the connection's reader.
type scripts struct {
	paths probe.Paths
	store *probe.Store

	mu      sync.Mutex
	since   time.Time
	byID    map[string]*script
	fresh   []*script
	files   map[string]bool
	trouble error
}

func newScripts(link probe.Link) *scripts {
	return &scripts{paths: link.Paths, store: link.Store, byID: map[string]*script{}, files: map[string]bool{}}
}

// loadedSince dates the scripts that V8 announces next. Zero means as they come.
func (s *scripts) loadedSince(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = at
}

func (s *scripts) add(p parsed) {
	if p.URL == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	added := &script{parsed: p, at: cmp.Or(s.since, time.Now().Add(-compileTime))}
	s.byID[p.ScriptID], s.fresh = added, append(s.fresh, added)
}

// require adds files from require's cache. V8 announces neither JSON nor a
// script that it has collected, such as one that only held constants.
func (s *scripts) require(files []string, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		s.fresh = append(s.fresh, &script{parsed: parsed{URL: file}, at: at})
	}
}

func (s *scripts) settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.fresh) == 0 {
		return
	}
	workspace := sourcemap.NewWorkspace(s.paths.Root)
	for _, added := range s.fresh {
		s.resolve(workspace, added)
		added.SourceMapURL = ""
	}
	s.fresh = nil
}

func (s *scripts) resolve(workspace *sourcemap.Workspace, added *script) {
	location := filePath(added.URL)
	file, isCopy := s.paths.Own(location)
	if file == "" && (probe.IsDependency(location) || added.SourceMapURL == "") ||
		added.ScriptID == "" && s.files[file] {
		return
	}
	if file != "" {
		location = s.paths.OnDisk(file)
		if isScratch(file) {
			return
		}
		loaded := probe.Loaded{File: file, Digest: added.Hash, At: added.at}
		if isCopy {
			loaded.At = time.Time{}
		}
		// Nothing is known of a copy that is no script.
		if !isCopy || added.Hash != "" {
			s.store.Load(loaded)
		}
		added.file, s.files[file] = file, true
	}
	var err error
	if added.sources, err = workspace.Load(sourcemap.Script{URL: location, MapURL: added.SourceMapURL}); err != nil {
		s.trouble = err
	}
	if added.sources != nil {
		for _, source := range added.sources.Sources {
			s.builtFrom(source.Path, source.Current)
		}
	} else if file != "" {
		s.builtFrom(s.likelySource(file))
	}
}

func (s *scripts) builtFrom(file string, current bool) {
	if file == "" {
		return
	}
	loaded := probe.Loaded{File: file}
	if current {
		loaded.Digest = probe.Digest(s.paths.OnDisk(file))
	}
	s.store.Load(loaded)
}

// likelySource finds the TypeScript file behind a script that has no map, by
// the usual layouts, so that a forgotten build is still known as old code.
func (s *scripts) likelySource(file string) (source string, current bool) {
	built, err := os.Stat(s.paths.OnDisk(file))
	stem, isScript := strings.CutSuffix(file, "js")
	if err != nil || !isScript {
		return "", false
	}
	candidates := []string{stem + "ts"}
	parts := strings.Split(stem+"ts", "/")
	for i, part := range parts {
		if slices.Contains([]string{"dist", "build", "out", "lib"}, part) {
			before, after := path.Join(parts[:i]...), path.Join(parts[i+1:]...)
			candidates = append(candidates, path.Join(before, "src", after), path.Join(before, after))
		}
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(s.paths.OnDisk(candidate)); err == nil {
			return candidate, !info.ModTime().After(built.ModTime())
		}
	}
	return "", false
}

// isScratch knows the names of what is not a file, as for node -e, and of the
// files that Vite and tsup write, load and delete to read their settings.
func isScratch(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "[eval") || strings.HasPrefix(name, "[stdin]") ||
		strings.Contains(name, ".timestamp-") || strings.Contains(name, ".bundled_")
}

// filePath turns a file: URL into a path, and leaves anything else.
func filePath(location string) string {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "file" {
		return location
	}
	if drive := filepath.FromSlash(strings.TrimPrefix(u.Path, "/")); filepath.IsAbs(drive) {
		return drive
	}
	return u.Path
}

// holding returns the scripts that are a workspace file or were built from it.
func (s *scripts) holding(file string) (holders []*script) {
	s.settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, candidate := range s.byID {
		if file != "" && (candidate.file == file || candidate.maps(file)) {
			holders = append(holders, candidate)
		}
	}
	return holders
}

func (s *script) maps(file string) bool {
	return s.sources != nil &&
		slices.ContainsFunc(s.sources.Sources, func(source sourcemap.Source) bool { return source.Path == file })
}

// starts returns the places in the script where a file's line begins.
func (s *script) starts(file string, line int) (starts []location) {
	if !s.maps(file) {
		return []location{{ScriptID: s.ScriptID, LineNumber: line - 1}}
	}
	for _, at := range s.sources.Generated(file, line) {
		starts = append(starts, location{s.ScriptID, at.Line - 1, at.Column})
	}
	return starts
}

// frame names a place as its author wrote it.
func (s *scripts) frame(at location) probe.Frame {
	s.settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.byID[at.ScriptID]
	if in == nil {
		return probe.Frame{File: "<eval>", Line: at.LineNumber + 1}
	}
	if in.sources != nil {
		if source, original, ok := in.sources.Original(sourcemap.Position{
			Line: at.LineNumber + 1, Column: at.ColumnNumber,
		}); ok {
			return probe.Frame{File: cmp.Or(source.Path, source.Name), Line: original.Line, Own: source.Path != ""}
		}
	}
	outside := strings.TrimPrefix(filePath(in.URL), s.paths.Root+string(filepath.Separator))
	return probe.Frame{File: cmp.Or(in.file, outside), Line: at.LineNumber + 1, Own: in.file != ""}
}

// mapTrouble is a clause on the last map that could not be read, if any.
func (s *scripts) mapTrouble() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trouble == nil {
		return ""
	}
	return " (" + s.trouble.Error() + ")"
}
