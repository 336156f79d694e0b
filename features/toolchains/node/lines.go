package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/drivers/sourcemap"
	"proofmark/features/coverage"
	"proofmark/features/toolchains"
	"proofmark/protocol"
)

//go:embed preload.cjs
var nodePreload string

// usualReport is where Jest, Vitest, c8 and nyc write LCOV.
const usualReport = "coverage/lcov.info"

func (m meter) beginNode(_ context.Context, paths []string) error {
	dir, err := m.Plant("node", "preload.cjs", nodePreload, paths)
	if err != nil {
		return err
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "preload.cjs"))
	m.Setenv("NODE_OPTIONS", strings.TrimSpace(m.Getenv("NODE_OPTIONS")+` --require "`+quoted+`"`))
	theirs := m.AwaitReport(usualReport, paths)
	*m.read = func() []protocol.FileCoverage {
		if len(toolchains.Saved(dir, ".shared")) == 0 {
			return m.readNode(dir, paths)
		}
		files := theirs()
		for i, file := range files {
			if file.NotMeasured != "" {
				files[i].NotMeasured = m.Check.ID + " collects coverage itself, and " + file.NotMeasured + "; " + coverage.NameReport
			}
		}
		return files
	}
	return nil
}

// nodeScript is one script of one process. Only those that may hold a changed file have a text.
type nodeScript struct {
	File, Map, Text string
	Mapped          bool
	Functions       []sourcemap.Function
}

// nodeRun sums the scripts of all processes.
type nodeRun struct {
	workspace *sourcemap.Workspace
	// lines is by a script's text: every test file may load it anew.
	lines map[[sha256.Size]byte]sourcemap.Lines
	ran   []protocol.FileCoverage
	// loaded says, by absolute path, whether a script had a map. stale holds
	// the files that a map names with another text, or "" for a broken map.
	loaded map[string]bool
	stale  map[string]bool
}

func (m meter) readNode(dir string, paths []string) []protocol.FileCoverage {
	r := nodeRun{
		workspace: sourcemap.NewWorkspace(m.Root), lines: map[[sha256.Size]byte]sourcemap.Lines{},
		loaded: map[string]bool{}, stale: map[string]bool{},
	}
	unfinished := len(toolchains.Saved(dir, ".open")) > 0
	for _, name := range toolchains.Saved(dir, ".json") {
		unfinished = r.read(name) != nil || unfinished
	}
	files := make([]protocol.FileCoverage, len(paths))
	for i, file := range paths {
		files[i].Path = file
		j := slices.IndexFunc(r.ran, func(ran protocol.FileCoverage) bool { return ran.Path == file })
		if j >= 0 {
			files[i] = r.ran[j]
		} else if files[i].NotMeasured = m.whyUnseen(r, file); files[i].NotMeasured == "" {
			files[i].Unloaded, files[i].Missed = true, m.Outline(file).Code()
		}
		if unfinished && (len(files[i].Missed) > 0 || len(r.loaded) == 0) {
			files[i] = protocol.FileCoverage{Path: file, Hit: files[i].Hit, NotMeasured: "a Node process of " + m.Check.ID + " was ended before it could say what it ran"}
		}
	}
	return files
}

func (r *nodeRun) read(name string) error {
	in, err := os.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	for decoder := json.NewDecoder(in); decoder.More(); {
		var script nodeScript
		if err := decoder.Decode(&script); err != nil {
			return err
		}
		if r.loaded[script.File] = script.Mapped; script.Text != "" {
			r.ran = sourcemap.Merge(append(r.ran, r.coverage(script)...))
		}
	}
	return nil
}

func (r *nodeRun) coverage(script nodeScript) []protocol.FileCoverage {
	script = unwrapped(script)
	source := sourcemap.Script{URL: script.File, Text: script.Text, MapURL: script.Map}
	key := sha256.Sum256([]byte(script.File + script.Text))
	lines, known := r.lines[key]
	if !known {
		if m, err := r.workspace.Load(source); err != nil {
			r.stale[""] = true
		} else if m != nil {
			for _, original := range m.Sources {
				if original.Path != "" && !original.Current {
					r.stale[original.Path] = true
				}
			}
		}
		lines, _ = r.workspace.Lines(source) // Load has given the same error.
		r.lines[key] = lines
	}
	return lines.Coverage(script.Functions)
}

// unwrapped removes the function that Jest 29 opens on a module's first line,
// of which the module's map knows nothing.
func unwrapped(script nodeScript) nodeScript {
	wrapper, code, found := strings.Cut(script.Text, "){")
	if !found || !strings.HasPrefix(wrapper, `({"Object.<anonymous>":function(`) {
		return script
	}
	shift := len(script.Text) - len(code)
	script.Text = code
	for _, f := range script.Functions {
		for i := range f.Ranges {
			f.Ranges[i].Start -= shift
			f.Ranges[i].End -= shift
		}
	}
	return script
}

// whyUnseen says why a file with no counted line may have run all the same, or returns "".
func (m meter) whyUnseen(r nodeRun, file string) string {
	if len(m.Outline(file).Code()) == 0 {
		return ""
	}
	if _, loaded := r.loaded[m.Abs(file)]; loaded || r.stale[""] {
		return m.Check.ID + " runs transformed code with no usable source map"
	}
	if r.stale[file] {
		return m.Check.ID + " ran a build of another version of it"
	}
	var built string
	own := false
	for script, mapped := range r.loaded {
		rel, err := filepath.Rel(m.Root, script)
		if rel = filepath.ToSlash(rel); err != nil || !filepath.IsLocal(rel) {
			continue
		}
		own = true
		_, err = fs.Stat(m.Files, rel)
		if !mapped && (err != nil || stem(rel) == stem(file) && path.Ext(rel) != path.Ext(file)) {
			built = min(cmp.Or(built, rel), rel)
		}
	}
	switch {
	case !own:
		return "Node loaded none of the workspace's files in " + m.Check.ID
	case built != "":
		return m.Check.ID + " runs " + built + ", which has no source map"
	case path.Ext(file) == ".vue" || path.Ext(file) == ".svelte":
		return m.Check.ID + " did not load it, and only its compiler knows which lines are code"
	}
	return ""
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

type meter struct {
	*toolchains.Execution
	read *func() []protocol.FileCoverage
}

func observe(ctx context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	paths := slices.DeleteFunc(slices.Clone(x.Measure), func(file string) bool { return !measures(x.Check, file) })
	if len(paths) == 0 || toolchains.Mentions(x.Check, "jest", "react-scripts") && !x.Thorough {
		return nil, nil
	}
	read := func() []protocol.FileCoverage { return nil }
	if err := (meter{x, &read}).beginNode(ctx, paths); err != nil {
		read = func() []protocol.FileCoverage { return coverage.NotMeasured(paths, err.Error()) }
	}
	return func(context.Context, toolchains.Ended) toolchains.Record { return toolchains.Record{Lines: read()} }, nil
}

func measures(check protocol.Check, file string) bool {
	return slices.Contains(strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"), path.Ext(file)) &&
		(check.Ecosystem == "node" || toolchains.Mentions(check, "node", "npm", "npx", "yarn", "pnpm", "jest", "vitest", "mocha", "tsx")) &&
		!toolchains.Mentions(check, "bun", "deno", "playwright", "cypress", "karma", "wdio", "--browser")
}
