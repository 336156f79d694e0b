package output

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxRemarkSource bounds a test file that is read to tell its log lines from its failures.
const maxRemarkSource = 1 << 20

// maxRemarks leaves room for the lines that are kept of a test and of its parent.
const maxRemarks = 2 * RecentLines

// Remark is something that a test said, and where.
type Remark struct {
	at      Place
	message string
	// logs matches a line of source that only logs.
	logs *LinePattern
}

// Remark notes a line that may be the failure's message.
func (f *Failure) Remark(path, line, message string, logs *LinePattern) {
	if len(f.Remarks) == maxRemarks {
		f.Remarks = slices.Delete(f.Remarks, 1, 2) // the first is the fallback, and the last is nearest the failure
	}
	at := Place{Path: Clip(path, MaxText), line: Number(line)}
	f.Remarks = append(f.Remarks, Remark{at, Clip(message, MaxText), logs})
}

// takeRemark makes the first remark that is no log line the failure's message and place. Only the source can tell.
func (f *Failure) takeRemark(files *finder) {
	if len(f.Remarks) == 0 {
		return
	}
	i := 0
	if len(f.Remarks) > 1 {
		isNotLog := func(r Remark) bool { return r.logs.Match(files.sourceAt(r.at, f.Near)) == nil }
		i = max(0, slices.IndexFunc(f.Remarks, isNotLog))
	}
	f.Say(f.Remarks[i].message + f.countLater(files, f.Remarks[i+1:]))
	f.Places = slices.Insert(f.Places, 0, f.Remarks[i].at)
}

// countLater says how many more assertions failed in a test that went on after its first. Without
// that, a new failure in a test that was already failing would pass for the old one.
func (f *Failure) countLater(files *finder, later []Remark) string {
	count := 0
	for _, r := range later {
		// A deferred log line is placed where its function ends, on a line with no call.
		if source := files.sourceAt(r.at, f.Near); strings.Contains(source, "(") && r.logs.Match(source) == nil {
			count++
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count)
}

// sourceAt returns the line at a place, or "".
func (f *finder) sourceAt(at Place, near string) string {
	file := filepath.Join(f.root, f.find(at.Path, near))
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxRemarkSource {
		return ""
	}
	text, _ := os.ReadFile(file)
	if lines := strings.Split(string(text), "\n"); 0 < at.line && at.line <= len(lines) {
		return lines[at.line-1]
	}
	return ""
}
