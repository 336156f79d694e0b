package dotnet

import (
	"encoding/xml"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/protocol"
)

// reportedTest is one result in a TRX report, which names a test's method but not its file.
type reportedTest struct {
	protocol.TestResult
	method
}

// method is where a test is defined. Class starts with the namespace.
type method struct {
	Assembly string `xml:"codeBase,attr"`
	Class    string `xml:"className,attr"`
	Method   string `xml:"name,attr"`
}

// readReport reads a TRX report. One that is cut off names no test.
func readReport(text string) (tests []reportedTest) {
	var report struct {
		Results []struct {
			ID      string `xml:"testId,attr"`
			Name    string `xml:"testName,attr"`
			Outcome string `xml:"outcome,attr"`
		} `xml:"Results>UnitTestResult"`
		Definitions []struct {
			ID     string `xml:"id,attr"`
			Method method `xml:"TestMethod"`
		} `xml:"TestDefinitions>UnitTest"`
	}
	if xml.Unmarshal([]byte(text), &report) != nil {
		return nil
	}
	methods := map[string]method{}
	for _, definition := range report.Definitions {
		methods[definition.ID] = definition.Method
	}
	for _, result := range report.Results {
		status := protocol.TestSkipped
		switch result.Outcome {
		case "Passed":
			status = protocol.TestPassed
		case "Failed", "Error", "Timeout", "Aborted":
			status = protocol.TestFailed
		}
		tests = append(tests, reportedTest{protocol.TestResult{Name: result.Name, Status: status}, methods[result.ID]})
	}
	return tests
}

// addTests adds the results, each with its file among the inputs of its assembly, whose path is in lower case.
func addTests(r *toolchains.Record, tests []reportedTest, inputs map[string][]string) {
	indexes := map[string]nameIndex{}
	for _, test := range tests {
		assembly := strings.ToLower(test.Assembly)
		if indexes[assembly] == nil {
			indexes[assembly] = nameIndex{}
			for _, file := range inputs[assembly] {
				indexes[assembly].add(file, depfile.Text(file))
			}
		}
		test.Path = indexes[assembly].fileOf(test.method)
		if r.Results = append(r.Results, test.TestResult); test.Status != protocol.TestSkipped {
			r.Tested = append(r.Tested, test.Path)
		}
	}
	// A file that is named for a class of tests is a helper only if another file uses that class.
	for assembly, index := range indexes {
		for _, file := range inputs[assembly] {
			class := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
			if strings.HasSuffix(strings.TrimSuffix(class, "s"), "Test") && slices.Equal(index[class], []string{file}) {
				r.Idle = append(r.Idle, file)
			}
		}
	}
}

// nameIndex lists the files in which each word stands, and those that declare each type, under "type NAME".
type nameIndex map[string][]string

func (index nameIndex) add(file, text string) {
	note := func(key string) {
		if files := index[key]; len(files) == 0 || files[len(files)-1] != file {
			index[key] = append(files, file)
		}
	}
	declares := false
	for _, word := range identifiers(text) {
		if note(word); declares {
			note("type " + word)
		}
		declares = slices.Contains([]string{"class", "record", "module", "type"}, strings.ToLower(word))
	}
}

// fileOf returns the one file that can hold a test, or "" if there is none or several could.
func (index nameIndex) fileOf(m method) string {
	// A parameterised test or class has its arguments after its name.
	class, _, _ := strings.Cut(m.Class, "(")
	name, _, _ := strings.Cut(m.Method, "(")
	scopes, words := identifiers(class), identifiers(name)
	if len(scopes) == 0 || len(words) == 0 {
		return ""
	}
	declaring := index["type "+scopes[len(scopes)-1]]
	files := index.narrow(declaring, words)
	if len(files) > 1 {
		files = index.narrow(files, scopes)
	} else if len(files) == 0 && len(declaring) > 0 && len(words) == 1 {
		files = index[words[0]] // The class inherits the test.
	}
	if len(files) != 1 {
		return ""
	}
	return files[0]
}

// narrow keeps the files that hold all of the words.
func (index nameIndex) narrow(files, words []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(index[word], file) })
	})
}

func identifiers(text string) []string {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(text, separates)
}
