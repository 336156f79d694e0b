package report_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"proofmark/features/coverage/outline"
	"proofmark/features/coverage/report"
	"proofmark/features/toolchains/builtin"
)

var languages = builtin.All().Languages()

// The LCOV and Cobertura samples are coverage.py's own; the JaCoCo one follows that tool's DTD.
var sampleNames = []string{"lcov.info", "cobertura.xml", "jacoco.xml"}

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../../testdata/lines/reports/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// read gives the hit and the missed lines of one file.
func read(r io.Reader, name string, text []byte) (string, error) {
	file := report.NewFile(name, outline.Of(languages, name, text))
	err := report.Read(r, func(n report.Name) *report.File {
		if path.Base(n.Path) == name {
			return file
		}
		return nil
	})
	coverage, _ := file.Coverage()
	return fmt.Sprint(coverage.Hit, coverage.Missed, coverage.NotMeasured), err
}

func TestEveryFormatIsReadHoweverItWasSaved(t *testing.T) {
	for _, name := range sampleNames {
		data := sample(t, name)
		wide, _ := unicode.UTF16(unicode.LittleEndian,
			unicode.UseBOM).NewEncoder().Bytes(bytes.Replace(data, []byte("UTF-8"), []byte("UTF-16"), 1))
		for form, data := range map[string][]byte{
			"as written": data, "UTF-16": wide, "with a mark": append([]byte("\uFEFF"), data...),
			"CRLF": bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")), "no last newline": bytes.TrimSpace(data),
		} {
			if got, err := read(bytes.NewReader(data), "cart.py", sample(t, "cart.py")); err != nil ||
				got != "[1 2 5 10] [7]" {
				t.Errorf("%s, %s: %s, %v", name, form, got, err)
			}
		}
	}
}

func TestAReportCutAnywhereIsAnError(t *testing.T) {
	for _, name := range sampleNames {
		data, text := bytes.TrimSpace(sample(t, name)), sample(t, "cart.py")
		for n := range data {
			if got, err := read(bytes.NewReader(data[:n]), "cart.py", text); err == nil {
				t.Fatalf("%s cut at byte %d gave %s", name, n, got)
			}
		}
	}
}

func TestAGoLineRanIfItsFirstStatementDidInAnyPackagesTests(t *testing.T) {
	const text = `package a
func A(x int) int {
	if x > 0 { return 1 }
	if x < 0 {
		// never
		return 2
	} else if x == 0 {
		x++
	}
	return x
}
func marker() {}
`
	const profile = `mode: set
m/a.go:2.19,3.11 1 0
m/a.go:3.11,3.23 1 0
m/a.go:4.2,4.11 1 1
m/a.go:4.11,7.3 1 0
m/a.go:7.8,7.19 1 1
m/a.go:7.19,9.3 1 1
m/a.go:10.2,10.10 1 1
m/a.go:12.16,12.17 0 0
m/b.go:6.1,6.9 1 1
mode: set
m/a.go:2.19,3.11 1 1
m/a.go:4.2,4.11 1 0
`
	if got, err := read(strings.NewReader(profile), "a.go", []byte(text)); err != nil || got != "[2 3 4 7 8 10] [6]" {
		t.Errorf("%s, %v", got, err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	long := strings.Repeat("x", report.MaxToken+1)
	for text, cause := range map[string]string{
		" \n":                                "is empty",
		`{"a.js": {}}`:                       "is not an LCOV",
		"<testsuites/>":                      "is not an LCOV",
		"<coverage><project/></coverage>":    "Clover",
		"mode: set\nm/a.go:2.19,3.":          "malformed at line 2",
		"SF:a.go\nDA:1,many\nend_of_record":  "malformed at line 2",
		"SF:a.go\nDA:1,1\nSF:b.go\n":         "malformed at line 3",
		"SF:" + long:                         "over 4 MiB",
		"<coverage>" + long:                  "over 4 MiB",
		strings.Repeat("<coverage>", 100000): "nests over",
	} {
		if _, err := read(strings.NewReader(text), "a.go", []byte("a\n")); err == nil ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q gave %v, want %q", text, err, cause)
		}
	}
}

func TestALineRanIfAnyRecordSaysSo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lcov, cobertura strings.Builder
		ran := map[int]bool{}
		for range rapid.IntRange(1, 12).Draw(t, "records") {
			name := rapid.SampledFrom([]string{"a.c", "b.c"}).Draw(t, "file")
			line, count := rapid.IntRange(1, 5).Draw(t, "line"), rapid.IntRange(0, 2).Draw(t, "count")
			fmt.Fprintf(&lcov, "SF:%s\nDA:%d,%d\nend_of_record\n", name, line, count)
			fmt.Fprintf(&cobertura, `<class filename="%s"><line number="%d" hits="%d"/></class>`, name, line, count)
			if name == "a.c" {
				ran[line] = ran[line] || count > 0
			}
		}
		lines := map[bool][]int{}
		for line := 1; line <= 5; line++ {
			if did, listed := ran[line]; listed {
				lines[did] = append(lines[did], line)
			}
		}
		for _, text := range []string{lcov.String(), "<coverage>" + cobertura.String() + "</coverage>"} {
			if got, err := read(strings.NewReader(text), "a.c", bytes.Repeat([]byte("x;\n"), 5)); err != nil ||
				got != fmt.Sprint(lines[true], lines[false]) {
				t.Fatalf("%s gave %s, %v", text, got, err)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, name := range sampleNames {
		f.Add(sample(f, name))
	}
	f.Add([]byte("mode: set\ncart.py:1.1,2.9 1 1\n"))
	text := sample(f, "cart.py")
	f.Fuzz(func(t *testing.T, data []byte) {
		file := report.NewFile("cart.py", outline.Of(languages, "cart.py", text))
		_ = report.Read(bytes.NewReader(data), func(report.Name) *report.File { return file })
		coverage, _ := file.Coverage()
		for _, line := range slices.Concat(coverage.Hit, coverage.Missed) {
			if !slices.Contains([]int{1, 2, 5, 7, 10}, line) {
				t.Fatalf("line %d holds no code", line)
			}
		}
	})
}
