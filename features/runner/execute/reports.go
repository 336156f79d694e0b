package execute

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// stamp is a report's size and time of modification. Comparing it before and after a run shows whether the
// run wrote the report, even if the clock is wrong.
type stamp struct{ size, modified int64 }

// listReports finds the JUnit reports in the places where tools put them, and
// those that the check's command names.
func listReports(set toolchains.Set, dir string, check protocol.Check) map[string]stamp {
	reports := map[string]stamp{}
	add := func(name string) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			reports[name] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	words := strings.FieldsFunc(check.Command+" "+check.Script, func(r rune) bool {
		return strings.ContainsRune(" \t\n=\"';", r)
	})
	for _, word := range append(words, check.Argv...) {
		if strings.HasSuffix(word, ".xml") {
			add(word[strings.IndexByte(word, '=')+1:])
		}
	}
	files := os.DirFS(dir)
	globs := []string{
		"junit*.xml", "test-results.xml", "test-results/*.xml", "test-reports/*.xml", "reports/junit*.xml",
	}
	for _, toolchain := range set {
		if toolchain.Reports != nil {
			globs = append(globs, toolchain.Reports(files)...)
		}
	}
	for _, glob := range globs {
		names, _ := fs.Glob(files, glob) // A malformed pattern matches nothing.
		for _, name := range names {
			add(name)
		}
	}
	return reports
}

// withReports finishes parsing, and adds the JUnit reports in dir that the run wrote or said were
// up to date.
func withReports(parser *output.Parser, dir string, before, after map[string]stamp) output.Report {
	upToDate := map[string]bool{}
	for _, folder := range parser.UpToDateReports() {
		upToDate[filepath.Join(dir, folder)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == after[name] && !upToDate[filepath.Dir(name)] {
			continue
		}
		if file, err := os.Open(name); err == nil {
			parser.AddJUnit(filepath.ToSlash(name), file)
			file.Close()
		}
	}
	report := parser.Report()
	if report.Tests == nil && len(before) > 0 && len(after) == 0 {
		// Once the last test is deleted, Gradle removes its reports and says nothing.
		report.Tests = &protocol.TestCounts{}
	}
	return report
}
