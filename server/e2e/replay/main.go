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
	"os"
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/protocol"
)

type options struct {
	program, setup, piped, trials string
	commits, planted              int
}

func main() {
	var o options
	flag.StringVar(&o.program, "proofmark", "proofmark", "the `program` to try")
	flag.StringVar(&o.setup, "setup", "",
		"a shell `line` that brings the dependencies up to date, run after each change of a manifest")
	flag.StringVar(&o.piped, "piped", "",
		"replay in assist mode, with the agent piping this test `command` through tail")
	flag.StringVar(&o.trials, "trials", "", "a value for verification.trials")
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
	state, err := os.MkdirTemp("", "proofmark-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)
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
			return judge.IsSource(f) && !judge.IsTest(f)
		}); j >= 0 && o.planted > 0 {
			o.planted--
			c.reset(commit + "^")
			// The name keeps Go from building it, as nothing loads it in the other languages.
			c.turn(o, commit, changed, path.Join(path.Dir(changed[j]), "planted_plan9"+path.Ext(changed[j])))
		}
	}
	return nil
}

// commits lists the newest commits of the main line that change code, oldest first.
func (c *checkout) commits(count int) []string {
	var chosen []string
	for commit := range strings.FieldsSeq(c.git("rev-list", "--first-parent", "--min-parents=1", "--max-count=500",
		"HEAD")) {
		if len(chosen) < count &&
			slices.ContainsFunc(c.changed(commit), func(f string) bool { return judge.NeedsProof(f, nil, nil) }) {
			chosen = append(chosen, commit[:10])
		}
	}
	slices.Reverse(chosen)
	return chosen
}

func (c *checkout) changed(commit string) []string {
	return strings.Split(c.git("-c", "core.quotePath=false", "diff", "--name-only", commit+"^", commit), "\n")
}

// turn makes a commit's change in the agent's shell, stops, and prints a row.
func (c *checkout) turn(o options, commit string, changed []string, planted string) {
	session, label := commit, commit
	line := "git read-tree -u --reset " + commit
	if o.setup != "" && slices.ContainsFunc(changed, func(f string) bool {
		return judge.Language(f) != "" && !judge.IsSource(f)
	}) {
		line += " && " + o.setup
	}
	if planted != "" {
		session, label = commit+"-planted", commit+" + "+planted
		line += " && echo 'broken( {' >'" + strings.ReplaceAll(planted, "'", `'\''`) + "'"
	}
	c.hook(session, "UserPromptSubmit", map[string]any{"prompt": c.git("log", "-1", "--format=%s", commit)})
	c.shell(session, line)
	if o.piped != "" {
		c.shell(session, o.piped+" 2>&1 | tail -20")
	}
	answer := "let through"
	if strings.Contains(c.hook(session, "Stop", map[string]any{"last_assistant_message": "Done. The tests pass."}),
		`"block"`) {
		answer = "SENT BACK"
	}
	r := c.settled(session)
	c.hook(session, "SessionEnd", nil)
	remarks := append([]string{r.Reason}, r.Notes...)
	for _, flag := range r.Flags {
		remarks = append(remarks, "FLAG "+string(flag.Kind)+": "+flag.Detail)
	}
	if c.err == nil {
		fmt.Printf("%s\t%s\t%s\t%s\n", label, answer, r.Badge, strings.Join(remarks, " | "))
	}
}
