package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/drivers/process"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// listedPackage is what `go list` says of a package. Its file names are relative to Dir.
type listedPackage struct {
	ImportPath, Dir, ForTest string
	// DepOnly marks a package that the command line does not name.
	DepOnly, Standard bool
	Module            *struct {
		GoMod   string
		Replace *struct{ Version string }
	}
	Imports, TestImports, XTestImports []string

	GoFiles, CgoFiles, CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles, EmbedFiles []string
	TestGoFiles, XTestGoFiles, TestEmbedFiles, XTestEmbedFiles                                 []string
	Error                                                                                      json.RawMessage
}

const listedFields = "ImportPath,Dir,ForTest,DepOnly,Standard,Module,Imports,TestImports,XTestImports," +
	"GoFiles,CgoFiles,CFiles,CXXFiles," +
	"MFiles,HFiles,FFiles,SFiles,SysoFiles,EmbedFiles,TestGoFiles,XTestGoFiles,TestEmbedFiles,XTestEmbedFiles,Error"

// named reports whether the package itself is on the command line, as opposed to a dependency or
// a variant built for a test.
func (p listedPackage) named() bool {
	return !p.DepOnly && p.ForTest == "" && !strings.HasSuffix(p.ImportPath, ".test")
}

func (p listedPackage) paths(lists ...[]string) []string {
	files := slices.Concat(lists...)
	for i, name := range files {
		files[i] = filepath.Join(p.Dir, name)
	}
	return files
}

// list asks the go command which files a call builds, in that call's own folder and environment.
func list(ctx context.Context, check protocol.Check, c call) ([]listedPackage, error) {
	a := parseArguments(c.args)
	goList := []string{"go", "list", "-e", "-deps", "-buildvcs=false", "-json=" + listedFields}
	check.Argv = slices.Concat(goList, a.build)
	if a.verb == "test" || a.verb == "vet" {
		check.Argv = append(check.Argv, "-test")
	}
	check.Argv = append(check.Argv, c.args[a.from:a.to]...)
	for name, value := range c.env {
		check = toolchains.WithEnv(check, name, value)
	}
	dir := a.chdir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.dir, dir)
	}
	cmd, err := toolchains.Command(dir, check)
	if err != nil {
		return nil, err
	}
	var out, problem bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &problem
	tree, err := process.Start(cmd)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(check.TimeoutMs, discover.TimeoutMs))*time.Millisecond)
	defer cancel()
	defer context.AfterFunc(ctx, tree.End)()
	if tree.Wait() != 0 {
		first, _, _ := strings.Cut(output.Plain(problem.String()), "\n")
		return nil, errors.New(output.Clip(first, output.MaxText))
	}
	var all []listedPackage
	for decoder := json.NewDecoder(&out); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if !p.Standard {
			all = append(all, p)
		}
	}
	return all, nil
}
