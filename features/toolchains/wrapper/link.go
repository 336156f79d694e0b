package wrapper

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// Link returns the discover.Ecosystem.Link of a wrapper. It relates each of its checks to the
// others of the same folder. A task that only repeats one of those, or a part of it, gives way to it,
// since the tool's own output is known to hold test counts. A task that does more takes its place.
//
// ownFiles name the wrapper's files, if their language does not show that they are its own.
// A change to one of them then runs the task, and not the check that the task gives way to.
func Link(ecosystem string, ownFiles ...string) func(*discover.Tree, []protocol.Check) {
	return LinkFiles(ecosystem, func(t *discover.Tree, task protocol.Check) []string {
		return t.Present(task.Cwd, ownFiles...)
	})
}

// LinkFiles is Link for a wrapper whose files have no fixed names. ownFiles returns the paths of those
// that define a task.
func LinkFiles(
	ecosystem string, ownFiles func(t *discover.Tree, task protocol.Check) []string,
) func(*discover.Tree, []protocol.Check) {
	return func(t *discover.Tree, checks []protocol.Check) {
		eachTask(checks, ecosystem, func(task *protocol.Check, others []*protocol.Check) {
			link(t, task, others, ownFiles(t, *task))
		})
	}
}

// eachTask calls visit for each check of an ecosystem, with the checks of the other ecosystems in its folder.
func eachTask(checks []protocol.Check, ecosystem string, visit func(task *protocol.Check, others []*protocol.Check)) {
	others := map[string][]*protocol.Check{}
	for i := range checks {
		if checks[i].Ecosystem != ecosystem {
			others[checks[i].Cwd] = append(others[checks[i].Cwd], &checks[i])
		}
	}
	for i := range checks {
		if checks[i].Ecosystem == ecosystem {
			visit(&checks[i], others[checks[i].Cwd])
		}
	}
}

func link(t *discover.Tree, task *protocol.Check, others []*protocol.Check, ownFiles []string) {
	task.Wraps = wrapped(t, *task, others)
	run := checksRunBy(t, task.Script, others)
	twins := slices.DeleteFunc(run.whole, func(twin *protocol.Check) bool { return twin.Kind != task.Kind })
	// Variables and build tags make it do more.
	differs := discover.ContainsAny(task.Script, "-tags", "--features", "--all-features") || setsVariable(task.Script)
	repeatsOne := len(twins) == 1 && !run.more && run.part == nil
	if repeatsOne {
		coverLike(task, twins[0])
	} else {
		task.Scope.Languages = languagesOf(t, task.Script)
	}
	same := slices.IndexFunc(others, func(other *protocol.Check) bool {
		return task.Script != "" && other.Script == task.Script && other.Kind == task.Kind &&
			t.IsTaskRunner(other.Ecosystem) && other.SameAs == ""
	})
	switch {
	case task.SameAs != "":
	case repeatsOne && !differs:
		task.SameAs = twins[0].ID
		leaveFiles(twins[0], ownFiles)
	case len(twins) == 0 && run.part != nil && !run.more && !differs && task.Kind == protocol.KindTest:
		task.PartOf = run.part.ID
		leaveFiles(run.part, ownFiles)
	case same >= 0:
		task.SameAs = others[same].ID
		leaveFiles(others[same], ownFiles)
	default:
		for _, twin := range twins {
			takePlaceOf(t, task, twin, others)
		}
	}
}

// coverLike gives a task the scope of the check that it repeats. It can prove no more than that, and its own file.
func coverLike(task, twin *protocol.Check) {
	task.Scope, task.DependsOn, task.After, task.NoTests = twin.Scope, twin.DependsOn, twin.After, twin.NoTests
	if twin.Scope.Languages != nil {
		task.Scope.Languages = append(slices.Clone(twin.Scope.Languages), "make")
	}
}

func leaveFiles(check *protocol.Check, files []string) {
	check.Scope.Except = append(slices.Clip(check.Scope.Except), files...)
}

// takePlaceOf prefers a task to a check that it runs. If that is another wrapper's, which
// has given way to the tool itself, the task is preferred to the tool.
func takePlaceOf(t *discover.Tree, task, twin *protocol.Check, others []*protocol.Check) {
	for _, other := range others {
		if other.ID == twin.SameAs && t.IsTaskRunner(twin.Ecosystem) && !t.IsTaskRunner(other.Ecosystem) {
			twin = other
		}
	}
	if twin.SameAs == "" {
		twin.SameAs = task.ID
	}
}

// languagesOf lists the languages that a task can exercise, with that of its own file. It is nil if
// it could do anything.
func languagesOf(t *discover.Tree, script string) []string {
	languages := t.LanguagesOf(t.Commands(script))
	if languages == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(append(languages, "make"))))
}

// work is what a task does, in terms of the other checks of its folder.
type work struct {
	// whole lists the checks that it runs, and part is one of which it runs only some tests.
	whole []*protocol.Check
	part  *protocol.Check
	// more says that it also does something else than print, prepare and lint.
	more bool
}

func checksRunBy(t *discover.Tree, script string, checks []*protocol.Check) (w work) {
	take := func(is func(*protocol.Check) bool) bool {
		i := slices.IndexFunc(checks, is)
		if i >= 0 && !slices.Contains(w.whole, checks[i]) {
			w.whole = append(w.whole, checks[i])
		}
		return i >= 0
	}
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "$(info ") || strings.HasPrefix(line, "$(warning ") {
			continue
		}
		// One command that the wrapper puts together is known by the tool that it names.
		computed := discover.ContainsAny(line, "$(", "${", "{{") && !discover.ContainsAny(line, "&&", ";") &&
			!strings.HasPrefix(line, "echo ")
		if computed && take(func(check *protocol.Check) bool {
			words := t.Launchers.Unwrap(strings.Fields(check.Command))
			return strings.Contains(line, strings.Join(words[:min(len(words), 2)], " "))
		}) {
			continue
		}
		for _, words := range t.Commands(line) {
			if words[0] == "cd" {
				w.more = true
				break // The rest of the line runs in another folder, so it is none of this one's checks.
			}
			if take(func(check *protocol.Check) bool { return runs(t, words, *check) }) {
				continue
			}
			if i := slices.IndexFunc(checks, func(check *protocol.Check) bool {
				return t.RunsPart(*check, words)
			}); i >= 0 {
				w.more = w.more || w.part != nil && w.part != checks[i]
				w.part = checks[i]
			} else if !discover.DoesNothing(words) && !discover.IsChore(words) &&
				!t.Is(words, discover.Prepares|discover.Lints) {
				w.more = true
			}
		}
	}
	if slices.Contains(w.whole, w.part) {
		w.part = nil
	}
	return w
}

// runs reports whether a command is a check's or an equivalent of it, whatever its flags.
func runs(t *discover.Tree, words []string, check protocol.Check) bool {
	return slices.ContainsFunc(append([]string{check.Command}, check.Equivalents...), func(line string) bool {
		return slices.Equal(essence(words), essence(t.Launchers.Unwrap(strings.Fields(line))))
	})
}

// essence returns the words that say what a command runs.
func essence(words []string) (kept []string) {
	for _, word := range words {
		if !strings.HasPrefix(word, "-") && word != "run" && word != "." &&
			(word == "" || word[0] < '0' || word[0] > '9') {
			kept = append(kept, strings.TrimSuffix(word, "/"))
		}
	}
	return kept
}

// wrapped returns the check whose runner a task starts, behind any launcher and with any arguments, or "".
func wrapped(t *discover.Tree, task protocol.Check, siblings []*protocol.Check) string {
	for _, sibling := range siblings {
		runner := strings.TrimSuffix(strings.Join(essence(t.Launchers.Unwrap(strings.Fields(sibling.Command))), " "),
			" ./...")
		if sibling.Kind == task.Kind && slices.ContainsFunc(t.Commands(task.Script), func(words []string) bool {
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
		return word[0] != '-' && strings.Contains(word, "=") &&
			!discover.ContainsAny(word, "CGO_ENABLED=", "GO111MODULE=")
	})
}
