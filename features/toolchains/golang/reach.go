package golang

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// record joins what `go list` says was built with what the output says was tested.
type record struct {
	toolchains.Record
	x *toolchains.Execution
	// results holds each package's tests by its import path.
	results map[string][]output.Result
}

func newRecord(x *toolchains.Execution, ended toolchains.Ended) *record {
	r := &record{x: x, results: map[string][]output.Result{}}
	for _, result := range ended.Results {
		r.results[result.Suite] = append(r.results[result.Suite], result)
	}
	return r
}

// add records the packages of one call, or err if `go list` could not list them.
func (r *record) add(c call, packages []listedPackage, err error) {
	r.Runners, r.Languages = []string{"go"}, []string{"go", "assembly"}
	if err != nil {
		r.Missing = "`go list` could not say what it built: " + err.Error()
	}
	verb := parseArguments(c.args).verb
	// A test that is not named in the output did not run, but only if the output is sure to name
	// them all.
	verbose := goWords(r.x.Check) != nil ||
		slices.Contains(c.args, "-v") && !strings.Contains(r.x.Check.Command+r.x.Check.Script, "|")
	for _, p := range packages {
		r.noteCopies(p)
		if verb == "test" && isDatabaseClient(p.ImportPath) {
			r.Connected = "a database through " + p.ImportPath
		}
		if _, inside := r.x.Rel(p.Dir); !inside || p.Error != nil {
			continue
		}
		sources := p.paths(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.MFiles,
			p.HFiles, p.FFiles, p.SFiles, p.SysoFiles)
		r.Loaded = append(r.Loaded, sources...)
		for _, file := range p.paths(p.EmbedFiles) {
			// Go copies a script into the program without parsing it.
			if name, _ := r.x.Rel(file); !r.x.Languages.IsSource(name) {
				r.Loaded = append(r.Loaded, file)
			}
		}
		if p.Module != nil && p.Module.GoMod != "" {
			r.Loaded = append(r.Loaded, p.Module.GoMod, filepath.Join(filepath.Dir(p.Module.GoMod), "go.sum"))
		}
		if p.named() && verb == "test" {
			r.addTests(p, verbose)
		}
	}
}

var testFunction = output.Pattern("", `(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)

// addTests records which of a package's test files had a test run. If any did, the package's
// testdata counts as opened.
func (r *record) addTests(p listedPackage, verbose bool) {
	dir, _ := r.x.Rel(p.Dir)
	fileOf := map[string]string{}
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		file := path.Join(dir, name)
		text := discover.Text(r.x.Files, file)
		functions := testFunction.Compiled().FindAllStringSubmatch(text, -1)
		for _, m := range functions {
			fileOf[m[1]] = file
		}
		if (len(functions) == 0 || len(functions) == 1 && functions[0][1] == "TestMain") &&
			isIdle(r.x.Files, file, text) {
			r.Idle = append(r.Idle, file)
		}
		// An example with no stated output is only ever compiled.
		isTest := func(m []string) bool { return !strings.HasPrefix(m[1], "Example") }
		if len(functions) > 0 && !slices.ContainsFunc(functions, isTest) &&
			!strings.Contains(strings.ToLower(text), "output:") {
			r.Tested = append(r.Tested, file)
		}
	}
	r.Loaded = append(r.Loaded, p.paths(p.TestGoFiles, p.XTestGoFiles, p.TestEmbedFiles, p.XTestEmbedFiles)...)
	ran := false
	for _, result := range r.results[p.ImportPath] {
		if result.Name == endedEarly {
			// A TestMain may choose to run nothing.
			if verbose && len(fileOf) > 0 && fileOf["TestMain"] == "" {
				r.Missing = "the tests of " + p.ImportPath + " ended before any ran: " +
					"look for an exit call in the code under test"
			}
			continue
		}
		top, _, _ := strings.Cut(result.Name, "/")
		r.Results = append(r.Results, protocol.TestResult{Path: fileOf[top], Name: result.Name, Status: result.Status})
		if result.Status != protocol.TestSkipped && fileOf[top] != "" {
			r.Tested, ran = append(r.Tested, fileOf[top]), true
		}
	}
	if ran {
		r.Tested = append(r.Tested, suiteFiles(r.x, dir, p, r.results[p.ImportPath])...)
		_ = fs.WalkDir(r.x.Files, path.Join(dir, "testdata"), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				r.Opened = append(r.Opened, file)
			}
			return nil
		})
	}
}

var suiteMethod = output.Pattern("", `(?m)^func \([^)]*\) (Test[\pL\pN_]*)\(`)

// suiteFiles lists the files whose tests are methods, which a suite runs as subtests of those names.
func suiteFiles(x *toolchains.Execution, dir string, p listedPackage, results []output.Result) []string {
	subtests := map[string]bool{}
	for _, result := range results {
		if parts := strings.Split(result.Name, "/"); len(parts) > 1 && result.Status != protocol.TestSkipped {
			subtests[parts[1]] = true
		}
	}
	var files []string
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		file := path.Join(dir, name)
		if !slices.Contains(x.Changed, file) {
			continue
		}
		methods := suiteMethod.Compiled().FindAllStringSubmatch(discover.Text(x.Files, file), -1)
		if slices.ContainsFunc(methods, func(m []string) bool { return subtests[m[1]] }) {
			files = append(files, file)
		}
	}
	return files
}

// noteCopies records the changed files for which the build used another copy: through a replace
// directive that leads to another folder, or from an old vendor folder. A published version of a
// sibling module is an ordinary dependency, not a copy.
func (r *record) noteCopies(p listedPackage) {
	if p.Module == nil || p.Module.Replace == nil || p.Module.Replace.Version != "" || p.ForTest != "" {
		return
	}
	for _, file := range r.x.Changed {
		if !slices.Contains(p.GoFiles, path.Base(file)) {
			continue
		}
		loaded := filepath.Join(p.Dir, path.Base(file))
		rel, inside := r.x.Rel(loaded)
		if _, name := importName(r.x.Files, file); path.Dir(name) != p.ImportPath || rel == file ||
			discover.Text(os.DirFS(p.Dir), path.Base(file)) == discover.Text(r.x.Files, file) {
			continue
		}
		fix := "point the replace directive in go.mod at this work tree"
		if inside && strings.Contains("/"+rel, "/vendor/") {
			loaded, fix = rel, "run `go mod vendor`"+toolchains.In(r.x.Check.Cwd)
		}
		r.Copies = append(r.Copies, protocol.Copy{Path: file, Loaded: loaded, Fix: fix})
	}
}
