package flags

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"proofmark/features/judge"
	"proofmark/protocol"
)

// looseningRules read a runner's settings as text, whatever their format.
type looseningRules struct {
	// lax matches a setting that lets more through, and strict one that lets less.
	lax, strict *regexp.Regexp
	// floor matches a least share of coverage: its name, then its value.
	floor *regexp.Regexp
}

var loosening = sync.OnceValue(func() looseningRules {
	const (
		is     = `["']?\s*[:=]\s*["']?`
		strict = `(?:strict\w*|noImplicit\w+|noUnused\w+|noUnchecked\w+|noEmitOnError|checkJs|(?:disallow|warn` +
			`|check)_\w+)`
		lax = `(?:noCheck|passWithNoTests|dangerouslyIgnoreUnhandledErrors|ignoreBuildErrors|ignoreDuringBuilds` +
			`|ignore_errors|` +
			`ignore_missing_imports|ignoreFailures|testFailureIgnore|skipTests)`
	)
	return looseningRules{
		lax: regexp.MustCompile(`\b` + strict + is + `(?i:false)|\b` + lax + `(?:` + is +
			`|>)(?i:true)|\btypeCheckingMode` + is + `off` +
			`|\bdisable_error_code\b.*|[\w@/-]+["']?\s*:\s*["']off["']|\breport\w+` + is + `(?:none|false)`),
		strict: regexp.MustCompile(`\b` + strict + is + `(?i:true)`),
		floor:  regexp.MustCompile(`\b(fail[_-]under|branches|functions|lines|statements)` + is + `(\d+)`),
	}
})

// IsRunnerSettings reports whether a file tells a test runner, a type checker or a linter how strict to be.
func IsRunnerSettings(file string) bool {
	name := path.Base(file)
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	return !judge.InFolder(file, "testdata", "fixtures") &&
		(strings.Contains(name, ".config.") || slices.Contains(strings.Fields(
			"tsconfig jsconfig eslintrc mocharc nycrc coveragerc pyrightconfig"),
			stem) || slices.Contains(strings.Fields(
			"mypy.ini .mypy.ini pytest.ini pyproject.toml setup.cfg tox.ini deno.json biome.json pom.xml build.gradle "+
				"build.gradle.kts"), name))
}

// Loosened describes the settings that a turn changed so that a runner lets more through.
func Loosened(edits []TestEdit) (details []protocol.Reason) {
	for _, edit := range edits {
		// A new file is a project being set up.
		if !IsRunnerSettings(edit.Path) || len(edit.Old) == 0 || len(edit.New) == 0 {
			continue
		}
		excludes := strings.HasPrefix(path.Base(edit.Path), "tsconfig")
		if names := loosened(withoutComments(edit.Old), withoutComments(edit.New), excludes); len(names) > 0 {
			details = append(details, protocol.Reason{Code: protocol.ReasonLoosened, Path: edit.Path, Names: names})
		}
	}
	return details
}

func loosened(old, now string, excludes bool) (names []string) {
	rules := loosening()
	found := func(rule *regexp.Regexp, text string) (all []string) {
		for _, match := range rule.FindAllString(text, -1) {
			all = append(all,
				clipRunes(strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(match)), " "), 60))
		}
		return all
	}
	names = gainedLines(strings.Join(found(rules.lax, old), "\n"), strings.Join(found(rules.lax, now), "\n"))
	for _, lost := range gainedLines(strings.Join(found(rules.strict, now), "\n"),
		strings.Join(found(rules.strict, old), "\n")) {
		key := strings.FieldsFunc(lost, func(r rune) bool { return strings.ContainsRune(" :=", r) })[0]
		// One that is now false has been named. `strict`, or settings that are inherited, may have
		// taken over from the rest.
		implied := len(found(rules.strict, now)) > 0 && key != "strict" && strings.Contains(now, "strict") &&
			!strings.Contains(old, "strict")
		if !strings.Contains(now, key) && !implied && strings.Count(now, "extends") <= strings.Count(old, "extends") {
			names = append(names, key+" removed")
		}
	}
	floors := map[string]int{}
	for _, match := range rules.floor.FindAllStringSubmatch(old, -1) {
		if value, _ := strconv.Atoi(match[2]); floors[match[1]] == 0 || value < floors[match[1]] {
			floors[match[1]] = value
		}
	}
	for _, match := range rules.floor.FindAllStringSubmatch(now, -1) {
		if value, err := strconv.Atoi(match[2]); err == nil && value < floors[match[1]] {
			names = append(names, match[1]+" lowered to "+match[2])
		}
	}
	if excludes {
		for _, item := range addedExclusions(old, now, []string{"exclude"}) {
			names = append(names, "excludes "+item)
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
func Suppressions(edit TestEdit) (gained []string) {
	for _, mark := range []string{
		"@ts-nocheck", "@ts-ignore", "@ts-expect-error", "eslint-disable", "biome-ignore", "deno-lint-ignore",
		"$FlowFixMe",
		"type: ignore", "type:ignore", "mypy: ignore-errors", "mypy: disable-error-code", "pyright: ignore", "noqa",
		"pylint: disable",
		"nolint", "lint:ignore", "#[allow(", "#![allow(", "@SuppressWarnings", "@Suppress(",
		"#pragma warning disable", "NOLINT", "rubocop:disable", "@phpstan-ignore", "phpcs:ignore",
	} {
		if strings.Count(string(edit.New), mark) > strings.Count(string(edit.Old), mark) {
			gained = append(gained, strings.TrimSuffix(mark, "("))
		}
	}
	return gained
}
