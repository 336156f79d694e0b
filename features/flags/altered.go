package flags

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// AlteredScripts returns the checks whose script differs between the start of
// a turn and its end: a manifest's script or recipe, or a script file that
// the check calls. A check that vanished while its folder stayed counts too, as
// does a script that is new to code that was there before.
func AlteredScripts(
	languages language.Set, before, after []protocol.Check, changes []protocol.Change, agentFolders ...string,
) map[string]bool {
	altered := map[string]bool{}
	oldScripts, ids, folders := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, check := range after {
		ids[check.ID], folders[check.Cwd] = true, true
	}
	for _, old := range before {
		oldScripts[old.ID] = old.Script
		if !ids[old.ID] && old.Script != "" && folders[old.Cwd] {
			altered[old.ID] = true
		}
	}
	harnesses := slices.DeleteFunc(slices.Clone(changes), func(change protocol.Change) bool {
		return change.Old.Blob == change.New.Blob || !isHarness(languages, change.Path)
	})
	for _, check := range after {
		oldScript, existed := oldScripts[check.ID]
		added := !existed && check.Script != "" && judge.Proves(check)
		rewritten := existed && oldScript != check.Script
		for _, change := range harnesses {
			if existed && calls(languages, check, change.Path) {
				added, rewritten = true, rewritten || change.Old.Blob != ""
			}
		}
		if rewritten || added && changesOldCode(languages, check, changes, agentFolders) {
			altered[check.ID] = true
		}
	}
	return altered
}

// changesOldCode reports whether the check's project existed before the changes. A README beside
// it, or a workspace's lock file above it, does not count.
func changesOldCode(
	languages language.Set, check protocol.Check, changes []protocol.Change, agentFolders []string,
) bool {
	return slices.ContainsFunc(changes, func(change protocol.Change) bool {
		return change.Old.Blob != "" && judge.Within(check.Cwd, change.Path) &&
			languages.Covers(check, change.Path) && languages.NeedsProof(change.Path, nil, nil, agentFolders...)
	})
}

// isHarness reports whether a file is a script that does the checking, as far
// as its name tells, and not the program that is checked.
func isHarness(languages language.Set, file string) bool {
	name, kind := strings.ToLower(path.Base(file)), languages.Of(file)
	if kind == "" && path.Ext(name) == "" {
		kind = "shell"
	}
	tool := judge.InFolder(file, "scripts", "script", "ci", ".ci", "hack", "tools")
	if languages.IsTest(file) {
		// A test in another language than the shell's is only a test.
		return kind == "shell" || kind != "" && (tool || strings.HasPrefix(name, "run"))
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("._-", r) })
	return kind != "" && (tool || slices.ContainsFunc(words, func(word string) bool {
		word = strings.TrimPrefix(word, "run")
		return strings.HasPrefix(word, "test") || strings.HasSuffix(word, "tests") ||
			strings.HasSuffix(word, "unittest") || strings.HasSuffix(word, "selftest") ||
			slices.Contains([]string{"check", "checks", "verify", "lint", "build", "e2e", "ci", "suite"}, word)
	}))
}

// calls reports whether a check's command or script runs a file, as opposed to
// handing it to some other program.
func calls(languages language.Set, check protocol.Check, file string) bool {
	text := strings.NewReplacer("$(CURDIR)", ".", "$(PWD)", ".", "${PWD}", ".", "$$PWD", ".", "$PWD", ".").
		Replace(check.Command + "\n" + check.Script)
	for line := range strings.Lines(text) {
		dirs := []string{check.Cwd}
		for _, command := range strings.FieldsFunc(strings.TrimLeft(line, "-@"), func(r rune) bool {
			return strings.ContainsRune(";&|():", r)
		}) {
			words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command))
			if len(words) == 2 && words[0] == "cd" {
				dirs = append(dirs, path.Join(dirs[len(dirs)-1], words[1]))
			}
			for _, word := range started(languages, words, path.Ext(file)) {
				if slices.ContainsFunc(dirs, func(dir string) bool { return path.Join(dir, word) == file }) {
					return true
				}
			}
		}
	}
	return false
}

// started returns a command's words as far as the first that does not merely lead to a program.
// The name of a module becomes that of its file, with the given ending.
func started(languages language.Set, words []string, ending string) []string {
	for i, word := range words {
		switch previous := words[max(i-1, 0)]; {
		case word == "-n": // The shell only reads the file.
			return words[:i]
		case i > 0 && previous == "-m": // The words begin with a flag where a variable names the program.
			return append(words[:i:i], strings.ReplaceAll(word, ".", "/")+ending)
		case strings.HasPrefix(word, "-"), strings.Contains(word, "="), word[0] >= '0' && word[0] <= '9':
		case strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && previous != "--":
			// It may be the flag's value.
		case !languages.IsInterpreter(strings.TrimRight(path.Base(word), "0123456789.")) &&
			!slices.Contains(strings.Fields(". source run exec env timeout time if then do"), path.Base(word)):
			return words[:i+1]
		}
	}
	return words
}

// AlteredSettings compares the settings at a turn's start with later ones. It
// returns the configured checks that are new or different, and whether
// anything that bears on the gate differs.
func AlteredSettings(start, now protocol.Settings) (checks []string, changed bool) {
	// A person's trust changes what is withheld, and is no edit.
	if start.Trusted != now.Trusted {
		return nil, false
	}
	start = secrets.Reveal(start, now.Secrets)
	for _, check := range now.Checks {
		if !slices.ContainsFunc(start.Checks, func(old protocol.Check) bool { return sameWork(old, check) }) {
			checks = append(checks, check.ID)
		}
	}
	changed = len(checks) > 0 || len(start.Checks) != len(now.Checks) ||
		start.Mode != now.Mode || start.Strict != now.Strict || start.Fix != now.Fix ||
		start.MaxRetries != now.MaxRetries ||
		start.LineProof != now.LineProof || !sameAutoChecks(start, now) ||
		!slices.Equal(start.Ignore, now.Ignore) || !slices.Equal(start.IgnoredVerifyPatterns, now.IgnoredVerifyPatterns)
	changed = changed || slices.ContainsFunc(now.KnownFailures, func(k protocol.KnownFailure) bool {
		return !slices.Contains(start.KnownFailures, k)
	})
	for name, old := range start.Platforms {
		platform := now.Platforms[name]
		changed = changed || old.Enable != platform.Enable ||
			!reflect.DeepEqual(old.VerifyPatterns, platform.VerifyPatterns) ||
			!slices.Equal(old.AdditionalVerifyPatterns, platform.AdditionalVerifyPatterns)
	}
	return checks, changed
}

// sameAutoChecks ignores the change of default since release 0.1.0, for a turn that began under
// that release.
func sameAutoChecks(start, now protocol.Settings) bool {
	return slices.Equal(start.AutoChecks, now.AutoChecks) ||
		now.AutoByDefault && slices.Equal(start.AutoChecks, []string{"test"})
}

func sameWork(a, b protocol.Check) bool {
	sameEnv := len(a.Env) == 0 && len(b.Env) == 0 || reflect.DeepEqual(a.Env, b.Env)
	return a.ID == b.ID && a.Kind == b.Kind && a.Command == b.Command && a.Cwd == b.Cwd && sameEnv &&
		a.Required == b.Required && a.Conclusive == b.Conclusive && slices.Equal(a.Paths, b.Paths)
}
