package ruby

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// only narrows a check that is one plain call of a test runner, with no filter of its own.
func only(launchers shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := toolchains.SoleCommand(check, "bundle", "ruby", "rspec", "rake", "rails")
	if len(words) == 0 || len(tests) == 0 {
		return check, false
	}
	var args []string
	switch bare := launchers.Unwrap(words); {
	case slices.Equal(bare, []string{"rspec"}):
		args = pick(check, tests, rspecExamples)
	case slices.Equal(bare, []string{"rails", "test"}):
		args = pick(check, tests, methodFilter)
	case slices.Equal(bare, []string{"rake", "test"}) && tests[0].Name != "":
		// Rake pastes these options into a shell line.
		if filter := pick(check, tests, methodFilter); filter != nil {
			args = []string{`TESTOPTS="` + filter[0] + `"`}
		}
	}
	return toolchains.WithWords(check, append(words, args...)...), args != nil
}

// pick returns the arguments for tests that all have names, or else for whole files. It returns nil for a mixture.
func pick(check protocol.Check, tests []protocol.TestResult, byName func(names []string) []string) []string {
	var names, files []string
	for _, test := range tests {
		if test.Name != "" {
			names = append(names, test.Name)
		} else if file, err := filepath.Rel(check.Cwd, test.Path); err == nil && strings.HasSuffix(file, ".rb") {
			files = append(files, "./"+filepath.ToSlash(file))
		}
	}
	switch len(tests) {
	case len(names):
		return byName(names)
	case len(files):
		return files
	}
	return nil
}

// rspecExamples picks the examples whose descriptions hold one of the names.
func rspecExamples(names []string) (args []string) {
	for _, name := range names {
		// An example with no description gets one only as it runs, so its whole group is picked.
		for _, generated := range []string{" is expected ", " should ", " example at ./", "…"} {
			name, _, _ = strings.Cut(name, generated)
		}
		args = append(args, "--example="+name)
	}
	return args
}

// methodFilter picks the tests of Minitest or test-unit by their methods, in whichever classes have them.
func methodFilter(names []string) []string {
	// These would end the pattern, or mean something to a shell between double quotes.
	escape := strings.NewReplacer(" ", `\x20`, `"`, `\x22`, "/", `\x2f`, "`", `\x60`, `\$`, `\x24`, `\\`, `\x5c`)
	methods := make([]string, len(names))
	for i, name := range names {
		m := testMethod.Match(name)
		if m == nil || strings.HasSuffix(name, "…") {
			return nil
		}
		methods[i] = escape.Replace(regexp.QuoteMeta(m[1] + m[2]))
	}
	return []string{`--name=/\A(?:` + strings.Join(methods, "|") + `)\z/`}
}
