package sourcemap

import (
	"path"
	"path/filepath"
	"strings"
)

// pageNames lists the paths of the files that a server may send for a URL.
func pageNames(url string) (names []string) {
	served := servedPath(url)
	for _, name := range []string{served, served + ".html", path.Join(served, "index.html")} {
		if path.Ext(name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// pageOf finds the page that holds an inline script, and returns its path, its text and how many
// lines come before the script. If there are several, the one whose path is most like the URL wins,
// and a tie is no answer.
func (w *Workspace) pageOf(script Script) (file, text string, above int) {
	element, best := ">"+normal(script.Text)+"</", 0
	for _, name := range pageNames(script.URL) {
		for _, rel := range w.byName()[path.Base(name)] {
			data, err := readFile(filepath.Join(w.root, rel))
			page := normal(string(data))
			if err != nil || strings.Count(page, element) != 1 {
				continue
			}
			switch shared := sharedSuffix(name, rel); {
			case shared > best:
				best, file, text = shared, rel, page
				above = strings.Count(page[:strings.Index(page, element)], "\n")
			case shared == best:
				file = ""
			}
		}
	}
	return file, text, above
}
