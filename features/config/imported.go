package config

import (
	"slices"
	"strings"
	"unicode"

	"proofmark/protocol"
)

// implied returns the entries by which a Z Engine file keeps its meaning, where no file sets their keys.
// Z Engine has no cycles, runs only tests unasked, and in its report mode runs nothing.
func (s *stack) implied(entries []entry) (implied []entry) {
	imply := func(by entry, key string, value any) {
		if !slices.ContainsFunc(entries, func(e entry) bool { return e.key == key }) {
			by.key, by.item, by.value = key, "", value
			implied = append(implied, by)
		}
	}
	if i := slices.IndexFunc(s.entries, func(e entry) bool {
		return e.from.dialect == zEngine && e.key != "ui.receipt"
	}); i >= 0 {
		imply(s.entries[i], "verification.autoChecks", []any{"test"})
	}
	switch mode, by := modeOf(entries); {
	case by.key == "" || by.from.dialect != zEngine:
	case mode == protocol.ModeAssist:
		imply(by, keyBackground, false)
	case mode == protocol.ModeEnforce:
		for _, platform := range s.ws.Platforms {
			named := slices.ContainsFunc(entries, func(e entry) bool { return under(e.key, platform.Name) })
			if platform.OnByDefault && !named {
				imply(by, platform.Name+".enable", false)
			}
		}
	}
	return implied
}

// kindByWords guesses the kind of an IronBee check, which has none, from its name and command. If
// they do not say, it stays custom: a scan for secrets, for example, must pass but proves no file.
func kindByWords(check protocol.Check) protocol.Kind {
	text := strings.ToLower(check.ID + " " + check.Command)
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, kind := range []struct {
		kind  protocol.Kind
		words string
	}{
		{protocol.KindLint, "lint eslint ruff flake8 clippy vet biome audit"},
		{protocol.KindFormat, "format fmt prettier black gofmt"},
		{
			protocol.KindTest,
			"test tests unit e2e integration smoke spec suite pytest unittest jest vitest mocha rspec phpunit ctest",
		},
		{protocol.KindTypecheck, "typecheck types type tsc mypy pyright"},
		{protocol.KindBuild, "build compile"},
	} {
		if slices.ContainsFunc(strings.Fields(kind.words), func(word string) bool {
			return slices.Contains(words, word)
		}) {
			return kind.kind
		}
	}
	return protocol.KindCustom
}
