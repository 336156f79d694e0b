package output

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/protocol"
)

// maxWalk bounds the search for a file that a tool named only in part.
const maxWalk = 200_000

// Place is a location as a tool printed it.
type Place struct {
	Path         string
	line, column int
}

var (
	// An absolute path in a stack frame may hold spaces.
	wholePlace = Pattern(":", `(?:\(|\bat |^\t|')((?:file://)?(?:/|[A-Za-z]:[\\/])[^:]+\.\w+):(\d+)(?::(\d+))?`)
	barePlace  = Pattern(":", `((?:file://|\b[A-Za-z]:)?[^\s:('"]+\.[A-Za-z]\w*):(\d+)(?::(\d+))?`)
)

// NewPlace returns the place of a printed path and line number.
func NewPlace(path, line string) Place { return Place{Path: path, line: Number(line)} }

// PathAndLine is the Frame of a pattern whose groups are a path and a line number.
func PathAndLine(pattern *LinePattern) func(line string) (Place, bool) {
	return func(line string) (Place, bool) {
		if m := pattern.Match(line); m != nil {
			return NewPlace(m[1], m[2]), true
		}
		return Place{}, false
	}
}

// PlaceIn finds a location in a line of a message or a stack trace.
func (p *Parser) PlaceIn(line string) (Place, bool) {
	for i := range p.dialects {
		if read := p.dialects[i].Frame; read != nil {
			if at, ok := read(line); ok {
				return at, true
			}
		}
	}
	for _, form := range [...]*LinePattern{wholePlace, barePlace} {
		if m := form.Match(line); m != nil {
			return Place{m[1], Number(m[2]), Number(m[3])}, true
		}
	}
	return Place{}, false
}

// finder turns printed paths into the workspace's own.
type finder struct {
	root, cwd string
	folders   protocol.Folders
	// byName lists the files under cwd that have each wanted base name. It is
	// filled by one walk, when first needed.
	byName map[string][]string
	walked bool
}

func newFinder(folders protocol.Folders, root, cwd string, failures []*Failure) *finder {
	f := &finder{root: root, cwd: path.Clean(cwd), folders: folders, byName: map[string][]string{}}
	for _, failure := range failures {
		for _, at := range append(slices.Clone(failure.Places), failure.Declared) {
			f.byName[path.Base(slashed(at.Path))] = nil
		}
		for _, remark := range failure.Remarks {
			f.byName[path.Base(slashed(remark.at.Path))] = nil
		}
	}
	return f
}

func slashed(printed string) string {
	if rest, ok := strings.CutPrefix(printed, "file://"); ok {
		if printed, _ = url.PathUnescape(rest); len(printed) > 2 && printed[2] == ':' {
			printed = printed[1:] // file:///C:/...
		}
	}
	return path.Clean(strings.ReplaceAll(printed, `\`, "/"))
}

// find returns "" for a file that is not the workspace's own, and for a name
// that fits several files equally.
func (f *finder) find(printed, near string) string {
	if printed == "" {
		return ""
	}
	printed = slashed(printed)
	if path.IsAbs(printed) || filepath.IsAbs(printed) {
		return f.inside(printed)
	}
	if near == "" || strings.HasPrefix(printed, "../") {
		if rel := f.inside(filepath.Join(f.root, f.cwd, printed)); rel != "" {
			return rel
		}
	}
	if found := f.search(printed, near); found != "" {
		return found
	}
	if !strings.Contains(printed, "/") {
		return ""
	}
	// A tool may print paths from the root of its own workspace, wherever it runs.
	for dir := f.cwd; dir != path.Dir(dir); {
		dir = path.Dir(dir)
		if rel := f.inside(filepath.Join(f.root, dir, printed)); rel != "" {
			return rel
		}
	}
	return ""
}

func (f *finder) inside(abs string) string {
	root, _ := filepath.EvalSymlinks(f.root)
	abs, _ = filepath.EvalSymlinks(abs)
	rel, err := filepath.Rel(root, abs)
	if info, statErr := os.Stat(abs); err != nil || statErr != nil || info.IsDir() || !filepath.IsLocal(rel) {
		return ""
	}
	rel = filepath.ToSlash(rel)
	if f.folders.InLibrary(rel) {
		return ""
	}
	return rel
}

// search finds the file whose path ends most like near/printed. One of the two
// paths must end with all of the other: Go prints a bare name, or a whole
// import path; Java prints a package, which lies under some source folder.
func (f *finder) search(printed, near string) string {
	f.walk()
	best, bestScore := "", 0
	for _, candidate := range f.byName[path.Base(printed)] {
		whole := endsWith(path.Join(near, printed), candidate)
		if !whole && !endsWith(candidate, printed) {
			continue
		}
		score := 2 * commonEnding(candidate, path.Join(near, printed))
		if whole {
			score++
		}
		if score > bestScore {
			best, bestScore = path.Join(f.cwd, candidate), score
		} else if score == bestScore {
			best = ""
		}
	}
	return best
}

func endsWith(long, short string) bool { return strings.HasSuffix("/"+long, "/"+short) }

func commonEnding(a, b string) (segments int) {
	for a != "." && b != "." && a != "/" && path.Base(a) == path.Base(b) {
		a, b, segments = path.Dir(a), path.Dir(b), segments+1
	}
	return segments
}

func (f *finder) walk() {
	if f.walked {
		return
	}
	f.walked = true
	visited := 0
	// A folder that cannot be read only costs its failures their locations.
	_ = fs.WalkDir(os.DirFS(filepath.Join(f.root, f.cwd)), ".", func(name string, entry fs.DirEntry, err error) error {
		if visited++; visited > maxWalk {
			return fs.SkipAll
		}
		if err != nil || name == "." {
			return nil
		}
		base := entry.Name()
		if entry.IsDir() && (f.folders.NotSearched(base) || base[0] == '.' || base == "vendor") {
			return fs.SkipDir
		}
		if found, wanted := f.byName[base]; wanted && !entry.IsDir() {
			f.byName[base] = append(found, name)
		}
		return nil
	})
}
