package php

import (
	"path/filepath"
	"slices"
	"testing"

	"proofmark/features/toolchains"
)

// A process may be killed as it writes, and what it wrote in part must not name another file.
func FuzzLogThatIsCutOff(f *testing.F) {
	f.Add("loaded\x00/a.php\x1eloaded\x00/a.php.in\x1e", 26)
	f.Fuzz(func(t *testing.T, log string, length int) {
		whole, part := readLog(log).loaded, readLog(log[:max(0, min(length, len(log)))]).loaded
		if !slices.Equal(part, whole[:len(part)]) {
			t.Errorf("%q does not start %q", part, whole)
		}
	})
}

func TestPestReportNamesTheFilesWhoseTestsRan(t *testing.T) {
	const report = `<testsuites><testsuite name="all"><testsuite name="Tests\CartTest">
		<testcase name="it adds" class="Tests\CartTest" file="tests/CartTest.php::it adds"/>
		<testcase name="it waits" class="Tests\LaterTest" file="tests/LaterTest.php::it waits"><skipped/></testcase>
		<testcase name="Pays" class="Tests\PayTest" file="Pay (Tests\Pay)::Pays"/>
	</testsuite></testsuite></testsuites>`
	dir := t.TempDir()
	file := func(name string) string { return filepath.Join(dir, "tests", name) }
	p := process{testsIn: dir, classes: map[string]string{`Tests\PayTest`: file("PayTest.php")}}
	var r toolchains.Record
	if !addReport(&r, p, report) || r.Results[0].Name != `Tests\CartTest > it adds` ||
		!slices.Equal(slices.Compact(r.Tested), []string{file("CartTest.php"), file("PayTest.php")}) ||
		!slices.Equal(r.Idle, []string{file("LaterTest.php")}) {
		t.Errorf("got %+v", r)
	}
	for length := range len(report) {
		if addReport(&r, p, report[:length]) {
			t.Fatalf("a report cut off after %d bytes was taken for whole", length)
		}
	}
}
