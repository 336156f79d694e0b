package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// packageScript is a package.json script or a Deno task.
type packageScript struct{ discover.Script }

// usableScripts picks the scripts that end by themselves, change no file and
// do something. If several names mean the same job, the first usable one wins.
func usableScripts(t *discover.Tree, bodies map[string]string) []packageScript {
	var scripts []packageScript
	for _, job := range []struct {
		kind  protocol.Kind
		names []string
	}{
		{protocol.KindTest, []string{"test", "test:ci", "test:run", "test:unit", "test-unit"}},
		{protocol.KindBuild, []string{"build"}},
		{protocol.KindTypecheck, []string{"typecheck", "type-check", "check-types", "tsc"}},
		{protocol.KindLint, []string{"check"}},
		{protocol.KindLint, []string{"lint", "lint:check"}},
		{protocol.KindFormat, []string{"format:check", "fmt:check", "prettier:check", "format", "fmt", "prettier"}},
	} {
		for _, name := range job.names {
			s := packageScript{discover.Script{Tree: t, Name: name, Kind: job.kind}}
			if s.follow(bodies, name); s.Usable() && !s.foreign() {
				s.Kind = s.TrueKind()
				scripts = append(scripts, s)
				break
			}
		}
	}
	return scripts
}

// warnOfUnusedTest says why a package with a test script has no test check.
func warnOfUnusedTest(t *discover.Tree, dir string, bodies map[string]string, usable []packageScript) {
	s := packageScript{discover.Script{Tree: t, Name: "test", Kind: protocol.KindTest}}
	s.follow(bodies, "test")
	if slices.ContainsFunc(usable, func(s packageScript) bool { return s.Kind == protocol.KindTest }) {
		return
	}
	why := "rewrites files"
	if s.Has(discover.Watches) {
		why = "never ends by itself"
	} else if s.Has(discover.Publishes) {
		why = "publishes or deploys"
	} else if !s.Has(discover.Rewrites) {
		return
	}
	t.Warn("the test script of " + path.Join(dir, "package.json") + " was passed over, as it " + why +
		": add a test:ci script that only runs the tests once")
}

func (s *packageScript) follow(bodies map[string]string, name string) {
	body, ok := bodies[name]
	if !ok || slices.Contains(s.Called, name) {
		return
	}
	s.Called = append(s.Called, name)
	s.Text = strings.TrimPrefix(s.Text+"\n"+body, "\n")
	for _, words := range shell.Commands(body) {
		if words = discover.BareCommand(s.Tree.Launchers, words); len(words) == 0 {
			continue
		}
		names, extra := calledScripts(bodies, words)
		if len(names) == 0 || fansOut(words) {
			s.Commands = append(s.Commands, words)
			continue
		}
		before := len(s.Commands)
		for _, called := range names {
			s.follow(bodies, called)
		}
		if len(s.Commands) > before {
			s.Commands[before] = slices.Concat(s.Commands[before], extra)
		}
	}
	s.follow(bodies, "pre"+name)
	s.follow(bodies, "post"+name)
}

// calledScripts returns the scripts of the same manifest that a command runs,
// and the arguments that it passes on.
func calledScripts(bodies map[string]string, words []string) (names, extra []string) {
	switch words[0] {
	case "npm", "pnpm", "yarn", "bun", "deno", "node":
		if len(words) > 1 && words[1] == "test" && (words[0] == "bun" || words[0] == "deno") {
			return nil, nil
		}
		for i, word := range words[1:] {
			if _, ok := bodies[word]; ok && (words[0] != "node" || words[i] == "--run") {
				return []string{word}, words[i+2:]
			}
			if word != "run" && word != "run-script" && word != "task" && !strings.HasPrefix(word, "-") {
				break
			}
		}
	case "run-s", "run-p", "npm-run-all", "concurrently":
		for _, word := range words[1:] {
			for _, prefix := range []string{"npm:", "pnpm:", "yarn:", "npm run "} {
				word = strings.TrimPrefix(word, prefix)
			}
			for _, name := range slices.Sorted(maps.Keys(bodies)) {
				if matched, _ := path.Match(word, name); matched {
					names = append(names, name)
				}
			}
		}
	}
	return names, nil
}

// foreign reports whether the script only runs another language's tools. It
// would prove JavaScript that it never loads, and those tools are found by themselves.
func (s packageScript) foreign() bool {
	lints := func(words []string) bool { return s.Tree.Is(words, discover.Lints) }
	languages := s.Tree.LanguagesOf(slices.DeleteFunc(slices.Clone(s.Commands), lints))
	return languages != nil && !slices.Contains(languages, "javascript")
}

// languages are those that the script reads. Tests and type checks load no style sheet or page.
func (s packageScript) languages() []string {
	if s.Kind == protocol.KindTest || s.Kind == protocol.KindTypecheck {
		return []string{"javascript"}
	}
	return []string{"javascript", "web"}
}
