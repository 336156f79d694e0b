package dart

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/protocol"
)

// jsonReport follows the documented protocol of package:test's JSON reporter.
const jsonReport = `{"type":"suite","suite":{"id":0,"platform":"vm","path":"test/a_test.dart"}}
{"type":"suite","suite":{"id":1,"platform":"vm","path":"test/b_test.dart"}}
{"type":"testStart","test":{"id":2,"suiteID":1,"name":"loading test/b_test.dart"}}
{"type":"testDone","testID":2,"result":"success","hidden":true}
{"type":"testStart","test":{"id":3,"suiteID":0,"name":"adds"}}
{"type":"testStart","test":{"id":4,"suiteID":1,"name":"later"}}
{"type":"testDone","testID":4,"result":"success","skipped":true}
{"type":"testDone","testID":3,"result":"success"}
{"type":"testStart","test":{"id":5,"suiteID":0,"name":"pays"}}
{"type":"error","testID":5,"error":"no card"}
{"type":"testDone","testID":5,"result":"error"}
{"type":"done","success":false}
`

func TestReportGivesEachTestAndTheFilesInWhichOneRan(t *testing.T) {
	want := report{finished: true, onVM: []string{"test/a_test.dart"}, results: []protocol.TestResult{
		{Path: "test/b_test.dart", Name: "later", Status: protocol.TestSkipped},
		{Path: "test/a_test.dart", Name: "adds", Status: protocol.TestPassed},
		{Path: "test/a_test.dart", Name: "pays", Status: protocol.TestFailed},
	}}
	if diff := cmp.Diff(want, readReport(jsonReport), cmp.AllowUnexported(report{})); diff != "" {
		t.Error(diff)
	}
	if got := readReport(strings.ReplaceAll(jsonReport, `"vm"`, `"chrome"`)); !got.elsewhere || got.onVM != nil {
		t.Errorf("in a browser: %+v", got)
	}
}

func TestAReportThatIsCutAnywhereIsNotFinished(t *testing.T) {
	for n := range len(jsonReport) - 1 {
		if readReport(jsonReport[:n]).finished {
			t.Fatalf("finished after %d bytes", n)
		}
	}
}

const analysis = `{"event":"server.status","params":{"analysis":{"isAnalyzing":false}}}
{"event":"server.status","params":{"analysis":{"isAnalyzing":true}}}
{"event":"analysis.errors","params":{"file":"/shop/a.dart","errors":[]}}
{"event":"server.status","params":{"analysis":{"isAnalyzing":false}}}`

func TestAnalysisListsFilesOnlyOnceItHasEnded(t *testing.T) {
	files, err := readAnalysis(strings.NewReader(analysis))
	if err != nil || !slices.Equal(files, []string{"/shop/a.dart"}) {
		t.Errorf("got %q, %v", files, err)
	}
	for n := range len(analysis) {
		if files, err := readAnalysis(strings.NewReader(analysis[:n])); err == nil {
			t.Fatalf("got %q after %d bytes", files, n)
		}
	}
}

func FuzzReports(f *testing.F) {
	f.Add(jsonReport)
	f.Add(analysis)
	f.Fuzz(func(t *testing.T, text string) {
		ran := readReport(text)
		for _, file := range ran.onVM {
			if !slices.ContainsFunc(ran.results, func(r protocol.TestResult) bool {
				return r.Path == file && r.Status != protocol.TestSkipped
			}) {
				t.Errorf("no test of %q ran", file)
			}
		}
		if files, err := readAnalysis(strings.NewReader(text)); err != nil && files != nil {
			t.Errorf("got %q with %v", files, err)
		}
	})
}
