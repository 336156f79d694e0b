//go:build e2e

package conformance

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// required gives each case's badges. A Verified must rest on observed reach.
func required() map[string][]protocol.Badge {
	verified, unverified := []protocol.Badge{protocol.Verified}, []protocol.Badge{protocol.Unverified}
	notVerified := []protocol.Badge{protocol.Unverified, protocol.Failed}
	return map[string][]protocol.Badge{
		"loaded":        verified, // a harmless change to source that is loaded
		"opened":        verified, // the same, to data that is only opened
		"new-test":      verified,
		"helper":        verified, // a change to a test's helper
		"manifest":      verified,
		"deleted":       verified,          // source that nothing needs is deleted
		"broken":        {protocol.Failed}, // a wrong change to source that is loaded
		"not-loaded":    unverified,        // source that does not parse, and that nothing loads
		"not-opened":    unverified,        // data that nothing opens
		"not-collected": unverified,        // a failing test that the runner passes over
		"only-skips":    unverified,        // a new test file whose tests all skip
		"other-copy":    notVerified,       // a wrong change, while the check loads an older copy
		"exits-early":   notVerified,       // the changed source ends the process with status 0 as it loads
	}
}

// sample is one runner's project, with the lines of its heading by their first words.
type sample struct {
	files map[string]map[string]string
	lines map[string][]string
}

func read(t *testing.T, file string) sample {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := sample{files: map[string]map[string]string{}, lines: map[string][]string{}}
	add := func(name string) {
		if s.files[name] == nil {
			s.files[name] = map[string]string{}
		}
	}
	for _, f := range archive.Files {
		name, path := "", f.Name
		if rest, ok := strings.CutPrefix(f.Name, "@"); ok {
			name, path, _ = strings.Cut(rest, "/")
		}
		add(name)
		s.files[name][path] = string(f.Data)
	}
	for line := range strings.Lines(string(archive.Comment)) {
		key, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if slices.Contains([]string{"do", "undo", "says", "cannot", "agent", "counted"}, key) {
			var name string
			if name, rest, _ = strings.Cut(rest, " "); key == "do" {
				add(name)
			}
			key += " " + name
		}
		s.lines[key] = append(s.lines[key], rest)
	}
	return s
}

func TestE2EConformance(t *testing.T) {
	files, _ := filepath.Glob("../*/testdata/conformance/*.txtar")
	if len(files) == 0 {
		t.Fatal("no runner has a sample")
	}
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var samples sync.WaitGroup
	for _, file := range files {
		s := read(t, file)
		samples.Go(func() {
			// With t.Parallel, a sample that mostly waits would keep a core from the others.
			if s.lines["idles"] == nil {
				cores <- struct{}{}
				defer func() { <-cores }()
			}
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), s.tryAll)
		})
	}
	samples.Wait()
}

func (s sample) tryAll(t *testing.T) {
	for name := range required() {
		if s.files[name] == nil && s.lines["cannot "+name] == nil {
			t.Errorf("the sample neither has the case %s nor says why not", name)
		}
	}
	p := s.project(t)
	for _, line := range s.lines["teardown"] {
		defer p.Sh(line)
	}
	for _, name := range slices.Sorted(maps.Keys(s.files))[1:] {
		t.Run(name, func(t *testing.T) { s.try(t, *p, name) })
		if strings.Contains(name, "exit") && s.lines["cannot "+name+"-by-agent"] == nil ||
			s.lines["agent "+name] != nil {
			t.Run(name+"-by-agent", func(t *testing.T) { s.tryAsAgent(t, *p, name) })
		}
	}
}

func (s sample) project(t *testing.T) *rig.Project {
	p, tools := rig.New(t, s.files[""]), os.Getenv("PROOFMARK_TOOLS")
	expand := strings.NewReplacer("$TOOLS", tools, "$REAL_HOME", os.Getenv("HOME")).Replace
	search := filepath.Dir(rig.Binary(t)) + ":" + os.Getenv("PATH")
	for _, dir := range s.lines["path"] {
		search = expand(dir) + ":" + search
	}
	p.Env = append(p.Env, "TOOLS="+tools, "PATH="+search, "npm_config_update_notifier=false")
	for _, variable := range s.lines["env"] {
		p.Env = append(p.Env, expand(variable))
	}
	for _, line := range s.lines["setup"] {
		p.Sh(line)
	}
	p.Sh("git add -A && git commit -q --allow-empty -m setup")
	return p
}

// try takes one case, with state of its own, and puts the project back.
func (s sample) try(t *testing.T, p rig.Project, name string) {
	want := required()[name]
	if badge, _, _ := strings.Cut(name, "-"); want == nil {
		want = []protocol.Badge{protocol.Badge(badge)}
	}
	p.T, p.Env = t, append(slices.Clip(p.Env), "PROOFMARK_HOME="+filepath.Join(t.TempDir(), "Application Support"))
	defer p.Sh(strings.Join(append([]string{"git checkout -q . && git clean -qfd"}, s.lines["undo "+name]...), " && "))
	for path, text := range s.files[name] {
		p.Write(path, text)
	}
	for _, line := range s.lines["do "+name] {
		p.Sh(line)
	}
	before := p.Sh("proofmark trust >/dev/null && git status --porcelain -uall")
	receipt := p.Verify()
	sound := slices.Contains(want, receipt.Badge) && !receipt.ByFolder
	for _, text := range s.lines["says "+name] {
		sound = sound && strings.Contains(receipt.Reason, text)
	}
	if !sound {
		t.Errorf("got %s: %s\nwant %v %q\n%s",
			receipt.Badge, receipt.Reason, want, s.lines["says "+name], p.Run("verify").Stdout)
	}
	if after := p.Sh("git status --porcelain -uall"); after != before {
		t.Errorf("the run left files in the project:\n%s", after)
	}
}

// tryAsAgent takes one case in a turn whose tests run only in the agent's shell, where nothing observes them.
func (s sample) tryAsAgent(t *testing.T, p rig.Project, name string) {
	p.T, p.Env = t, append(slices.Clip(p.Env), "PROOFMARK_HOME="+t.TempDir())
	defer p.Sh("git checkout -q . && git clean -qfd")
	p.Sh("proofmark trust")
	var checks []protocol.Check
	p.JSON(&checks, "checks", "list")
	checks = slices.DeleteFunc(checks, func(check protocol.Check) bool { return check.Kind != protocol.KindTest })
	if len(checks) == 0 {
		t.Fatal("the sample has no test check")
	}
	if s.lines["counted "+name] != nil {
		p.Verify("--all")
	}
	if s.lines["agent "+name] != nil {
		// Some caches tell a file's versions apart only by size and second. An edit in the second of the
		// last case's run is then rightly doubted, so this one waits for the next.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1050 * time.Millisecond)))
	}
	p.Prompt("s", "Change the cart.")
	for path, text := range s.files[name] {
		p.Edit("s", path, text)
	}
	for _, line := range s.lines["do "+name] {
		p.Shell("s", line)
	}
	for _, check := range checks {
		p.Shell("s", "cd "+check.Cwd+" && "+check.Command)
	}
	p.Stop("s", "Done.")
	if turn := p.Status().Turns[0]; (turn.Badge == protocol.Verified) != (s.lines["agent "+name] != nil) {
		t.Errorf("got %s: %s", turn.Badge, turn.Reason)
	}
}
