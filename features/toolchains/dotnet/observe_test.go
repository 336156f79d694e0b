package dotnet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

func capturedReport(t testing.TB) string {
	data, err := os.ReadFile("testdata/report.trx")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCapturedReport(t *testing.T) {
	var got []string
	for _, test := range readReport(capturedReport(t)) {
		got = append(got, strings.Join([]string{test.Name, test.Class, test.Method, string(test.Status)}, " "))
	}
	want := []string{
		"L.Fine L Fine passed", "Shop.CartTests.Adds Shop.CartTests Adds failed", "L.Later L Later skipped",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestATestIsGivenAFileOnlyIfNoOtherCanHoldIt(t *testing.T) {
	index := nameIndex{}
	for file, text := range map[string]string{
		"Cart.cs":      "namespace Shop; partial class Cart : Base { void Adds() {} }",
		"Cart.Pay.cs":  "namespace Shop; partial class Cart { void Pays() {} }",
		"Old/Cart.cs":  "namespace Old; class Cart { void Adds() {} }",
		"Base.cs":      "abstract class Base { void Inherited() {} void Twice() {} }",
		"OtherBase.cs": "abstract class OtherBase { void Twice() {} }",
		"Sums.fs":      "module Sums\nlet ``adds two prices`` () = ()",
	} {
		index.add(file, text)
	}
	for _, c := range []struct{ class, name, want string }{
		{"Shop.Cart", "Adds", "Cart.cs"},
		{"Old.Cart", "Adds", "Old/Cart.cs"},
		{"Shop.Outer+Cart(1)", `Pays("card")`, "Cart.Pay.cs"},
		{"Shop.Cart", "Inherited", "Base.cs"},
		{"Sums", "adds two prices", "Sums.fs"},
		{"Cart", "Adds", ""},
		{"Shop.Cart", "Twice", ""},
		{"Generated", "Pays", ""},
		{"", "", ""},
	} {
		if got := index.fileOf(method{Class: c.class, Method: c.name}); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.class, c.name, got, c.want)
		}
	}
}

func TestAPassWithoutAReport(t *testing.T) {
	const built = "project=a.csproj\r\ninput=A.cs\r\n"
	for _, c := range []struct {
		name, command, log string
		counts             *protocol.TestCounts
		observed           bool
		missing            string
	}{
		{"a build", "dotnet build", built, nil, true, ""},
		{"an earlier build", "dotnet test --no-build", "", &protocol.TestCounts{Passed: 1}, false, "--no-build"},
		{"no test project", "dotnet test", built, nil, true, "ran no tests"},
		{"another test platform", "dotnet test", built, &protocol.TestCounts{Passed: 1}, false, ""},
		{"another program", "make test", "", nil, false, ""},
	} {
		x, dir := &toolchains.Execution{}, t.TempDir()
		x.Check.Command = c.command
		if c.log != "" {
			if err := os.WriteFile(filepath.Join(dir, "a.log"), []byte(c.log), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		passed := protocol.Outcome{Status: protocol.RunPassed, Tests: c.counts}
		records := []toolchains.Record{record(x, dir, toolchains.Ended{Outcome: passed})}
		toolchains.Set{Toolchain()}.RequireRecords(x, passed, records)
		got := records[0]
		if slices.Contains(got.Loaded, "A.cs") != c.observed ||
			(got.Missing == "") != (c.missing == "") || !strings.Contains(got.Missing, c.missing) {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func FuzzReport(f *testing.F) {
	f.Add(capturedReport(f))
	f.Fuzz(func(t *testing.T, text string) {
		var r toolchains.Record
		addTests(&r, readReport(text), nil)
		if slices.ContainsFunc(r.Tested, func(file string) bool { return file != "" }) {
			t.Errorf("tests with no source were found in %q", r.Tested)
		}
	})
}
