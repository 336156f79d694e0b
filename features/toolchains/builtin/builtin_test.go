package builtin_test

import (
	"slices"
	"strings"
	"testing"

	"proofmark/features/language"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// A toolchain whose source was taken for data would prove a file that was only opened.
func TestEveryToolchainDescribesTheLanguageOfItsSources(t *testing.T) {
	languages := builtin.All().Languages()
	for _, ecosystem := range builtin.All().Ecosystems() {
		_, endings, _ := strings.Cut(ecosystem.Sources, "*.")
		separates := func(r rune) bool { return strings.ContainsRune("{,}", r) }
		for _, ending := range strings.FieldsFunc(endings, separates) {
			name := languages.Of("a." + ending)
			named := len(ecosystem.Languages) == 0 || slices.Contains(ecosystem.Languages, name)
			if name == "" || name == "other" || !named {
				t.Errorf("%s: .%s files are in %q: add them to its Language", ecosystem.Name, ending, name)
			}
		}
	}
}

// Each of these fields has a zero value that compiles, and that would let too much be proven or would panic.
func TestEveryToolchainWithSourceSetsTheFieldsThatProofNeeds(t *testing.T) {
	languages := builtin.All().Languages()
	for _, toolchain := range builtin.All() {
		name, endings := toolchain.Language.Files.Name, strings.Fields(toolchain.Language.Files.Sources)
		if len(endings) == 0 {
			continue
		}
		file := "a" + endings[0]
		if languages.SyntaxOf(file).Functions == language.Unlined {
			t.Errorf("%s: set Functions in the Syntax of %s, or `lineProof: require` passes over it", name, file)
		}
		if tests := languages.TestsOf(file); tests != nil && (tests.In == nil || tests.Skip == nil) {
			t.Errorf("%s: set In and Skip in its Tests", name)
		}
		observed := slices.ContainsFunc(toolchain.Runners, func(r toolchains.Runner) bool { return r.Observed })
		if toolchain.Observe != nil && !observed {
			t.Errorf("%s: mark a runner as Observed, or the agent's own run proves files that it never loaded", name)
		}
		for _, ecosystem := range toolchain.Ecosystems {
			if ecosystem.Sources == "" {
				t.Errorf("%s: set Sources, or its checks cover the sub-projects nested in their folder", ecosystem.Name)
			}
		}
	}
}

func TestWhatAFilesNameSays(t *testing.T) {
	languages := builtin.All().Languages()
	for _, c := range []struct {
		file, language string
		source, test   bool
	}{
		{"cart/total.go", "go", true, false},
		{"cart/total_test.go", "go", true, true},
		{"cart/test_total.go", "go", true, false},
		{"cart/testdata/in.go", "go", false, true},
		{"web/package.json", "javascript", false, false},
		{"web/Cart.Spec.TS", "javascript", true, false},
		{"web/cart.spec.ts", "javascript", true, true},
		{"conftest.py", "python", true, true},
		{"requirements-dev.txt", "python", false, false},
		{"shop.gemspec", "ruby", false, false},
		{"views/cart.html.erb", "ruby", false, false},
		{"views/cart.blade.php", "php", false, false},
		{"src/CartTest.php", "php", true, true},
		{"build.gradle.kts", "jvm", false, false},
		{"app/src/androidTest/Screen.kt", "jvm", true, true},
		{"Shop.Tests/Cart.cs", "dotnet", true, true},
		{"Makefile", "make", false, false},
		{"Sources/Cart.swift", "other", true, false},
		{"schema.sql", "other", false, false},
		{"test.json", "", false, false},
	} {
		language, source, test := languages.Of(c.file), languages.IsSource(c.file), languages.IsTest(c.file)
		if language != c.language || source != c.source || test != c.test {
			t.Errorf("%s: language %q, source %v, test %v; want %+v", c.file, language, source, test, c)
		}
	}
}

func TestCodeThatARunWritesIntoItsReportIsAByProduct(t *testing.T) {
	for file, want := range map[string]bool{
		"htmlcov/report.js": true, "coverage/lcov-report/sorter.js": true, "out/CMakeFiles/probe.c": true,
		"src/generated.js": false,
	} {
		change := protocol.Change{Path: file}
		change.New.Blob = "1"
		written, _ := builtin.All().Languages().SplitWrites([]protocol.Change{change}, map[string]bool{file: true}, nil)
		if got := written[file] != ""; got != want {
			t.Errorf("%s is a by-product: %v, want %v", file, got, want)
		}
	}
}
