package dart

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/protocol"
)

// report is what package:test's JSON reporter says of a run. Paths are as it spells them.
type report struct {
	results []protocol.TestResult
	// onVM lists the files of which a test ran on the Dart VM.
	onVM []string
	// elsewhere says that a test ran on another platform, such as a browser.
	elsewhere bool
	finished  bool
}

type event struct {
	Type  string
	Suite struct {
		ID             int
		Path, Platform string
	}
	Test struct {
		ID, SuiteID int
		Name        string
	}
	TestID          int
	Result          string
	Hidden, Skipped bool
}

func readReport(text string) (r report) {
	suites, started := map[int]event{}, map[int]event{}
	for line := range strings.Lines(text) {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil {
			continue
		}
		switch e.Type {
		case "suite":
			suites[e.Suite.ID] = e
		case "testStart":
			started[e.Test.ID] = e
		case "done":
			r.finished = true
		case "testDone":
			start, known := started[e.TestID]
			// Loading a file, and a group's setup, are hidden tests.
			if known && !e.Hidden {
				r.add(start.Test.Name, suites[start.Test.SuiteID], e)
			}
		}
	}
	return r
}

func (r *report) add(name string, in, done event) {
	result := protocol.TestResult{Path: in.Suite.Path, Name: name, Status: protocol.TestPassed}
	if done.Result != "success" {
		result.Status = protocol.TestFailed
	} else if done.Skipped {
		result.Status = protocol.TestSkipped
	}
	if name == "loading "+result.Path {
		return
	}
	r.results = append(r.results, result)
	switch {
	case result.Status == protocol.TestSkipped:
	case in.Suite.Platform != "vm":
		r.elsewhere = true
	case !slices.Contains(r.onVM, result.Path):
		r.onVM = append(r.onVM, result.Path)
	}
}

// addTests adds the tests of a report, and the source that the files in which one ran are compiled from.
func addTests(ctx context.Context, r *toolchains.Record, s sdk, file string) {
	ran := readReport(depfile.Text(file))
	r.Passive, r.Declares = false, r.Declares || ran.elsewhere
	for _, result := range ran.results {
		result.Path = s.Abs(result.Path)
		if r.Results = append(r.Results, result); result.Status == protocol.TestSkipped {
			r.Idle = append(r.Idle, result.Path)
		} else {
			r.Tested = append(r.Tested, result.Path)
		}
	}
	if !ran.finished {
		r.Missing = "its tests ended early: look for an exit call in the code under test"
	} else if len(ran.onVM) > 0 {
		sources, err := s.sources(ctx, ran.onVM, file)
		if r.Loaded = append(r.Loaded, sources...); err != nil {
			r.Missing = fmt.Sprintf("`dart compile kernel` could not list its files (%v): give the check `paths`", err)
		}
	}
	// One test file may import another, whose tests need not run.
	r.Idle = append(r.Idle, testFiles(r.Loaded)...)
}

func testFiles(files []string) []string {
	isOther := func(file string) bool { return !strings.HasSuffix(file, "_test.dart") }
	return slices.DeleteFunc(slices.Clone(files), isOther)
}

// sources has the compiler list what a program that imports these files is made of. Its own files start with prefix.
func (s sdk) sources(ctx context.Context, files []string, prefix string) ([]string, error) {
	var program strings.Builder
	for i, file := range files {
		address := url.URL{Scheme: "file", Path: filepath.ToSlash(s.Abs(file))}
		fmt.Fprintf(&program, "import r\"%s\" as test%d;\n", address.String(), i)
	}
	program.WriteString("void main() {}\n")
	if err := os.WriteFile(prefix+".dart", []byte(program.String()), 0o600); err != nil {
		return nil, err
	}
	// The members of a pub workspace share the list of packages at its root.
	dir := s.Dir
	for !toolchains.Has(dir, packageConfig) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	cmd, err := s.command(ctx, "compile", "kernel", "--no-link-platform", "--no-embed-sources",
		"--packages="+filepath.Join(dir, packageConfig),
		"--depfile="+prefix+".d", "--output="+prefix+".dill", prefix+".dart")
	if err == nil {
		err = cmd.Run()
	}
	if err != nil {
		return nil, err
	}
	return depfile.Inputs(depfile.Text(prefix + ".d")), nil
}
