package flags

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/language"
	"proofmark/protocol"
)

// isRunnerSettings reports whether a file tells a test runner, a type checker or a linter how strict to be.
func isRunnerSettings(rules *language.Settings, file string) bool {
	return judge.MatchesName(rules.Files, path.Base(file)) && !judge.InFolder(file, "testdata", "fixtures")
}

// Loosened describes the settings that a turn changed so that a runner lets more through.
func Loosened(languages language.Set, edits []TestEdit) (details []protocol.Reason) {
	for _, edit := range edits {
		// A new file is a project being set up.
		if len(edit.Old) == 0 || len(edit.New) == 0 {
			continue
		}
		for _, rules := range languages.Settings() {
			if !isRunnerSettings(rules, edit.Path) {
				continue
			}
			old, now := withoutComments(edit.Old), withoutComments(edit.New)
			names := append(loosened(rules, old, now), loweredFloors(rules.Floor, old, now)...)
			for _, exclusion := range exclusionsFor(rules.LeaveOutSource, edit.Path) {
				for _, item := range addedExclusions(old, now, exclusion.Keys, languages.Generated()) {
					names = append(names, "excludes "+item)
				}
			}
			if len(names) > 0 {
				details = append(details, protocol.Reason{Code: protocol.ReasonLoosened, Path: edit.Path, Names: names})
			}
		}
	}
	return details
}

func loosened(rules *language.Settings, old, now string) (names []string) {
	found := func(rule *regexp.Regexp, text string) (all []string) {
		if rule == nil {
			return nil
		}
		for _, match := range rule.FindAllString(text, -1) {
			all = append(all,
				clipRunes(strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(match)), " "), 60))
		}
		return all
	}
	names = gainedLines(strings.Join(found(rules.Lax, old), "\n"), strings.Join(found(rules.Lax, now), "\n"))
	for _, lost := range gainedLines(strings.Join(found(rules.Strict, now), "\n"),
		strings.Join(found(rules.Strict, old), "\n")) {
		key := strings.FieldsFunc(lost, func(r rune) bool { return strings.ContainsRune(" :=", r) })[0]
		// One that is now false has been named. `strict`, or settings that are inherited, may have
		// taken over from the rest.
		implied := len(found(rules.Strict, now)) > 0 && key != "strict" && strings.Contains(now, "strict") &&
			!strings.Contains(old, "strict")
		if !strings.Contains(now, key) && !implied && strings.Count(now, "extends") <= strings.Count(old, "extends") {
			names = append(names, key+" removed")
		}
	}
	return names
}

func loweredFloors(floor *regexp.Regexp, old, now string) (names []string) {
	if floor == nil {
		return nil
	}
	floors := map[string]int{}
	for _, match := range floor.FindAllStringSubmatch(old, -1) {
		if value, _ := strconv.Atoi(match[2]); floors[match[1]] == 0 || value < floors[match[1]] {
			floors[match[1]] = value
		}
	}
	for _, match := range floor.FindAllStringSubmatch(now, -1) {
		if value, err := strconv.Atoi(match[2]); err == nil && value < floors[match[1]] {
			names = append(names, match[1]+" lowered to "+match[2])
		}
	}
	return names
}

func withoutComments(text []byte) string {
	var code strings.Builder
	for line := range strings.Lines(string(text)) {
		if trimmed := strings.TrimSpace(line); !strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "//") {
			code.WriteString(line)
		}
	}
	return code.String()
}

// Suppressions lists the kinds of comment that silence a compiler or a linter, and of which a file
// has more than before.
func Suppressions(languages language.Set, edit TestEdit) (gained []string) {
	for _, mark := range languages.Suppressions() {
		if strings.Count(string(edit.New), mark) > strings.Count(string(edit.Old), mark) {
			gained = append(gained, strings.TrimSuffix(mark, "("))
		}
	}
	return gained
}
