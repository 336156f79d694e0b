package node

import (
	"cmp"
	"crypto/sha256"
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

// usualReport is where Jest, Vitest, c8 and nyc write LCOV.
const usualReport = "coverage/lcov.info"

// awaitLines returns what reads the lines of paths once the run has ended.
func awaitLines(x *toolchains.Execution, dir string, paths []string) func() []protocol.FileCoverage {
	if len(paths) == 0 {
		return func() []protocol.FileCoverage { return nil }
	}
	theirs := x.AwaitReport(usualReport, paths)
	return func() []protocol.FileCoverage {
		if len(toolchains.FilesEndingIn(dir, ".shared")) == 0 {
			return readLines(x, dir, paths)
		}
		files := theirs()
		for i, file := range files {
			if file.NotMeasured != "" {
				files[i].NotMeasured = x.Check.ID + " collects coverage itself, and " +
					file.NotMeasured + "; " + coverage.NameReport
			}
		}
		return files
	}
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
	// lines is keyed by a script's text, because every test file may load the script again.
	lines map[[sha256.Size]byte]sourcemap.Lines
	ran   []protocol.FileCoverage
	// loaded says, by absolute path, whether a script had a map. stale holds
	// the files that a map names with another text, or "" for a broken map.
	loaded map[string]bool
	stale  map[string]bool
}

func readLines(x *toolchains.Execution, dir string, paths []string) []protocol.FileCoverage {
	r := nodeRun{
		workspace: sourcemap.NewWorkspace(x.Root), lines: map[[sha256.Size]byte]sourcemap.Lines{},
		loaded: map[string]bool{}, stale: map[string]bool{},
	}
	unfinished := len(toolchains.FilesEndingIn(dir, ".open")) > 0
	for _, name := range toolchains.FilesEndingIn(dir, ".json") {
		unfinished = r.read(name) != nil || unfinished
	}
	files := make([]protocol.FileCoverage, len(paths))
	for i, file := range paths {
		files[i].Path = file
		j := slices.IndexFunc(r.ran, func(ran protocol.FileCoverage) bool { return ran.Path == file })
		if j >= 0 {
			files[i] = r.ran[j]
		} else if files[i].NotMeasured = whyUnseen(x, r, file); files[i].NotMeasured == "" {
			files[i].Unloaded, files[i].Missed = true, x.Outline(file).Code()
		}
		if unfinished && (len(files[i].Missed) > 0 || len(r.loaded) == 0) {
			why := "a Node process of " + x.Check.ID + " was ended before it could say what it ran"
			files[i] = protocol.FileCoverage{Path: file, Hit: files[i].Hit, NotMeasured: why}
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
	return lines.Live(script.Functions)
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
func whyUnseen(x *toolchains.Execution, r nodeRun, file string) string {
	if len(x.Outline(file).Code()) == 0 {
		return ""
	}
	if _, loaded := r.loaded[x.Abs(file)]; loaded || r.stale[""] {
		return x.Check.ID + " runs transformed code with no usable source map"
	}
	if r.stale[file] {
		return x.Check.ID + " ran a build of another version of it"
	}
	var built string
	own := false
	for script, mapped := range r.loaded {
		rel, err := filepath.Rel(x.Root, script)
		if rel = filepath.ToSlash(rel); err != nil || !filepath.IsLocal(rel) {
			continue
		}
		own = true
		_, err = fs.Stat(x.Files, rel)
		if !mapped && (err != nil || stem(rel) == stem(file) && path.Ext(rel) != path.Ext(file)) {
			built = min(cmp.Or(built, rel), rel)
		}
	}
	switch {
	case !own:
		return "Node loaded none of the workspace's files in " + x.Check.ID
	case built != "":
		return x.Check.ID + " runs " + built + ", which has no source map"
	case path.Ext(file) == ".vue" || path.Ext(file) == ".svelte":
		return x.Check.ID + " did not load it, and only its compiler knows which lines are code"
	}
	return ""
}

// stem is a file's name without its folder and its last extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func measures(check protocol.Check, file string) bool {
	return slices.Contains(strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"), path.Ext(file)) &&
		(check.Ecosystem == "node" ||
			toolchains.Mentions(check, "node", "npm", "npx", "yarn", "pnpm", "jest", "vitest", "mocha", "tsx")) &&
		!toolchains.Mentions(check, "bun", "deno", "playwright", "cypress", "karma", "wdio", "--browser")
}
