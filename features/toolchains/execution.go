package toolchains

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/coverage"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Execution is a run that is about to be observed.
type Execution struct {
	coverage.Subject
	// Changed lists the files that a receipt may ask about, and Measure those of them whose lines are wanted.
	Changed, Measure []string
	// Thorough asks for line coverage even from the runners that it slows down a lot.
	Thorough bool
	// Scratch is an empty folder outside the project, which is removed after the
	// run. Its path is the same for every run of the check, so that caches stay warm.
	Scratch string
	// Parts are the commands that together do all that the check does, in order.
	// An observer may change them, and split one in two.
	Parts []protocol.Check
	// Launchers are those of every toolchain. Inform fills them in.
	Launchers shell.Launchers
}

// Inform gives an execution what its observers need to know of all the toolchains.
func (s Set) Inform(x *Execution) {
	x.Languages, x.Launchers, x.Folders, x.ReportedNames = s.Languages(), s.Launchers(), s.Folders(), nil
	for _, toolchain := range s {
		if toolchain.ReportedName != nil {
			x.ReportedNames = append(x.ReportedNames, toolchain.ReportedName)
		}
	}
}

// Commands lists the check's commands, without their launchers.
func (x *Execution) Commands() [][]string { return Commands(x.Launchers, x.Check) }

// Reader returns what a run left behind, whether it passed or not.
type Reader func(ctx context.Context, ended Ended) Record

// Ended is a run that has ended.
type Ended struct {
	protocol.Outcome
	// Results lists the tests that its output names.
	Results []output.Result
}

// Record is what one observer saw. It is empty if none of its programs was at
// work on the workspace. Paths may be absolute, or start at the workspace; those
// that are not in the snapshot are dropped. Settings are filled in from Runners.
//
// A pass for which every record is empty proves its check's whole folder, unless the check names a runner that
// should have left one: see [Set.RequireRecords]. To prove only what ran:
//   - Set Runners whenever one of the programs was at work. Without it the run counts as not observed.
//   - Set Languages with it. Without that a conclusive check proves source that it did not load.
//   - Set Missing if a runner's log is damaged or ends early.
//   - List a test file under Tested if one of its tests ran, and under Idle if none did.
type Record struct {
	protocol.Reach
	Copies []protocol.Copy
	// Results says how each test ended.
	Results []protocol.TestResult
	// Lines covers those of Measure that the observer tried to measure.
	Lines []protocol.FileCoverage
	// Connected names a server that the run used and had not started, or may have where connections cannot be watched.
	Connected string
	// Passive marks an observer that only reads what the run left behind, and so cannot have made it fail.
	Passive bool
	// Unobservable says that the observer knows that it cannot see this run, as on a runtime that is too old. An
	// empty record is then no fault.
	Unobservable bool
}

// WithoutRaised returns the files that one process loaded, less those whose every load ended in an
// error, which its caller may have caught. It adds those to Raised.
func (r *Record) WithoutRaised(loaded, raised, finished []string) []string {
	raised = slices.DeleteFunc(slices.Clone(raised), func(file string) bool { return slices.Contains(finished, file) })
	r.Raised = append(r.Raised, raised...)
	return slices.DeleteFunc(slices.Clone(loaded), func(file string) bool { return slices.Contains(raised, file) })
}

// Rel turns an absolute path, with any links in it, into the workspace's name for it.
func (x *Execution) Rel(file string) (rel string, inside bool) {
	if !filepath.IsAbs(file) {
		return path.Clean(filepath.ToSlash(file)), filepath.IsLocal(file)
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	rel, err := filepath.Rel(x.Root, file)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Getenv returns a variable as the run will see it.
func (x *Execution) Getenv(name string) string { return Getenv(x.Parts[0], name) }

// Setenv sets a variable for every part of the run.
func (x *Execution) Setenv(name, value string) {
	for i, part := range x.Parts {
		x.Parts[i] = WithEnv(part, name, value)
	}
}

// WriteObserver writes a script to a new folder of Scratch. Beside it goes a file "wanted", which
// holds the absolute paths to measure, as JSON.
func (x *Execution) WriteObserver(folder, name, script string, measure []string) (dir string, err error) {
	dir = filepath.Join(x.Scratch, folder)
	wanted := make([]string, len(measure))
	for i, file := range measure {
		wanted[i] = x.Abs(file)
	}
	list, err := json.Marshal(wanted)
	return dir, errors.Join(err, os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, name), []byte(script), 0o600),
		os.WriteFile(filepath.Join(dir, "wanted"), list, 0o600))
}

// Shim puts a stand-in for a program first on the run's PATH. It runs some lines
// of sh, which may change the arguments and the environment, and then becomes the
// real program, which they see as "$real". That reaches a program behind a script
// that resets or filters the other variables. There is no shim on Windows, nor
// for a program that is not on the PATH: the check must fail as it would have.
func (x *Execution) Shim(program, lines string) error {
	bin, search := filepath.Join(x.Scratch, "bin"), x.Getenv("PATH")
	installed := slices.ContainsFunc(filepath.SplitList(search), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, program))
		return err == nil
	})
	if runtime.GOOS == "windows" || !installed {
		return nil
	}
	if !strings.HasPrefix(search, bin+":") {
		x.Setenv("PATH", bin+":"+search)
	}
	// The real program is the next one on the PATH after the shim. An earlier one has already
	// run, and may be a version manager's wrapper that called the shim. A later one may be
	// such a wrapper too, and call the shim again as the "system" version. PROOFMARK_SHIM
	// detects that case, and the search then continues past the wrapper.
	script := fmt.Sprintf(`#!/bin/sh
real= rest=":$PATH:"
case $PROOFMARK_SHIM in
"$$ exec "*/%[2]s | "$PPID child "*/%[2]s) again=${PROOFMARK_SHIM#* * }; rest=${rest#*:"${again%%/*}":} ;;
*) again= rest=${rest#*:%[1]s:} ;;
esac
while [ -n "$rest" ] && [ -z "$real" ]; do
	if [ "${rest%%%%:*}" != %[1]s ] && [ -f "${rest%%%%:*}"/%[2]s ] && [ -x "${rest%%%%:*}"/%[2]s ]; then
		real=${rest%%%%:*}/%[2]s
	fi
	rest=${rest#*:}
done
[ -n "$real" ] || { echo sh: %[2]s: command not found >&2; exit 127; }
if [ -z "$again" ]; then
export PROOFMARK_SHIM="$$ child $real"
%[3]s
:
fi
export PROOFMARK_SHIM="$$ exec $real"
exec "$real" "$@"
`, shell.Join(bin), shell.Join(program), lines)
	return errors.Join(os.MkdirAll(bin, 0o700), os.WriteFile(filepath.Join(bin, program), []byte(script), 0o700))
}

// FilesEndingIn lists the files of a folder whose names have the given ending.
func FilesEndingIn(dir, suffix string) []string {
	entries, _ := os.ReadDir(dir) // A folder that is gone holds no data, which is reported.
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}
