package bug

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheLogKeepsItsNewestLinesAndStaysSmall(t *testing.T) {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	for i := range 1000 {
		Log(fmt.Sprint("step ", i), errors.New("two\nlines "+strings.Repeat("x", 5000)))
	}
	Log("no fault", nil)
	all := Recent(1000, time.Time{})
	if size := len(strings.Join(all, "\n")); size < maxLogBytes || size > 2*(maxLogBytes+2*maxLineBytes) {
		t.Errorf("the log holds %d bytes", size)
	}
	if last := Recent(1, time.Time{}); len(last) != 1 || !strings.Contains(last[0], " step 999: two lines x") {
		t.Errorf("the last line is %.80q", last)
	}
	if later := Recent(5, time.Now().Add(time.Hour)); len(later) != 0 {
		t.Errorf("%d lines are from the future", len(later))
	}
}

func TestReportPanicsUnderTestAndNamesItsCaller(t *testing.T) {
	t.Setenv("PROOFMARK_HOME", t.TempDir())
	defer func() {
		logged := strings.Join(Recent(1, time.Time{}), "")
		if recover() == nil || !strings.Contains(logged, "bug at bug/bug_test.go:") ||
			!strings.HasSuffix(logged, ": turn 3 has no start") {
			t.Errorf("no panic, or the log says %q", logged)
		}
	}()
	Report("turn %d has no start", 3)
}
