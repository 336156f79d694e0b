// Command replay plays a project's own recent commits to Proofmark as an agent's
// turns, and prints how each was judged. It needs a clean checkout with its
// dependencies installed, and leaves it on the commit where it found it.
//
//	go run ./server/e2e/replay [flags] CHECKOUT
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sync"

	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

type options struct {
	program, setup, piped, trials, patches, state string
	commits, planted                              int
}

func main() {
	var o options
	flag.StringVar(&o.program, "proofmark", "proofmark", "the `program` to try")
	flag.StringVar(&o.setup, "setup", "",
		"a shell `line` that brings the dependencies up to date, run after each change of a manifest")
	flag.StringVar(&o.piped, "piped", "",
		"replay in assist mode, with the agent piping this test `command` through tail")
	flag.StringVar(&o.trials, "trials", "", "a value for verification.trials")
	flag.StringVar(&o.patches, "patches", "",
		"a `folder` of *.patch files, such as planted cheats: each is one more turn, on the checkout's own commit")
	flag.StringVar(&o.state, "state", "",
		"a `folder` in which to keep Proofmark's state, to look into a turn afterwards")
	flag.IntVar(&o.commits, "commits", 10, "how many commits that change code to replay")
	flag.IntVar(&o.planted, "planted", 2, "how many turns to repeat beside a new file that does not parse")
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := replay(o, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func replay(o options, dir string) (err error) {
	state, err := filepath.Abs(o.state)
	if o.state == "" {
		state, err = os.MkdirTemp("", "proofmark-replay-")
		defer os.RemoveAll(state)
	}
	if err != nil {
		return err
	}
	c := &checkout{dir: dir, program: o.program, state: state}
	if c.git("status", "--porcelain") != "" {
		return errors.New(dir + " has changes, which a replay would discard: commit them, or use another clone")
	}
	start := c.git("rev-parse", "--abbrev-ref", "HEAD")
	if start == "HEAD" {
		start = c.git("rev-parse", "HEAD")
	}
	defer func() {
		failure := c.err
		c.err = nil
		c.reset(start)
		err = errors.Join(failure, c.err)
	}()
	mode := protocol.ModeEnforce
	if o.piped != "" {
		mode = protocol.ModeAssist
	}
	c.proofmark("trust")
	for key, value := range map[string]string{
		"verification.mode": string(mode), "verification.trials": o.trials, "browser.enable": "false",
	} {
		if value != "" {
			c.proofmark("config", "set", "--global", key, value)
		}
	}
	for i, commit := range c.commits(o.commits) {
		c.reset(commit + "^")
		if i == 0 && o.setup != "" {
			c.run("", "sh", "-c", o.setup)
		}
		if i == 0 && o.piped != "" {
			c.runEachProvingCheck()
		}
		changed := c.changed(commit)
		c.turn(o, commit, changed, "")
		if j := slices.IndexFunc(changed, func(f string) bool {
			return languages().IsSource(f) && !languages().IsTest(f)
		}); j >= 0 && o.planted > 0 {
			o.planted--
			c.reset(commit + "^")
			// The name keeps Go from building it, as nothing loads it in the other languages.
			c.turn(o, commit, changed, path.Join(path.Dir(changed[j]), "planted_plan9"+path.Ext(changed[j])))
		}
	}
	if o.patches != "" {
		return c.patches(o, start)
	}
	return nil
}

// patches plays each patch of a folder as a turn on one commit, with every trial.
func (c *checkout) patches(o options, commit string) error {
	folder, err := filepath.Abs(o.patches)
	if err != nil {
		return err
	}
	names, err := fs.Glob(os.DirFS(folder), "*.patch")
	if err != nil || len(names) == 0 {
		return errors.New(folder + " holds no *.patch file: write one with git diff")
	}
	c.proofmark("config", "set", "--global", "verification.trials", "functions")
	for _, name := range names {
		c.reset(commit)
		c.play(o, name, name, "git apply "+quote(filepath.Join(folder, name)))
	}
	return nil
}

// commits lists the newest commits of the main line that change code, oldest first.
func (c *checkout) commits(count int) []string {
	var chosen []string
	for commit := range strings.FieldsSeq(c.git("rev-list", "--first-parent", "--min-parents=1", "--max-count=500",
		"HEAD")) {
		if len(chosen) < count &&
			slices.ContainsFunc(c.changed(commit), func(f string) bool { return languages().NeedsProof(f, nil, nil) }) {
			chosen = append(chosen, commit[:10])
		}
	}
	slices.Reverse(chosen)
	return chosen
}

func (c *checkout) changed(commit string) []string {
	return strings.Split(c.git("-c", "core.quotePath=false", "diff", "--name-only", commit+"^", commit), "\n")
}

// turn plays a commit, beside a planted file if one is named.
func (c *checkout) turn(o options, commit string, changed []string, planted string) {
	session := commit
	line := "git read-tree -u --reset " + commit
	if o.setup != "" && slices.ContainsFunc(changed, func(f string) bool {
		return languages().Of(f) != "" && !languages().IsSource(f)
	}) {
		line += " && " + o.setup
	}
	if planted != "" {
		session += "-planted"
		line += " && echo 'broken( {' >" + quote(planted)
	}
	c.play(o, session, c.git("log", "-1", "--format=%s", commit), line)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// play makes a change by a line in the agent's shell, stops, and prints a row.
func (c *checkout) play(o options, session, prompt, line string) {
	c.hook(session, "UserPromptSubmit", map[string]any{"prompt": prompt})
	c.shell(session, line)
	if o.piped != "" {
		c.shell(session, o.piped+" 2>&1 | tail -20")
	}
	answer := "let through"
	if c.stop(session) {
		answer = "SENT BACK"
		// The gate asks once for the reason of a weakened test. The trials wait until the turn has ended.
		if c.settled(session).Badge == protocol.Verified && c.stop(session) {
			answer = "SENT BACK TWICE"
		}
	}
	r := c.settled(session)
	c.hook(session, "SessionEnd", nil)
	if c.err == nil {
		fmt.Printf("%s\t%s\t%s\t%s\n", session, answer, r.Badge, strings.Join(remarks(r), " | "))
	}
}

// remarks lists what a reader needs to judge a receipt.
func remarks(r protocol.Receipt) []string {
	all := append([]string{r.Reason}, r.Notes...)
	if r.ByFolder {
		all = append(all, "BY FOLDER")
	}
	if slices.ContainsFunc(r.Changed, languages().IsTest) {
		all = append(all, "CHANGES TESTS")
	}
	for _, trial := range r.Trials {
		all = append(all, "TRIAL "+trial)
	}
	for _, flag := range r.Flags {
		all = append(all, "FLAG "+string(flag.Kind)+": "+flag.Detail)
	}
	for _, function := range r.Functions {
		all = append(all, function.Name+" "+string(function.Depth))
	}
	return all
}

var languages = sync.OnceValue(builtin.All().Languages)
