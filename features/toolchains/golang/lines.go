package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/drivers/process"
	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// maxArguments bounds a list of packages, in bytes: Windows takes 32 KB in all.
const maxArguments = 24 << 10

// goTestWords returns the words of a check that is `go test` and nothing else, or nil.
func goTestWords(check protocol.Check) []string {
	words := check.Argv
	if len(words) == 0 && !strings.ContainsAny(check.Command, "\n;&|<>$`'\"\\*?(){}[]~#%") {
		words = strings.Fields(check.Command)
	}
	if len(words) < 2 || words[0] != "go" || words[1] != "test" {
		return nil
	}
	return words
}

// costlyGo is true of a command whose packages cannot be split: see beginGo.
func costlyGo(check protocol.Check) bool { return check.Ecosystem != "go" }

// beginGo instruments the changed packages, for every test that can reach them.
// With -coverpkg, Go drops the cached pass of every package on the command line
// when a covered one changes, so the others are tested by a second, plain command.
func (m meter) beginGo(ctx context.Context, paths []string) error {
	if strings.Contains(m.Getenv("GOFLAGS"), "-cover") {
		return errors.New("GOFLAGS sets coverage flags of its own; " + coverage.NameReport)
	}
	module, _ := m.GoName(path.Join(m.Check.Cwd, "_.go"))
	var changed []string
	paths = slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
		dir, name := m.GoName(file)
		if dir == module && name != "" && !slices.Contains(changed, path.Dir(name)) {
			changed = append(changed, path.Dir(name))
		}
		return dir != module || name == ""
	})
	if len(paths) == 0 {
		return nil
	}
	packages, asks := m.scanGoTests()
	if asks != "" {
		return errors.New(asks + " calls testing.CoverMode, so measuring could change what it tests")
	}
	words, profile := goTestWords(m.Check), filepath.Join(m.Scratch, "profile")
	covered := strings.Join(changed, ",")
	if len(covered) > maxArguments/4 {
		covered = "./..."
	}
	measured := m.Parts[0]
	measured.Argv = slices.Concat(words[:2], []string{"-coverpkg=" + covered, "-coverprofile=" + profile}, words[2:])
	m.Parts = []protocol.Check{measured}
	if !costlyGo(m.Check) && packages > 1 {
		if near, far := m.splitPackages(ctx, changed); len(near) > 0 && len(far) > 0 {
			plain := m.Parts[0]
			plain.Argv = slices.Concat(words[:len(words)-1], far)
			measured.Argv = slices.Concat(measured.Argv[:len(measured.Argv)-1], near)
			m.Parts = []protocol.Check{measured, plain}
		}
	}
	*m.read = func() []protocol.FileCoverage {
		files := m.ReadReport(profile, "Go's coverage profile", paths, "")
		for i, file := range files {
			// A profile lacks the files that have no statement, and those that were not built.
			if file.NotMeasured == "" && len(file.Hit)+len(file.Missed) == 0 && len(m.Outline(file.Path).Functions) > 0 {
				files[i].NotMeasured = m.Check.ID + " does not build it"
			}
		}
		return files
	}
	return nil
}

// scanGoTests counts the module's packages, and finds a test that asks whether it is being measured.
func (m meter) scanGoTests() (packages int, asks string) {
	dirs := map[string]bool{}
	_ = fs.WalkDir(m.Files, m.Check.Cwd, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == m.Check.Cwd:
		case entry.IsDir() && slices.Contains([]string{"testdata", "vendor", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(file, ".go"):
			dirs[path.Dir(file)] = true
		}
		if strings.HasSuffix(file, "_test.go") {
			if text, _ := fs.ReadFile(m.Files, file); bytes.Contains(text, []byte("testing."+"CoverMode()")) {
				asks = file
				return fs.SkipAll
			}
		}
		return nil
	})
	return len(dirs), asks
}

type listedPackage struct {
	ImportPath                         string
	Imports, TestImports, XTestImports []string
	Error                              json.RawMessage
}

// splitPackages divides ./... into the packages whose tests can reach a changed
// one and the rest. It returns neither if it is not sure of the whole list.
func (m meter) splitPackages(ctx context.Context, changed []string) (near, far []string) {
	all := m.listPackages(ctx)
	importers := map[string][]string{}
	for _, p := range all {
		for _, name := range p.Imports {
			importers[name] = append(importers[name], p.ImportPath)
		}
	}
	reaches := map[string]bool{}
	for queue := slices.Clone(changed); len(queue) > 0; queue = queue[1:] {
		if !reaches[queue[0]] {
			reaches[queue[0]], queue = true, append(queue, importers[queue[0]]...)
		}
	}
	for _, p := range all {
		if reaches[p.ImportPath] || slices.ContainsFunc(slices.Concat(p.TestImports, p.XTestImports), func(name string) bool { return reaches[name] }) {
			near = append(near, p.ImportPath)
		} else {
			far = append(far, p.ImportPath)
		}
	}
	if max(len(strings.Join(near, " ")), len(strings.Join(far, " "))) > maxArguments {
		return nil, nil
	}
	return near, far
}

func (m meter) listPackages(ctx context.Context) []listedPackage {
	var out bytes.Buffer
	cmd := exec.Command("go", "list", "-e", "-json=ImportPath,Imports,TestImports,XTestImports,Error", "./...")
	cmd.Dir, cmd.Stdout = m.Abs(m.Check.Cwd), &out
	tree, err := process.Start(cmd)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(m.Check.TimeoutMs)*time.Millisecond)
	defer cancel()
	defer context.AfterFunc(ctx, tree.End)()
	if tree.Wait() != 0 {
		return nil
	}
	var all []listedPackage
	for decoder := json.NewDecoder(&out); decoder.More(); {
		var p listedPackage
		if decoder.Decode(&p) != nil || p.Error != nil {
			return nil
		}
		all = append(all, p)
	}
	return all
}

type meter struct {
	*toolchains.Execution
	read *func() []protocol.FileCoverage
}

func observe(ctx context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	paths := slices.DeleteFunc(slices.Clone(x.Measure), func(file string) bool { return !measures(x.Check, file) })
	if len(paths) == 0 || costlyGo(x.Check) && !x.Thorough {
		return nil, nil
	}
	read := func() []protocol.FileCoverage { return nil }
	if err := (meter{x, &read}).beginGo(ctx, paths); err != nil {
		read = func() []protocol.FileCoverage { return coverage.NotMeasured(paths, err.Error()) }
	}
	return func(context.Context, toolchains.Ended) toolchains.Record { return toolchains.Record{Lines: read()} }, nil
}

func measures(check protocol.Check, file string) bool {
	words := goTestWords(check)
	return path.Ext(file) == ".go" && words != nil &&
		!slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "-cover") || word == "-C" })
}
