package sourcemap

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	byteOrderMark = "\uFEFF"
	// maxEntries bounds the search for a file that is known only by its name and text.
	maxEntries = 200_000
)

// Script is a script as V8 loaded it.
type Script struct {
	// URL is a file:, http: or https: URL, or an absolute path.
	URL string
	// Text is the code that ran. A script with a map needs only the right
	// line lengths here.
	Text string
	// Inline marks a script that stands in the page at URL.
	Inline bool
	// MapURL is V8's sourceMapURL. If it is empty, the comment in Text is used.
	MapURL string
	// MapData is the map itself, when the caller already has it.
	MapData []byte
	// Fetch gets a map from an http: or https: URL. It may be nil.
	Fetch func(url string) ([]byte, error)
}

// Workspace finds the files that scripts and maps name. It lists the
// workspace at most once, and only if a name does not lead straight to a file,
// so make a new one for each batch of scripts. It is safe for concurrent use.
type Workspace struct {
	root   string
	byName func() map[string][]string
}

// NewWorkspace does no work beyond resolving root's symbolic links.
func NewWorkspace(root string) *Workspace {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	w := &Workspace{root: root}
	w.byName = sync.OnceValue(w.list)
	return w
}

// Load returns a script's map, or nil if it has none.
func (w *Workspace) Load(script Script) (*Map, error) {
	ref, base, data := script.MapURL, script.URL, script.MapData
	if ref == "" {
		ref = mapComment(script.Text)
	}
	if ref == "" && data == nil {
		return nil, nil
	}
	if ref != "" && !strings.HasPrefix(ref, "data:") {
		// The comment holds a URL, even for a file beside the script.
		if plain, err := url.PathUnescape(ref); err == nil && localPath(base) != "" && !strings.Contains(ref, "://") {
			ref = plain
		}
		ref = resolve(base, ref)
		base = ref
	}
	var err error
	if data == nil {
		data, err = readMap(ref, script.Fetch)
	}
	var m *Map
	if err == nil {
		m, err = parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the source map of %s: %w", script.URL, err)
	}
	for i := range m.Sources {
		w.locate(&m.Sources[i], resolve(base, m.Sources[i].Name), localPath(script.URL))
	}
	return m, nil
}

// File returns the workspace file that a script is a copy of, or "".
func (w *Workspace) File(script Script) string {
	source := Source{text: &script.Text}
	if w.locate(&source, script.URL, ""); !source.Current {
		return ""
	}
	return source.Path
}

func mapComment(text string) string {
	const marker = "//# sourceMappingURL="
	at := strings.LastIndex(text, marker)
	if at < 0 {
		return ""
	}
	// A marker that code follows is part of a string, as in a bundler's own source.
	ref, rest, _ := strings.Cut(text[at+len(marker):], "\n")
	ref, rest = strings.TrimSpace(ref), strings.TrimSpace(rest)
	if strings.ContainsAny(ref, "\"'`") || rest != "" && !strings.HasPrefix(rest, "//") {
		return ""
	}
	return ref
}

func readMap(ref string, fetch func(string) ([]byte, error)) ([]byte, error) {
	if strings.HasPrefix(ref, "data:") {
		header, body, _ := strings.Cut(ref, ",")
		if strings.HasSuffix(header, ";base64") {
			return base64.RawStdEncoding.DecodeString(strings.TrimRight(body, "="))
		}
		text, err := url.PathUnescape(body)
		return []byte(text), err
	}
	if file := localPath(ref); file != "" {
		return readFile(file)
	}
	if fetch == nil {
		return nil, fmt.Errorf("%s is not a file", ref)
	}
	return fetch(ref)
}

// readFile reads a regular file, up to one byte more than MaxBytes.
func readFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New(name + " is not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// resolve returns the URL or absolute path that ref names, seen from base.
func resolve(base, ref string) string {
	if strings.Contains(ref, "://") {
		return ref
	}
	if file := localPath(base); file != "" {
		if filepath.IsAbs(ref) {
			return ref
		}
		return filepath.Join(filepath.Dir(file), filepath.FromSlash(ref))
	}
	from, err := url.Parse(base)
	if err != nil {
		return ref
	}
	to, err := url.Parse(ref)
	if err != nil {
		to = &url.URL{Path: ref}
	}
	return from.ResolveReference(to).String()
}

// localPath returns the file that an absolute path or a file: URL names, or "".
func localPath(location string) string {
	if filepath.IsAbs(location) {
		return location
	}
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	return absolute(u.Path)
}

// absolute turns a URL's path into a file's: on Windows, /C:/a is C:\a.
func absolute(slashed string) string {
	if drive := filepath.FromSlash(strings.TrimPrefix(slashed, "/")); filepath.IsAbs(drive) {
		return drive
	}
	return filepath.FromSlash(slashed)
}

// servedPath returns the path in a server's or bundler's URL, such as /src/a.ts
// for webpack://shop/./src/a.ts?1f2e.
func servedPath(location string) string {
	if _, rest, ok := strings.Cut(location, "://"); ok {
		_, location, _ = strings.Cut(rest, "/")
	}
	location, _, _ = strings.Cut(location, "?")
	if plain, err := url.PathUnescape(location); err == nil {
		location = plain
	}
	return path.Clean("/" + strings.TrimPrefix(location, "[project]/"))
}

// locate sets a source's Path and Current. built is the script's own file, if it has one.
func (w *Workspace) locate(source *Source, location, built string) {
	if file := localPath(location); file != "" {
		w.compare(source, file, built)
		return
	}
	served := servedPath(location)
	if isDependency(served) {
		return
	}
	if rest, ok := strings.CutPrefix(served, "/@fs/"); ok { // Vite, for files outside its root
		w.compare(source, absolute("/"+rest), built)
		return
	}
	w.compare(source, filepath.Join(w.root, filepath.FromSlash(served)), built)
	if source.Current || source.text == nil {
		return
	}
	// The app's root may be any folder of the workspace. Of the files with this
	// name and text, take the one whose path ends most like it; a tie is no answer.
	best, found := 0, Source{}
	for _, rel := range w.byName()[path.Base(served)] {
		candidate := Source{Name: source.Name, text: source.text}
		if w.compare(&candidate, filepath.Join(w.root, rel), ""); !candidate.Current {
			continue
		}
		switch shared := sharedSuffix(served, candidate.Path); {
		case shared > best:
			best, found = shared, candidate
		case shared == best && candidate.Path != found.Path:
			found = Source{}
		}
	}
	if found.Current {
		*source = found
	}
}

// compare points source at file, if that is one of the workspace's own files.
func (w *Workspace) compare(source *Source, file, built string) {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return
	}
	rel, err := filepath.Rel(w.root, file)
	if err != nil || !filepath.IsLocal(rel) || isDependency(filepath.ToSlash(rel)) {
		return
	}
	data, err := readFile(file)
	if err != nil || len(data) > MaxBytes {
		return
	}
	onDisk := string(data)
	source.Path = filepath.ToSlash(rel)
	if source.text != nil {
		source.Current = normal(*source.text) == normal(onDisk)
	} else if source.Current = built != "" && notNewer(file, built); source.Current {
		source.text = &onDisk
	}
}

func notNewer(file, than string) bool {
	a, errA := os.Stat(file)
	b, errB := os.Stat(than)
	return errA == nil && errB == nil && !a.ModTime().After(b.ModTime())
}

func normal(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
}

func isDependency(slashed string) bool {
	return slices.Contains(strings.Split(slashed, "/"), "node_modules")
}

func sharedSuffix(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	n := 0
	for n < len(as) && n < len(bs) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

// list returns the workspace's files by name, without hidden folders and dependencies.
func (w *Workspace) list() map[string][]string {
	byName, seen := map[string][]string{}, 0
	_ = fs.WalkDir(os.DirFS(w.root), ".", func(rel string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case seen > maxEntries:
			return fs.SkipAll
		case err != nil || rel == ".":
		case !entry.IsDir():
			byName[entry.Name()] = append(byName[entry.Name()], rel)
		case entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil
	})
	return byName
}
