package checks

import (
	"slices"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// Select says of every check whether changes to these code files need it, and
// why. The result is in run order. auto holds kinds and ids.
func Select(checks []protocol.Check, changed []string, auto []string) []protocol.Choice {
	s := newSelection(checks)
	isAuto := make([]bool, len(checks))
	for i, check := range checks {
		isAuto[i] = slices.ContainsFunc(auto, func(name string) bool { return answersTo(check, name) })
	}
	var groups [][]int
	seen := map[string]bool{}
	for _, file := range changed {
		covering := s.covering(file)
		users := s.users(file, covering)
		// Files that concern the same checks lead to the same choices.
		key := groupKey(covering, users)
		if seen[key] {
			continue
		}
		seen[key], groups = true, append(groups, covering)
		s.chooseAmong(covering, isAuto, file, "covers "+file)
		for _, dir := range s.folders(users) {
			project := s.where(users, func(i int) bool { return checks[i].Cwd == dir })
			s.chooseAmong(project, isAuto, file, "depends on "+s.dependency(project[0], file)+", where "+file+" changed")
		}
	}
	s.dropRepeats(groups)
	s.addPrerequisites()
	return s.inOrder()
}

// selection is the state of every check, by its place in the catalog.
type selection struct {
	choices []protocol.Choice
	index   map[string]int
	// pinned marks checks that run even if another does the same work.
	pinned map[int]bool
}

func newSelection(checks []protocol.Check) *selection {
	s := &selection{index: map[string]int{}, pinned: map[int]bool{}}
	for i, check := range checks {
		s.choices, s.index[check.ID] = append(s.choices, protocol.Choice{Check: check}), i
	}
	return s
}

func (s *selection) choose(i int, why string) {
	if !s.choices[i].Chosen {
		s.choices[i].Chosen, s.choices[i].Why = true, why
	}
}

func (s *selection) passOver(i int, why string) {
	if s.choices[i].Why == "" {
		s.choices[i].Why = why
	}
}

func (s *selection) where(among []int, keep func(i int) bool) []int {
	return slices.DeleteFunc(slices.Clone(among), func(i int) bool { return !keep(i) })
}

func (s *selection) folders(among []int) []string {
	var dirs []string
	for _, i := range among {
		dirs = append(dirs, s.choices[i].Cwd)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func groupKey(groups ...[]int) string {
	var key []byte
	for _, group := range groups {
		for _, i := range group {
			key = append(key, 1, byte(i>>16), byte(i>>8), byte(i))
		}
		key = append(key, 0)
	}
	return string(key)
}

func (s *selection) covering(file string) []int {
	var covering []int
	for i := range s.choices {
		check := &s.choices[i].Check
		// Most checks of a large workspace are elsewhere, which is quick to see.
		if len(check.Paths)+len(check.Scope.Dirs) == 0 && !discover.Within(check.Cwd, file) {
			continue
		}
		if check.Kind != protocol.KindScenario && judge.Covers(*check, file) {
			covering = append(covering, i)
		}
	}
	// A program goes to the checks of its own language, if it has any.
	if own := s.where(covering, func(i int) bool { return !judge.IsForeign(s.choices[i].Check, file) }); len(own) > 0 {
		return own
	}
	return covering
}

// users lists the checks of the sub-projects that depend on the one that holds file.
func (s *selection) users(file string, covering []int) []int {
	var users []int
	for i := range s.choices {
		dependency := s.dependency(i, file)
		if dependency == "" || len(s.choices[i].Paths) > 0 {
			continue
		}
		if judge.IsForeign(s.choices[i].Check, file) {
			continue
		}
		if !slices.ContainsFunc(covering, func(owner int) bool {
			return s.choices[owner].Scope.Languages != nil && s.closer(owner, dependency, file)
		}) {
			users = append(users, i)
		}
	}
	return users
}

// dependency returns the deepest folder that check i depends on and that holds file.
func (s *selection) dependency(i int, file string) string {
	deepest := ""
	for _, dir := range s.choices[i].DependsOn {
		if discover.Within(dir, file) && (deepest == "" || discover.Within(deepest, dir)) {
			deepest = dir
		}
	}
	return deepest
}

// closer reports whether check i lies between dir and file.
func (s *selection) closer(i int, dir, file string) bool {
	cwd := s.choices[i].Cwd
	return cwd != dir && discover.Within(dir, cwd) && discover.Within(cwd, file)
}

// chooseAmong picks from the checks that one file concerns: the auto checks,
// and the other proving checks too if no auto check can prove it.
func (s *selection) chooseAmong(concerned []int, isAuto []bool, file, why string) {
	proving := s.where(concerned, func(i int) bool { return judge.Proves(s.choices[i].Check) && !s.choices[i].NoTests })
	chosen := s.nearest(s.where(concerned, func(i int) bool { return isAuto[i] }), file, true)
	for _, i := range chosen {
		s.choose(i, why)
	}
	if !slices.ContainsFunc(chosen, func(i int) bool { return slices.Contains(proving, i) }) {
		for _, i := range s.nearest(s.where(proving, func(i int) bool { return !judge.IsForeign(s.choices[i].Check, file) }), file, false) {
			s.choose(i, why+", which no auto check can prove")
		}
	}
	for _, i := range concerned {
		if !isAuto[i] {
			s.passOver(i, "not in verification.autoChecks")
		}
	}
}

// nearest drops the discovered checks for which a sub-project closer to the
// file has one too, of the same kind if byKind is set.
func (s *selection) nearest(among []int, file string, byKind bool) []int {
	return s.where(among, func(i int) bool {
		outer := s.choices[i]
		for _, j := range among {
			if outer.Ecosystem != "" && (!byKind || s.choices[j].Kind == outer.Kind) && s.closer(j, outer.Cwd, file) {
				s.passOver(i, s.choices[j].ID+" is closer to "+file)
				return false
			}
		}
		return true
	})
}

// dropRepeats leaves one of any two chosen checks that do the same work. Each
// of groups lists the checks that cover some changed file, and keeps one.
func (s *selection) dropRepeats(groups [][]int) {
	s.dropWhere(groups, doesWorkOf)
	// A recipe that has to run for its own file's sake spares the check that it repeats.
	s.dropWhere(groups, func(a, b *protocol.Check) bool { return a.SameAs == b.ID && a.Script != "" })
}

func (s *selection) dropWhere(groups [][]int, spares func(a, b *protocol.Check) bool) {
	for i := range s.choices {
		for j := range s.choices {
			if !s.choices[i].Chosen || s.pinned[i] {
				break
			}
			if i == j || !s.choices[j].Chosen || !spares(&s.choices[j].Check, &s.choices[i].Check) {
				continue
			}
			if !slices.ContainsFunc(groups, func(group []int) bool { return slices.Contains(group, i) && !slices.Contains(group, j) }) {
				s.choices[i].Chosen, s.choices[i].Why = false, s.choices[j].ID+" does the same work"
			}
		}
	}
}

// doesWorkOf reports whether a is preferred to b, or is the workspace that runs b as a member.
func doesWorkOf(a, b *protocol.Check) bool {
	return b.SameAs == a.ID || a.Ecosystem != "" && a.Ecosystem == b.Ecosystem && a.Kind == b.Kind &&
		a.Cwd != b.Cwd && discover.Within(a.Cwd, b.Cwd) && slices.Contains(a.Scope.Dirs, b.Cwd)
}

func (s *selection) addPrerequisites() {
	var add func(i int)
	add = func(i int) {
		for _, id := range s.choices[i].After {
			if j, ok := s.index[id]; ok && !s.choices[j].Chosen {
				s.choose(j, s.choices[i].ID+" uses what it builds")
				add(j)
			}
		}
	}
	for i := range s.choices {
		if s.choices[i].Chosen {
			add(i)
		}
	}
}

// inOrder returns every choice, each behind those that it must come after.
func (s *selection) inOrder() []protocol.Choice {
	ordered := make([]protocol.Choice, 0, len(s.choices))
	placed := make([]bool, len(s.choices))
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		for _, id := range s.choices[i].After {
			if j, ok := s.index[id]; ok {
				place(j)
			}
		}
		if s.choices[i].Kind == protocol.KindScenario {
			s.passOver(i, "replayed when its cycle is due")
		}
		s.passOver(i, "covers no changed file")
		ordered = append(ordered, s.choices[i])
	}
	for i := range s.choices {
		place(i)
	}
	return ordered
}
