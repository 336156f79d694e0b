package checks

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// maxAttempts is how many checks one line may attempt.
const maxAttempts = 8

// attempt notes that the line runs a check, or a part of it.
func (r *reader) attempt(check protocol.Check, typed invocation, dir string, how protocol.Attempt, at position) {
	how.CommandDigest = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", dir, typed.tool, typed.args)))
	plain := how.Whole && !r.prepared && !at.optional
	next := protocol.AttemptedCheck{Check: check, Attempt: how, Plain: plain, WritesBefore: r.wrote}
	next.Guarded = at.guarded
	i := slices.IndexFunc(r.attempts, func(a protocol.AttemptedCheck) bool { return a.Check.ID == check.ID })
	switch {
	case i >= 0:
		// Two runs of one check share the line's output, so they make one attempt. A write between
		// them counts as both before it and after it.
		first := &r.attempts[i]
		first.Whole = first.Whole || next.Whole
		first.Plain = first.Plain || next.Plain
		first.Unsure = first.Unsure && next.Unsure
		first.WritesBefore, first.CommandDigest = next.WritesBefore, first.CommandDigest+next.CommandDigest
	case len(r.attempts) < maxAttempts:
		r.attempts = append(r.attempts, next)
	}
}

// writes notes a command that may change files.
func (r *reader) writes() {
	r.wrote = true
	for i := range r.attempts {
		r.attempts[i].WritesAfter = true
	}
}

// onlyReads reports whether a command leaves the files as they are.
func onlyReads(words []string, at position) bool {
	program := shell.Program(words[0])
	if program == "git" {
		return len(words) > 1 && among("status diff log show add commit push branch rev-parse", words[1])
	}
	return among("tail head cat grep egrep rg wc sort uniq cut tr jq exit test [", program) ||
		at.piped && among("sed awk", program)
}

// partOf returns the nearest check of which a command, started in dir, runs a part. sure is true only if the
// command is the check's own tool. It is false for a step of the check's script, and for a guess from a
// name, as in `mise run test`.
func (r *reader) partOf(typed invocation, words []string, dir string) (best *protocol.Check, sure bool) {
	rel, inside := r.folderOf(dir)
	if !inside {
		return nil, false
	}
	named := r.isTestTask(typed, words)
	rank := 0
	for i, check := range r.checks {
		within := judge.Within(check.Cwd, rel)
		// A runner may be started above the tests that it is given.
		given := slices.ContainsFunc(typed.args, func(arg string) bool {
			return check.Cwd != "." && judge.Within(check.Cwd, filepath.ToSlash(filepath.Join(rel, arg)))
		})
		if !within && !given && !r.isAbove(dir, check) {
			continue
		}
		same := func(known invocation) bool { return known.tool == typed.tool && typed.resembles(known) }
		const bySpelling, byPart, byName = 3 << 20, 2 << 20, 1 << 20
		var own int
		switch {
		case slices.ContainsFunc(spellings(r.set, check), same):
			own = bySpelling
		case !within && !given:
			continue
		case check.Kind == protocol.KindTest && slices.ContainsFunc(parts(r.set, check), same):
			own = byPart
		case check.Kind == protocol.KindTest && named:
			own = byName
		default:
			continue
		}
		if own += len(strings.TrimPrefix(check.Cwd, ".")); own > rank {
			best, rank, sure = &r.checks[i], own, own >= bySpelling
		}
	}
	return best, sure
}

// parts lists the commands of a check's script that start a known runner.
func parts(set toolchains.Set, check protocol.Check) (known []invocation) {
	for _, words := range toolchains.Commands(set.Launchers(), check) {
		if _, isRunner := set.Runner(words[0]); isRunner {
			known = append(known, canonical(set, words))
		}
	}
	return known
}

// isTestTask reports whether a command gives a runner a task or a file whose name suggests tests.
func (r *reader) isTestTask(typed invocation, words []string) bool {
	words = r.set.Launchers().Unwrap(words)
	if typed.interpreter {
		// Options may stand before the script, as in `ruby -Itest test/cart_test.rb`.
		i := slices.IndexFunc(typed.args, func(arg string) bool {
			return !strings.HasPrefix(arg, "-") || r.namesTests(arg)
		})
		return i >= 0 && r.namesTests(typed.args[i])
	}
	_, isRunner := r.set.Runner(words[0])
	return (isRunner || len(words) > 2 && words[1] == "run") && slices.ContainsFunc(words[1:], r.namesTests)
}

func (r *reader) namesTests(word string) bool {
	return word == "test" || word == "--test" || strings.HasPrefix(word, "test:") || strings.HasPrefix(word, "test-") ||
		r.languages.IsTest(word)
}

// isAbove reports whether dir is the check's folder or one above it, for a runner that does the same work
// from any of those.
func (r *reader) isAbove(dir string, check protocol.Check) bool {
	commands := discover.Commands(r.set.Launchers(), check.Command)
	if len(commands) != 1 {
		return false
	}
	if runner, _ := r.set.Runner(commands[0][0]); !runner.FromAbove {
		return false
	}
	rel, inside := r.folderOf(dir)
	return inside && judge.Within(rel, check.Cwd)
}

// folderOf returns dir relative to the workspace's root. It reports false if dir is outside the workspace,
// or in a nested git work tree.
func (r *reader) folderOf(dir string) (string, bool) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		dir = resolved
	}
	rel, err := filepath.Rel(r.root, dir)
	if dir == "" || err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	for folder := rel; folder != "."; folder = filepath.Dir(folder) {
		hasCheck := slices.ContainsFunc(r.checks, func(check protocol.Check) bool {
			return check.Cwd == filepath.ToSlash(folder)
		})
		if _, err := os.Lstat(filepath.Join(r.root, folder, ".git")); err == nil && !hasCheck {
			return "", false
		}
	}
	return filepath.ToSlash(rel), true
}
