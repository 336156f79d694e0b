package jvm

import (
	"cmp"
	"context"
	"encoding/xml"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// observe reads the classes and test reports below the folders in which Maven or Gradle ran.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	calls, err := x.WatchCalls("mvn", "mvnw", "gradle", "gradlew")
	started := time.Now()
	return func(_ context.Context, ended toolchains.Ended) (r toolchains.Record) {
		r.Passive = true
		builds := map[[2]string]bool{}
		for _, call := range calls() {
			dir := call.Abs(strings.TrimSuffix(call.Value("-f", "--file", "-p", "--project-dir"), "pom.xml"))
			if rel, inside := x.Rel(dir); inside {
				builds[[2]string{strings.TrimSuffix(call.Words[0], "w"), rel}] = true
			}
		}
		for build := range builds {
			tool, dir := build[0], build[1]
			newProducts(x, dir, ended).addReach(&r, tool, dir, started)
		}
		return r
	}, err
}

// expect leaves out the tasks that compile nothing, such as a formatter's.
func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	compiles := x.Check.Ecosystem == "maven" || x.Check.Ecosystem == "gradle" ||
		discover.HasAny(words, "test", "verify", "check") ||
		x.Check.Kind != protocol.KindTest && discover.HasAny(words, "compile", "package", "build", "assemble")
	if !compiles || !discover.HasAny(words[:1], "mvn", "mvnw", "gradle", "gradlew") {
		return toolchains.Expected{}
	}
	return toolchains.Expected{
		Runner: words[0], Fix: "give the check `paths` if its classes are not in target/ or build/classes/",
	}
}

func newProducts(x *toolchains.Execution, dir string, ended toolchains.Ended) *products {
	p := &products{
		Execution: x, disk: os.DirFS(x.Root),
		byName: map[string][]string{}, tasks: map[string]bool{},
		classes: map[[2]string]class{}, named: map[string]bool{},
	}
	// A folder that cannot be read holds nothing that was reached.
	_ = fs.WalkDir(x.Files, dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.byName[entry.Name()] = append(p.byName[entry.Name()], file)
		}
		return nil
	})
	for _, result := range ended.Results {
		if result.Suite == suiteOfTasks {
			p.tasks[strings.ToLower(path.Join(dir, result.Name))] = true
		}
	}
	return p
}

func (p *products) ran(module, task string) bool {
	return p.tasks[strings.ToLower(path.Join(module, task))]
}

// sourceSet is a folder of classes, and the folder to which the same set's resources are copied.
type sourceSet struct {
	module, name, classes, resources string
	// upToDate says that Gradle ran the set's compile task or found it up to date, so file times need no check.
	upToDate bool
}

func (p *products) sourceSets(tool, module string) (sets []sourceSet) {
	if tool == "mvn" {
		main, test := path.Join(module, "target/classes"), path.Join(module, "target/test-classes")
		return []sourceSet{{module, "main", main, main, false}, {module, "test", test, test, false}}
	}
	for _, language := range []string{"java", "kotlin", "groovy", "scala"} {
		dir := path.Join(module, "build/classes", language)
		for _, folder := range toolchains.FilesEndingIn(p.Abs(dir), "") {
			name := filepath.Base(folder)
			upToDate := p.ran(module, "compile"+strings.TrimPrefix(name, "main")+language)
			resources := path.Join(module, "build/resources", name)
			sets = append(sets, sourceSet{module, name, path.Join(dir, name), resources, upToDate})
		}
	}
	return sets
}

func (p *products) addReach(r *toolchains.Record, tool, dir string, started time.Time) {
	manifests := maven().Manifests
	settings := []string{".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml"}
	wrapped := ".mvn/wrapper/maven-wrapper.properties"
	if tool == "gradle" {
		manifests, settings = gradle().Manifests, []string{"gradle/libs.versions.toml"}
		wrapped = "gradle/wrapper/gradle-wrapper.properties"
	}
	if toolchains.Runs(p.Launchers, p.Check, tool+"w") {
		settings = append(settings, wrapped)
	}
	var sets []sourceSet
	built := map[string]bool{}
	for _, module := range modules(p.disk, dir, maxModuleDepth) {
		for _, set := range p.sourceSets(tool, module) {
			if sources := p.readClasses(module, set.classes, set.name, set.upToDate); len(sources) > 0 {
				r.Loaded, sets, built[module] = append(r.Loaded, sources...), append(sets, set), true
			}
		}
	}
	if len(sets) == 0 {
		return
	}
	r.Runners, r.Languages = append(r.Runners, tool), []string{"jvm"}
	for _, set := range sets {
		r.Opened = append(r.Opened, p.resources(set.module, set.name, set.resources)...)
	}
	for _, name := range slices.Concat(settings, manifests) {
		if file := path.Join(dir, name); discover.Exists(p.Files, file) {
			r.Opened = append(r.Opened, file)
		}
	}
	for _, module := range slices.Sorted(maps.Keys(built)) {
		folders := []string{p.Abs(module + "/target/surefire-reports"), p.Abs(module + "/target/failsafe-reports")}
		for _, folder := range append(folders, toolchains.FilesEndingIn(p.Abs(module+"/build/test-results"), "")...) {
			for _, report := range toolchains.FilesEndingIn(folder, ".xml") {
				info, err := os.Stat(report)
				if err == nil && (info.ModTime().After(started) || p.ran(module, filepath.Base(folder))) {
					p.addTests(r, module, report)
				}
			}
		}
	}
	p.addIdle(r)
}

// addIdle adds the changed classes that are named as tests and that no other file uses, since they are no helpers.
// A suite is not among them: it has no tests of its own to run.
func (p *products) addIdle(r *toolchains.Record) {
	all := slices.Collect(maps.Values(p.classes))
	for _, c := range all {
		uses := func(other class) bool {
			return other.source != c.source &&
				slices.ContainsFunc(other.mentions, func(text string) bool { return strings.Contains(text, c.name) })
		}
		if !c.suite && slices.Contains(p.Changed, c.source) && p.Languages.IsTest(path.Dir(c.source)+"/") &&
			strings.HasSuffix(strings.TrimSuffix(c.name, "s"), "Test") && !slices.ContainsFunc(all, uses) {
			r.Idle = append(r.Idle, c.source)
		}
	}
}

// addTests reads a JUnit report. One that is cut off names no test.
func (p *products) addTests(r *toolchains.Record, module, report string) {
	var suite struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Class   string    `xml:"classname,attr"`
			Skipped *struct{} `xml:"skipped"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
		} `xml:"testcase"`
	}
	if xml.Unmarshal([]byte(depfile.Text(report)), &suite) != nil {
		return
	}
	find := func(name string) class { return p.classes[[2]string{module, strings.ReplaceAll(name, ".", "/")}] }
	for _, test := range suite.Cases {
		// A test case may give its class's display name, but the report's file is named after the real class.
		reportClass := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(report), "TEST-"), ".xml")
		c := find(cmp.Or(find(test.Class).name, reportClass))
		testName := strings.TrimPrefix(test.Class+"."+test.Name, ".")
		result := protocol.TestResult{Path: c.source, Name: testName, Status: protocol.TestPassed}
		if test.Failure != nil || test.Error != nil {
			result.Status = protocol.TestFailed
		} else if test.Skipped != nil {
			result.Status = protocol.TestSkipped
		}
		r.Results = append(r.Results, result)
		// A class also runs the tests that it inherits.
		for depth := 0; depth < maxInherited && c.source != "" && result.Status != protocol.TestSkipped; depth++ {
			r.Tested, c = append(r.Tested, c.source), find(c.super)
		}
	}
}

// maxInherited bounds the chain of a test class's ancestors.
const maxInherited = 20

// only picks tests by class and method, or by the class that a file is named after.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "mvn", "mvnw", "gradle", "gradlew")
	if len(words) == 0 || len(tests) == 0 || !slices.Contains(words, "test") {
		return check, false
	}
	isMaven := strings.HasPrefix(shell.Program(words[0]), "mvn")
	var filters []string
	for _, test := range tests {
		// A test cannot be selected by its parameters or display name, so its method or class is selected.
		filter, _, _ := strings.Cut(strings.Replace(strings.Replace(test.Name, " > ", ".", 1), "[", "(", 1), "(")
		dot := strings.LastIndex(filter, ".")
		switch {
		case test.Name == "" && test.Path != "":
			filter = strings.TrimSuffix(path.Base(test.Path), path.Ext(test.Path))
		case dot <= 0:
			return check, false
		case dot == len(filter)-1 || strings.ContainsAny(filter[dot:], " ,+"):
			filter = filter[:dot]
		case isMaven:
			filter = filter[:dot] + "#" + filter[dot+1:]
		}
		filters = append(filters, filter)
	}
	if isMaven {
		// A module that has none of the tests must not fail. The property's name depends on Surefire's version.
		return toolchains.WithWords(check, append(words, "-Dtest="+strings.Join(filters, ","),
			"-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")...), true
	}
	for _, filter := range filters {
		words = slices.Insert(words, slices.Index(words, "test")+1, "--tests="+filter)
	}
	// Gradle fails a module that has none of the tests, so a build of several cannot pick.
	return toolchains.WithWords(check, words...), len(check.Scope.Dirs) <= 1
}
