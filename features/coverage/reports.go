package coverage

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"proofmark/features/coverage/report"
	"proofmark/protocol"
)

// AwaitReport notes how a report stands before the run, and returns what reads
// it afterwards. name starts from the check's folder.
func (m Subject) AwaitReport(name string, paths []string) func() []protocol.FileCoverage {
	file := name
	if !filepath.IsAbs(file) {
		file = m.Abs(path.Join(m.Check.Cwd, name))
	}
	before, _ := os.Stat(file)
	return func() []protocol.FileCoverage {
		after, err := os.Stat(file)
		switch {
		case err != nil:
			return NotMeasured(paths, fmt.Sprintf("%s did not write %s", m.Check.ID, name))
		case !after.Mode().IsRegular():
			return NotMeasured(paths, name+" is not a file")
		case before != nil && after.ModTime().Equal(before.ModTime()):
			return NotMeasured(paths,
				fmt.Sprintf("%s is left from an earlier run: %s did not write it", name, m.Check.ID))
		}
		return m.ReadReport(file, name, paths, name+" does not list it")
	}
}

// ReadReport reads the lines of paths. unlisted is the cause for those that the
// report lacks; if it is empty, they have no lines to run.
func (m Subject) ReadReport(file, name string, paths []string, unlisted string) []protocol.FileCoverage {
	in, err := os.Open(file)
	if err != nil {
		return NotMeasured(paths, fmt.Sprintf("cannot read %s: %v", name, err))
	}
	defer in.Close()
	index := m.newIndex(filepath.Dir(file), paths)
	if err := report.Read(in, index.find); err != nil {
		return NotMeasured(paths, name+" "+err.Error())
	}
	files := NotMeasured(paths, unlisted)
	for i, wanted := range paths {
		if coverage, listed := index.files[wanted].Coverage(); listed {
			files[i] = coverage
		}
	}
	return files
}

// index finds the changed file that a report's name stands for.
type index struct {
	Subject
	reportDir string
	files     map[string]*report.File
	// imports holds the files by their ReportedNames, and names the last elements of their paths.
	imports map[string]*report.File
	names   map[string]bool
	// namesakes lists the snapshot's files that have one of those names.
	namesakes func() []string
}

func (m Subject) newIndex(reportDir string, paths []string) *index {
	x := &index{
		Subject: m, reportDir: reportDir, files: map[string]*report.File{}, imports: map[string]*report.File{},
		names: map[string]bool{},
	}
	for _, file := range paths {
		x.files[file], x.names[path.Base(file)] = report.NewFile(file, m.Outline(file)), true
		for _, reported := range m.ReportedNames {
			if name := reported(m.Files, file); name != "" {
				x.imports[name] = x.files[file]
			}
		}
	}
	x.namesakes = sync.OnceValue(func() (found []string) {
		_ = fs.WalkDir(m.Files, ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && x.names[entry.Name()] {
				found = append(found, file)
			}
			return nil
		})
		return found
	})
	return x
}

func (x *index) find(name report.Name) *report.File {
	slashed := path.Clean(strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(name.Path), "file://"), `\`, "/"))
	if !x.names[path.Base(slashed)] {
		return nil
	}
	if file := x.imports[slashed]; file != nil || name.Import && !filepath.IsAbs(slashed) {
		return file
	}
	cwd := x.Abs(x.Check.Cwd)
	for _, base := range slices.Concat(name.Bases, []string{cwd, x.Root, x.reportDir}) {
		if resolved, err := filepath.EvalSymlinks(from(from(cwd, base), slashed)); err == nil {
			rel, _ := filepath.Rel(x.Root, resolved)
			return x.files[filepath.ToSlash(rel)]
		}
	}
	return x.files[x.bySuffix(slashed)]
}

func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// bySuffix places a name that starts elsewhere: at a source folder, as JaCoCo's
// do, or in a container. Two files that fit equally well are no answer.
func (x *index) bySuffix(name string) string {
	if x.Folders.InLibrary(name) || slices.Contains(strings.Split(name, "/"), "vendor") {
		return ""
	}
	best, found := 0, ""
	for _, file := range x.namesakes() {
		own, inside := strings.CutPrefix(file, x.Check.Cwd+"/")
		fit := 0
		switch {
		case !inside && x.Check.Cwd != ".":
		case strings.HasSuffix("/"+own, "/"+name):
			fit = len(name)
		case strings.HasSuffix(name, "/"+own):
			fit = len(own)
		}
		if fit > best {
			best, found = fit, file
		} else if fit == best {
			found = ""
		}
	}
	return found
}
