package node

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// shimRuntimes has each `bun test` and `deno test` leave its reports in a folder PID.bun or PID.deno of dir.
// One that writes such reports for the project is left alone, since it can write only one of each.
func shimRuntimes(x *toolchains.Execution, dir string) error {
	shim := func(program, theirs, ours, lines string) error {
		return x.Shim(program, `case " $* " in `+theirs+`) ;; `+ours+`)
	out=`+shell.Join(dir)+`/$$.`+program+`; command -p mkdir -p "$out"; pwd -P >"$out/cwd"
	`+lines+` ;;
esac`)
	}
	// A task starts Deno without looking at the PATH, but passes its arguments on.
	ours := `" test "*`
	if strings.HasPrefix(x.Check.Command, "deno task ") {
		body, _, _ := strings.Cut(x.Check.Script, "\n")
		own := discover.Commands(x.Launchers, body)
		if len(own) > 0 && strings.HasPrefix(strings.Join(own[len(own)-1], " ")+" ", "deno test ") &&
			!discover.ContainsAny(x.Check.Script, "--coverage", "--junit-path", "--no-run", " -- ", "|", ">") {
			ours += "|" + shell.Join(strings.TrimPrefix(x.Check.Command, "deno")+" ")
		}
	}
	err := shim("deno", `*" --coverage"*|*" --junit-path"*|*" --no-run "*|*" -- "*`, ours,
		`export DENO_COVERAGE_DIR="$out/scripts" DENO_AUDIT_PERMISSIONS="$out/audit"; `+
			`set -- "$@" --junit-path="$out/junit"`)
	if strings.Contains(discover.Text(x.Files, path.Join(x.Check.Cwd, "bunfig.toml")), "junit") {
		return err
	}
	return errors.Join(err, shim("bun", `*" --reporter"*|*" --dots "*`, `" test "*`,
		`shift; set -- test --preload `+shell.Join(filepath.Join(dir, "bun.cjs"))+
			` --reporter=junit --reporter-outfile="$out/junit" "$@"`))
}

// withRuntimes completes Bun's processes with their reports, and adds Deno's.
func withRuntimes(dir string, processes []process) []process {
	for i, p := range processes {
		for _, pid := range p.files["bun"] {
			processes[i].addReport("bun", filepath.Join(dir, pid+".bun"))
		}
	}
	for _, out := range toolchains.FilesEndingIn(dir, ".deno") {
		// Deno before 2.3 ignores DENO_COVERAGE_DIR, so its run stays unobserved.
		p := readDeno(out, toolchains.FilesEndingIn(filepath.Join(out, "scripts"), ".json"))
		if p.unreported || len(p.files["load"]) > 0 {
			processes = append(processes, p)
		}
	}
	return processes
}

func readDeno(out string, scripts []string) process {
	p := process{files: map[string][]string{}}
	cwd := p.addReport("deno", out)
	for _, name := range scripts {
		var script struct{ URL string }
		p.damaged = json.Unmarshal([]byte(readFile(name)), &script) != nil || p.damaged
		if address, err := url.Parse(script.URL); err == nil && address.Scheme == "file" {
			p.files["load"] = append(p.files["load"], address.Path)
		}
	}
	p.files["load"] = slices.Compact(slices.Sorted(slices.Values(p.files["load"])))
	for line := range strings.Lines(readFile(filepath.Join(out, "audit"))) {
		var access struct{ Permission, Value string }
		if json.Unmarshal([]byte(line), &access) == nil && access.Permission == "read" {
			p.files["open"] = append(p.files["open"], under(cwd, access.Value))
		}
	}
	return p
}

var relativeImport = output.Pattern("from ", `^(?:import\b.*|export\b.*|\}) from ["'](\.\.?/[^"']+)["']`)

// typeChecked adds everything that the scripts import, directly or not. Deno checks the types of all of it,
// even of the files of types or data that it never runs.
func typeChecked(scripts []string) []string {
	seen := map[string]bool{}
	for i := 0; i < len(scripts); i++ {
		if seen[scripts[i]] {
			continue
		}
		seen[scripts[i]] = true
		for line := range strings.Lines(readFile(scripts[i])) {
			if m := relativeImport.Match(line); m != nil {
				scripts = append(scripts, filepath.Join(filepath.Dir(scripts[i]), m[1]))
			}
		}
	}
	return scripts
}

// junitSuite is a suite in the report of Bun, which nests them, or of Deno.
type junitSuite struct {
	Name   string       `xml:"name,attr"`
	Suites []junitSuite `xml:"testsuite"`
	Cases  []struct {
		Name    string    `xml:"name,attr"`
		Skipped *struct{} `xml:"skipped"`
		Failure *struct{} `xml:"failure"`
		Error   *struct{} `xml:"error"`
	} `xml:"testcase"`
}

// addReport reads the results that a runtime left in out, and returns the folder that it ran in.
func (p *process) addReport(runner, out string) (cwd string) {
	cwd = strings.TrimSuffix(readFile(filepath.Join(out, "cwd")), "\n")
	p.files["runner"] = append(p.files["runner"], runner)
	var report junitSuite
	data, err := os.ReadFile(filepath.Join(out, "junit"))
	p.unreported = err != nil || xml.Unmarshal(data, &report) != nil
	var add func(file, prefix string, suite junitSuite)
	add = func(file, prefix string, suite junitSuite) {
		for _, test := range suite.Cases {
			status := protocol.TestPassed
			if test.Failure != nil || test.Error != nil {
				status = protocol.TestFailed
			} else if test.Skipped != nil {
				status = protocol.TestSkipped
			}
			p.results = append(p.results, protocol.TestResult{Path: file, Name: prefix + test.Name, Status: status})
		}
		for _, inner := range suite.Suites {
			add(file, prefix+inner.Name+" > ", inner)
		}
	}
	for _, suite := range report.Suites {
		add(under(cwd, suite.Name), "", suite)
	}
	return cwd
}

func under(dir, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, file)
}
