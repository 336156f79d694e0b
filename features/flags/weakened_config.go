package flags

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/features/judge"
)

// BearsOnTests reports whether WeakenedTests or Loosened needs a file: it may hold
// tests, or tell a runner which to leave out or how strict to be.
func BearsOnTests(file string) bool {
	language := judge.Language(file)
	return language == "rust" || language != "" && judge.IsTest(file) || exclusionKeys(file) != nil ||
		IsRunnerSettings(file)
}

// exclusionKeys lists the settings and flags by which a file keeps tests from running.
func exclusionKeys(file string) []string {
	name := path.Base(file)
	switch stem, _, _ := strings.Cut(name, ".config."); stem {
	case "jest", "package.json":
		return []string{"testPathIgnorePatterns"}
	case "vitest":
		return []string{"exclude"}
	case "playwright":
		return []string{"testIgnore", "grepInvert"}
	case "conftest.py":
		return []string{"collect_ignore", "collect_ignore_glob"}
	case "pytest.ini", ".pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini":
		return []string{"--ignore", "--ignore-glob", "--deselect", "norecursedirs", "-k", "-m"}
	case "build.gradle", "build.gradle.kts":
		return []string{"excludeTestsMatching", "excludeTags"}
	}
	return nil
}

// newExclusions lists what an edit adds to the tests that a runner leaves out.
func newExclusions(edit TestEdit) []string {
	keys := exclusionKeys(edit.Path)
	if keys == nil || len(edit.New) > maxTestFileBytes {
		return nil
	}
	old, now := withoutComments(edit.Old), withoutComments(edit.New)
	added := addedExclusions(old, now, keys)
	drops := func(text string) int { return len(droppingHook().FindAllStringIndex(text, -1)) }
	if path.Base(edit.Path) == "conftest.py" && drops(now) > drops(old) {
		added = append(added, "the tests that its hook drops")
	}
	return added
}

// droppingHook matches the code by which a hook of pytest takes tests out of a run, and not one
// that only sorts them.
var droppingHook = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`def pytest_ignore_collect\(|\.pytest_deselected\(|` +
		`def pytest_collection_modifyitems\((?s:.*?)(?:items\[:\] *= *\[[^\]]*\sif\s|items\.remove\()`)
})

func addedExclusions(old, now string, keys []string) (added []string) {
	known := exclusions(old, keys)
	for _, item := range exclusions(now, keys) {
		generated := slices.ContainsFunc(strings.Split(item, "/"), func(folder string) bool {
			return slices.Contains([]string{"node_modules", "dist", "build", ".next", ".git", ".venv", "venv", ".tox"},
				folder)
		})
		if item = clipRunes(item, 80); !generated && !slices.Contains(known, item) && !slices.Contains(added, item) {
			added = append(added, item)
		}
	}
	return added
}

// exclusions reads the values that follow the keys: a list in brackets, one
// word after a flag, or else the rest of the line.
func exclusions(text string, keys []string) []string {
	var items []string
	for _, key := range keys {
		for start := 0; ; {
			i := strings.Index(text[start:], key)
			if i < 0 {
				break
			}
			before := text[:start+i]
			start += i + len(key)
			rest := strings.TrimPrefix(strings.TrimPrefix(text[start:], ".append"), ".extend")
			// Vitest's coverage has an exclude of its own.
			inCoverage := key == "exclude" && strings.LastIndex(before, "coverage") > strings.LastIndex(before, "}")
			if rest == "" || !strings.ContainsAny(rest[:1], ` "':=(`) || inCoverage {
				continue
			}
			rest, end := strings.TrimLeft(rest, ` "':=(+`), "\n"
			if strings.HasPrefix(rest, "[") {
				end = "]"
			}
			value, _, _ := strings.Cut(rest[:min(len(rest), 4096)], end)
			words := strings.FieldsFunc(value, func(r rune) bool {
				return strings.ContainsRune(" \t\r\n\"'`,[]();", r)
			})
			if strings.HasPrefix(key, "--") {
				words = words[:min(len(words), 1)]
			} else if strings.HasPrefix(key, "-") {
				words = negated(words)
			}
			items = append(items, slices.DeleteFunc(words, func(word string) bool {
				return strings.HasPrefix(word, "...")
			})...)
		}
	}
	return items
}

// negated returns the names that one of pytest's expressions rules out, as in "not slow and not db".
func negated(words []string) (names []string) {
	for i := 1; i < len(words) && !strings.HasPrefix(words[i-1], "-"); i++ {
		if strings.Trim(words[i-1], `\`) == "not" {
			names = append(names, strings.Trim(words[i], `\`))
		}
	}
	return names
}
