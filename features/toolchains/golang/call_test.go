package golang

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

func TestOnlyPicksTestsByNameAndPackage(t *testing.T) {
	failed := []protocol.TestResult{
		{Path: "api/cart/a_test.go", Name: "TestA/one"},
		{Path: "api/cart/b_test.go", Name: "TestB"},
	}
	for _, c := range []struct {
		line  string
		tests []protocol.TestResult
		want  string
	}{
		{"go test -tags e2e ./... -args -x", failed,
			"go test -tags e2e -json -run=^(TestA|TestB)$ -vet=off ./cart -args -x"},
		{"go test ./...", []protocol.TestResult{{Path: "api/cart/cart.go", Name: "TestA"}},
			"go test -json -run=^(TestA)$ ./..."},
		{"go test", []protocol.TestResult{{Path: "api/a_test.go"}}, "go test -json ./."},
		{"go test ./... | tee log", failed, ""},
		{"CGO_ENABLED=1 go test ./...", failed, ""},
	} {
		got, _ := only(nil, protocol.Check{Command: c.line, Cwd: "api"}, c.tests)
		if strings.Join(got.Argv, " ") != c.want {
			t.Errorf("%s: got %q", c.line, got.Argv)
		}
	}
}

func TestAGoCommandsPackagesAndBuildFlags(t *testing.T) {
	for line, want := range map[string]string{
		"test -run X -tags a,b ./a ./b -v extra": "test [./a ./b] [-tags=a,b]",
		"-C api build -race -o out":              "build [] [-race]",
		"run ./tool -tags x file":                "run [./tool] []",
		"run a.go b.go arg":                      "run [a.go b.go] []",
	} {
		args := strings.Fields(line)
		a := parseArguments(args)
		if got := fmt.Sprint(a.verb, " ", args[a.from:a.to], " ", a.build); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestAPrintWithNoNewlineHidesNoResult(t *testing.T) {
	p := toolchains.Set{Toolchain()}.Parser(t.TempDir(), ".")
	fmt.Fprint(p, "=== RUN   TestA\nadding--- PASS: TestA (0.00s)\n"+
		"=== RUN   TestB\nadding--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n")
	if got := fmt.Sprint(p.Report().Results); got != "[{shop TestA passed} {shop TestB failed}]" {
		t.Error(got)
	}
}

func FuzzCommandLinesAndTestLogs(f *testing.F) {
	f.Add("test -tags x ./... -args y")
	f.Add("open a\nchdir /b\nopen c")
	f.Fuzz(func(t *testing.T, text string) {
		words := append([]string{"go"}, strings.Fields(text)...)
		if got := withPackages(words, nil); !slices.Equal(got, words) {
			t.Errorf("%q became %q", words, got)
		}
		readTestLog("/", text)
	})
}

func TestTestsThatLinkADatabaseClientAreTakenToUseIt(t *testing.T) {
	cases := map[string]bool{
		"github.com/lib/pq": true, "github.com/jackc/pgx/v5": true, "example.com/lib/pqueue": false,
	}
	for id, want := range cases {
		r := newRecord(&toolchains.Execution{}, toolchains.Ended{})
		r.add(call{args: []string{"test"}}, []listedPackage{{ImportPath: id}}, nil)
		if (r.Connected != "") != want {
			t.Errorf("%s: %q", id, r.Connected)
		}
	}
}
