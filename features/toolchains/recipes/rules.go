package recipes

import (
	"maps"
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// recipes are the rules of a Makefile or a justfile.
type recipes struct {
	rules     map[string]*recipe
	variables map[string]string
}

type recipe struct{ needs, lines []string }

func (book recipes) rule(name string) *recipe {
	if book.rules[name] == nil {
		book.rules[name] = new(recipe)
	}
	return book.rules[name]
}

func (r *recipe) add(line string) {
	if line = strings.TrimLeft(line, " \t@+"); line != "" && line[0] != '#' {
		r.lines = append(r.lines, strings.TrimSpace(line))
	}
}

func (book recipes) checks(t *discover.Tree, dir, program string) []protocol.Check {
	var checks []protocol.Check
	for _, target := range []struct {
		name string
		kind protocol.Kind
	}{{"test", protocol.KindTest}, {"check", protocol.KindTest}, {"build", protocol.KindBuild}, {"lint", protocol.KindLint}} {
		s := discover.Script{Tree: t, Name: target.name, Kind: target.kind}
		s.Text = strings.Join(book.lines(target.name, program, map[string]bool{}), "\n")
		s.Commands = discover.Commands(s.Text)
		// A build may rest on make's own rules, and show no command at all.
		implicit := s.Text == "" && target.kind == protocol.KindBuild && book.rules["build"] != nil && len(book.rules["build"].needs) > 0
		if !implicit && !s.Usable() {
			continue
		}
		check := discover.NewCheck(dir, program+":"+target.name, s.TrueKind(), nil, program, target.name)
		check.Script = s.Text
		if s.Has(discover.WatchesOutsideCI) {
			check.Env = map[string]string{"CI": "true"}
		}
		if target.name == "check" && book.rules["test"] != nil {
			// Beside a test target, check is taken for the static checks, unless it runs the tests.
			if len(checks) > 0 && strings.Contains(s.Text, checks[0].Script) {
				check.SameAs = checks[0].ID
			} else if check.Kind == protocol.KindTest {
				check.Kind = protocol.KindLint
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// lines returns the commands of a target, after those of the targets that it needs.
func (book recipes) lines(target, program string, seen map[string]bool) []string {
	rule := book.rules[target]
	if rule == nil || seen[target] {
		return nil
	}
	seen[target] = true
	var lines []string
	for _, need := range strings.Fields(book.expand(strings.Join(rule.needs, " "))) {
		lines = append(lines, book.lines(need, program, seen)...)
	}
	for _, line := range rule.lines {
		line = book.expand(strings.ReplaceAll(line, "$(MAKE)", "make"))
		if words := strings.Fields(line); len(words) == 2 && words[0] == program && book.rules[words[1]] != nil {
			lines = append(lines, book.lines(words[1], program, seen)...)
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

// expand fills in plain variables, so that a change to one is a change to the check.
func (book recipes) expand(text string) string {
	for range 3 {
		if !discover.ContainsAny(text, "$(", "${", "{{") {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(book.variables)) {
			for _, use := range []string{"$(" + name + ")", "${" + name + "}", "{{" + name + "}}", "{{ " + name + " }}"} {
				if value := book.variables[name]; len(text)+strings.Count(text, use)*len(value) <= shell.MaxLine {
					text = strings.ReplaceAll(text, use, value)
				}
			}
		}
	}
	return text
}

// linkRepeats finds the recipes that only run other checks of their folder.
// Those are preferred, since they are known to give test counts. Such a recipe
// can prove no more than they can, and its own file.
func linkRepeats(program string) func(*discover.Tree, []protocol.Check) {
	return func(t *discover.Tree, checks []protocol.Check) { linkRecipes(t, program, checks) }
}

func linkRecipes(t *discover.Tree, program string, checks []protocol.Check) {
	byDir := map[string][]int{}
	for i, check := range checks {
		byDir[check.Cwd] = append(byDir[check.Cwd], i)
	}
	for i := range checks {
		task := &checks[i]
		if task.Ecosystem != program {
			continue
		}
		var siblings []protocol.Check
		for _, j := range byDir[task.Cwd] {
			if checks[j].Ecosystem != "make" && checks[j].Ecosystem != "just" {
				siblings = append(siblings, checks[j])
			}
		}
		task.Wraps = wrapped(*task, siblings)
		twins, foreign := checksRunBy(t, task.Script, siblings)
		twins = slices.DeleteFunc(twins, func(twin protocol.Check) bool { return twin.Kind != task.Kind })
		// Variables and build tags make it do more.
		differs := discover.ContainsAny(task.Script, "-tags", "--features", "--all-features") || setsVariable(task.Script)
		if foreign || len(twins) == 0 || slices.ContainsFunc(twins, func(twin protocol.Check) bool { return twin.ID != twins[0].ID }) {
			task.Scope.Languages = recipeLanguages(t, task.Script)
			// A recipe that does more than a check takes that check's place.
			for _, j := range byDir[task.Cwd] {
				if task.SameAs == "" && checks[j].SameAs == "" && slices.ContainsFunc(twins, func(twin protocol.Check) bool { return twin.ID == checks[j].ID }) {
					checks[j].SameAs = task.ID
				}
			}
			continue
		}
		twin := twins[0]
		task.Scope, task.DependsOn, task.After, task.NoTests = twin.Scope, twin.DependsOn, twin.After, twin.NoTests
		task.Scope.Languages = append(slices.Clone(twin.Scope.Languages), "make")
		if task.SameAs == "" && !differs {
			task.SameAs = twin.ID
		} else if i := slices.IndexFunc(checks, func(c protocol.Check) bool { return c.ID == twin.ID }); task.SameAs == "" && twin.SameAs == "" {
			checks[i].SameAs = task.ID
		}
	}
}

// recipeLanguages is languagesOf a recipe, which also proves its own file.
func recipeLanguages(t *discover.Tree, script string) []string {
	languages := t.LanguagesOf(discover.Commands(script))
	if languages == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(append(languages, "make"))))
}

// checksRunBy lists the checks that a recipe runs, and reports whether it does more than print, prepare and lint.
func checksRunBy(t *discover.Tree, script string, checks []protocol.Check) (run []protocol.Check, foreign bool) {
	take := func(is func(protocol.Check) bool) bool {
		i := slices.IndexFunc(checks, is)
		if i >= 0 {
			run = append(run, checks[i])
		}
		return i >= 0
	}
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "$(info ") || strings.HasPrefix(line, "$(warning ") {
			continue
		}
		// One command that make puts together is known by the tool that it names.
		computed := discover.ContainsAny(line, "$(", "${") && !discover.ContainsAny(line, "&&", ";") && !strings.HasPrefix(line, "echo ")
		if computed && take(func(check protocol.Check) bool {
			words := shell.Unwrap(strings.Fields(check.Command))
			return strings.Contains(line, strings.Join(words[:min(len(words), 2)], " "))
		}) {
			continue
		}
		for _, words := range discover.Commands(line) {
			if !take(func(check protocol.Check) bool { return runs(words, check) }) &&
				!discover.DoesNothing(words) && !discover.IsChore(words) && !t.Is(words, discover.Prepares|discover.Lints) {
				foreign = true
			}
		}
	}
	return run, foreign
}

// runs reports whether a command is a check's or an equivalent of it, whatever its flags.
func runs(words []string, check protocol.Check) bool {
	return slices.ContainsFunc(append([]string{check.Command}, check.Equivalents...), func(line string) bool {
		return slices.Equal(essence(words), essence(shell.Unwrap(strings.Fields(line))))
	})
}

// essence returns the words that say what a command runs.
func essence(words []string) (kept []string) {
	for _, word := range words {
		if !strings.HasPrefix(word, "-") && word != "run" && word != "." && (word == "" || word[0] < '0' || word[0] > '9') {
			kept = append(kept, strings.TrimSuffix(word, "/"))
		}
	}
	return kept
}

// wrapped returns the check whose runner a recipe starts, behind any launcher and with any arguments, or "".
func wrapped(task protocol.Check, siblings []protocol.Check) string {
	for _, sibling := range siblings {
		runner := strings.TrimSuffix(strings.Join(essence(shell.Unwrap(strings.Fields(sibling.Command))), " "), " ./...")
		if sibling.Kind == task.Kind && slices.ContainsFunc(discover.Commands(task.Script), func(words []string) bool {
			return !discover.DoesNothing(words) && !discover.HasAny(words, "install", "add") &&
				strings.Contains(" "+strings.Join(essence(words), " ")+" ", " "+runner+" ")
		}) {
			return sibling.ID
		}
	}
	return ""
}

func setsVariable(script string) bool {
	return slices.ContainsFunc(strings.Fields(script), func(word string) bool {
		return word[0] != '-' && strings.Contains(word, "=") && !discover.ContainsAny(word, "CGO_ENABLED=", "GO111MODULE=")
	})
}
