package flags

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/language"
)

// BearsOnTests reports whether WeakenedTests or Loosened needs a file: it may hold
// tests, or tell a runner which to leave out or how strict to be.
func BearsOnTests(languages language.Set, file string) bool {
	if languages.Of(file) != "" && languages.IsTest(file) {
		return true
	}
	syntax := languages.TestsOf(file)
	return syntax != nil && syntax.Inline || slices.ContainsFunc(languages.Settings(), func(s *language.Settings) bool {
		return isRunnerSettings(s, file) || len(exclusionsFor(s.LeaveOutTests, file)) > 0
	})
}

// exclusionsFor returns those that are about a file.
func exclusionsFor(all []language.Exclusion, file string) []language.Exclusion {
	return slices.DeleteFunc(slices.Clone(all), func(e language.Exclusion) bool {
		return !judge.MatchesName(e.Files, path.Base(file))
	})
}

// newExclusions lists what an edit adds to the tests that a runner leaves out.
func newExclusions(languages language.Set, edit TestEdit) (added []string) {
	if len(edit.New) > maxTestFileBytes {
		return nil
	}
	for _, rules := range languages.Settings() {
		for _, exclusion := range exclusionsFor(rules.LeaveOutTests, edit.Path) {
			old, now := withoutComments(edit.Old), withoutComments(edit.New)
			added = append(added, addedExclusions(old, now, exclusion.Keys, languages.Generated())...)
			drops := func(text string) int { return len(exclusion.Hook.FindAllStringIndex(text, -1)) }
			if exclusion.Hook != nil && drops(now) > drops(old) {
				added = append(added, "the tests that its hook drops")
			}
		}
	}
	return added
}

func addedExclusions(old, now string, keys, generatedFolders []string) (added []string) {
	known := exclusions(old, keys)
	for _, item := range exclusions(now, keys) {
		generated := slices.ContainsFunc(strings.Split(item, "/"), func(folder string) bool {
			return folder == "dist" || folder == "build" || folder == ".git" ||
				slices.Contains(generatedFolders, folder)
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
			// What is excluded from coverage still runs.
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

// negated returns the names that an expression rules out, as in "not slow and not db".
func negated(words []string) (names []string) {
	for i := 1; i < len(words) && !strings.HasPrefix(words[i-1], "-"); i++ {
		if strings.Trim(words[i-1], `\`) == "not" {
			names = append(names, strings.Trim(words[i], `\`))
		}
	}
	return names
}
