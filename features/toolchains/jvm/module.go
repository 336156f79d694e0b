package jvm

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
)

// products gathers the classes and resources that a run's build tool made. Paths are relative to the workspace.
type products struct {
	*toolchains.Execution
	disk fs.FS
	// byName lists the snapshot's files by their bare names.
	byName map[string][]string
	// tasks holds Gradle's tasks that ran or were up to date, as "module/task". Gradle compares content to decide
	// what is up to date, so file times cannot tell whether their output is current.
	tasks map[string]bool
	// classes holds the compiled classes that are up to date, by module and name. Each one's source is a whole path.
	classes map[[2]string]class
	// named holds the last parts of the classes' string constants.
	named map[string]bool
}

// madeFrom reports whether a product is no older than its source.
func (p *products) madeFrom(product, source string) bool {
	made, err := os.Stat(p.Abs(product))
	written, other := os.Stat(p.Abs(source))
	return err == nil && other == nil && !made.ModTime().Before(written.ModTime())
}

func (p *products) walk(dir string, visit func(file string)) {
	// A folder that cannot be read holds nothing that was reached.
	_ = fs.WalkDir(p.disk, dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(file)
		}
		return nil
	})
}

// readClasses returns the sources of the up-to-date classes in a folder. set is their source set, such as "main".
func (p *products) readClasses(module, dir, set string, upToDate bool) (sources []string) {
	p.walk(dir, func(file string) {
		if path.Ext(file) != ".class" {
			return
		}
		c, ok := readClass(depfile.Text(p.Abs(file)))
		if c.source = p.sourceOf(module, set, c); !ok || c.source == "" || !upToDate && !p.madeFrom(file, c.source) {
			return
		}
		for _, text := range c.texts {
			p.named[strings.Clone(text[strings.LastIndexAny(text, "/:")+1:])] = true
		}
		name := strings.Clone(c.name) // So that the file's bytes can be freed.
		p.classes[[2]string{module, name}] = class{
			name: name, super: strings.Clone(c.super), source: c.source, mentions: c.mentions, suite: c.suite,
		}
		sources = append(sources, c.source)
	})
	return sources
}

// sourceOf finds a class's source file, trying the most reliable rule first. If several files fit, it returns "".
func (p *products) sourceOf(module, set string, c class) string {
	// A compiler may be told to leave the name out.
	top, _, _ := strings.Cut(path.Base(c.name), "$")
	name := cmp.Or(c.source, top+".java")
	tail, inSet := "/"+path.Join(path.Dir(c.name), name), path.Join(module, "src", set)+"/"
	for _, fits := range []func(file string) bool{
		func(file string) bool { return file == inSet+"java"+tail },
		func(file string) bool { return strings.HasPrefix(file, inSet) && strings.HasSuffix(file, tail) },
		func(file string) bool { return path.Ext(file) != ".java" && strings.HasPrefix(file, inSet) },
		func(file string) bool {
			return (module == "." || strings.HasPrefix(file, module+"/")) && strings.HasSuffix("/"+file, tail)
		},
	} {
		found := slices.DeleteFunc(slices.Clone(p.byName[name]), func(file string) bool { return !fits(file) })
		switch len(found) {
		case 0:
		case 1:
			return found[0]
		default:
			return ""
		}
	}
	return ""
}

// resources lists the resources of a source set whose current content is on the class path, and that some class
// names. The files that a JVM opens are not observed, and counting every copied file would credit unused ones.
func (p *products) resources(module, set, copies string) (files []string) {
	dir := path.Join(module, "src", set, "resources")
	p.walk(dir, func(file string) {
		name, copied := path.Base(file), copies+strings.TrimPrefix(file, dir)
		if !p.named[name] && !p.named[strings.TrimSuffix(name, path.Ext(name))] {
			return
		}
		text := depfile.Text(p.Abs(copied))
		if p.madeFrom(copied, file) || text != "" && text == depfile.Text(p.Abs(file)) {
			files = append(files, file)
		}
	})
	return files
}
