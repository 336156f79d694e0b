package builtin_test

import (
	"slices"
	"strings"
	"testing"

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
			language := languages.Of("a." + ending)
			named := len(ecosystem.Languages) == 0 || slices.Contains(ecosystem.Languages, language)
			if language == "" || language == "other" || !named {
				t.Errorf("%s: .%s files are in %q: add them to its Language", ecosystem.Name, ending, language)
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
