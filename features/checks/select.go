package checks

import (
	"maps"
	"slices"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// Select says of every check whether changes to these code files need it, and why. The
// result is in run order. auto holds the kinds and ids of the auto checks. required holds
// the ids of checks that will run in any case, which replace those whose work they do.
func Select(
	languages *judge.Languages, checks []protocol.Check, changed []string, auto []string, required ...string,
) []protocol.Choice {
	s := newSelection(checks)
	s.languages = languages
	isAuto := make([]bool, len(checks))
	for i, check := range checks {
		isAuto[i] = slices.ContainsFunc(auto, func(name string) bool { return answersTo(check, name) })
	}
	var groups [][]int
	seen := map[string]bool{}
	for _, file := range changed {
		covering, kind := s.covering(file), s.kindOf(file)
		// Files in one language that the same checks cover lead to the same choices.
		if key := groupKey(covering) + kind; !seen[key] {
			seen[key], groups = true, append(groups, covering)
			s.chooseAmong(covering, isAuto, file, "covers "+file)
		}
		for _, project := range s.newDependents(file, kind, covering) {
			why := "depends on " + s.dependency(project[0], file) + ", where " + file + " changed"
			s.chooseAmong(project, isAuto, file, why)
		}
	}
	s.preferRequired(required)
	s.dropRepeats(groups)
	s.addPrerequisites()
	return s.inOrder()
}

// selection is the state of every check, by its place in the catalog.
type selection struct {
	choices []protocol.Choice
	// languages is set for a selection by changed files.
	languages *judge.Languages
	index     map[string]int
	// pinned marks checks that run even if another does the same work.
	pinned map[int]bool
	covers judge.CoverIndex
	// dependents lists, for a folder, the checks that depend on it.
	dependents map[string][]int
	// visited marks, for each kindOf a file, the dependents that Select has already looked at.
	visited map[string][]bool
}

func newSelection(checks []protocol.Check) *selection {
	s := &selection{
		choices: make([]protocol.Choice, 0, len(checks)), index: map[string]int{}, pinned: map[int]bool{},
		covers: judge.NewCoverIndex(checks), dependents: map[string][]int{}, visited: map[string][]bool{},
	}
	for i, check := range checks {
		s.choices, s.index[check.ID] = append(s.choices, protocol.Choice{Check: check}), i
		for _, dir := range check.DependsOn {
			s.dependents[dir] = append(s.dependents[dir], i)
		}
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

// groupKey encodes a list of checks' places in the catalog as a map key.
func groupKey(group []int) string {
	var key []byte
	for _, i := range group {
		key = append(key, 1, byte(i>>16), byte(i>>8), byte(i))
	}
	return string(append(key, 0))
}

// kindOf names the language of a program or manifest. All other files share one kind, since any check may read them.
func (s *selection) kindOf(file string) string {
	noLanguage := protocol.Check{Scope: protocol.Scope{Languages: []string{"none"}}}
	if s.languages.IsForeign(noLanguage, file) {
		return "in " + s.languages.Of(file)
	}
	return "no language"
}

func (s *selection) covering(file string) []int {
	var covering []int
	for _, i := range s.covers.Near(file) {
		check := &s.choices[i].Check
		if check.Kind != protocol.KindScenario && s.languages.Covers(*check, file) {
			covering = append(covering, i)
		}
	}
	// A source file goes only to the checks for its language, if there are any.
	inLanguage := func(i int) bool { return !s.languages.IsForeign(s.choices[i].Check, file) }
	if own := s.where(covering, inLanguage); len(own) > 0 {
		return own
	}
	return covering
}

// newDependents lists the checks of each sub-project that depends on the one that
// holds file. It leaves out those returned for an earlier file of this kind,
// or the time would grow with the square of the number of sub-projects.
func (s *selection) newDependents(file, kind string, covering []int) [][]int {
	var dependents []int
	for dir := range judge.Enclosing(file) {
		// If a sub-project lies between the folder and the file, the file belongs to that one.
		if len(s.dependents[dir]) > 0 && !slices.ContainsFunc(covering, func(owner int) bool {
			return s.choices[owner].Scope.Languages != nil && s.closer(owner, dir, file)
		}) {
			dependents = append(dependents, s.dependents[dir]...)
		}
	}
	if len(dependents) > 0 && s.visited[kind] == nil {
		s.visited[kind] = make([]bool, len(s.choices))
	}
	projects, visited := map[string][]int{}, s.visited[kind]
	for _, i := range dependents {
		if !visited[i] {
			visited[i], projects[s.choices[i].Cwd] = true, nil
		}
	}
	if len(projects) == 0 {
		return nil
	}
	slices.Sort(dependents)
	for _, i := range slices.Compact(dependents) {
		check := &s.choices[i].Check
		if project, isNew := projects[check.Cwd]; isNew && len(check.Paths) == 0 &&
			!s.languages.IsForeign(*check, file) {
			projects[check.Cwd] = append(project, i)
		}
	}
	var users [][]int
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		if len(projects[dir]) > 0 {
			users = append(users, projects[dir])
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

// closer reports whether the folder of check i is below dir and holds file.
func (s *selection) closer(i int, dir, file string) bool {
	cwd := s.choices[i].Cwd
	return cwd != dir && discover.Within(dir, cwd) && discover.Within(cwd, file)
}

// chooseAmong picks from the checks that one file concerns: the auto checks,
// and the other proving checks too if no auto check can prove it.
func (s *selection) chooseAmong(candidates []int, isAuto []bool, file, why string) {
	proving := s.where(candidates, func(i int) bool {
		return judge.Proves(s.choices[i].Check) && !s.choices[i].NoTests
	})
	chosen := s.nearest(s.where(candidates, func(i int) bool { return isAuto[i] }), file, true)
	for _, i := range chosen {
		s.choose(i, why)
	}
	if !slices.ContainsFunc(chosen, func(i int) bool { return slices.Contains(proving, i) }) {
		inLanguage := s.where(proving, func(i int) bool { return !s.languages.IsForeign(s.choices[i].Check, file) })
		for _, i := range s.nearest(inLanguage, file, false) {
			s.choose(i, why+", which no auto check can prove")
		}
	}
	for _, i := range candidates {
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

// preferRequired chooses each of these checks that does the work of a chosen one, which dropRepeats then drops.
func (s *selection) preferRequired(ids []string) {
	for _, id := range ids {
		j, known := s.index[id]
		for i := range s.choices {
			if known && s.choices[i].Chosen && s.doesWorkOf(&s.choices[j].Check, &s.choices[i].Check) {
				s.choose(j, "is required, and does the work of "+s.choices[i].ID)
			}
		}
	}
}

// dropRepeats leaves one of any two chosen checks that do the same work. Each
// group lists the checks that cover some changed file, and is never left without one.
func (s *selection) dropRepeats(groups [][]int) {
	s.dropWhere(groups, s.doesWorkOf)
	// If a recipe must run because its own file changed, the check that it repeats need not run too.
	s.dropWhere(groups, func(a, b *protocol.Check) bool {
		return a.Script != "" && slices.Contains(s.preferredTo(a, false), s.index[b.ID])
	})
}

// dropWhere drops each chosen check that another chosen one replaces, unless some changed file
// needs it and not the other.
func (s *selection) dropWhere(groups [][]int, replaces func(a, b *protocol.Check) bool) {
	// Only a check that discovery related to it, or one whose folders hold its own, can do a check's work.
	related := map[int][]int{}
	for i := range s.choices {
		for _, j := range s.preferredTo(&s.choices[i].Check, true) {
			related[i], related[j] = append(related[i], j), append(related[j], i)
		}
	}
	for i := range s.choices {
		for _, j := range s.covers.Near(s.choices[i].Cwd, related[i]...) {
			if !s.choices[i].Chosen || s.pinned[i] {
				break
			}
			if i == j || !s.choices[j].Chosen || !replaces(&s.choices[j].Check, &s.choices[i].Check) {
				continue
			}
			needsIt := func(group []int) bool { return slices.Contains(group, i) && !slices.Contains(group, j) }
			if !slices.ContainsFunc(groups, needsIt) {
				s.choices[i].Chosen, s.choices[i].Why = false, s.choices[j].ID+" does the same work"
			}
		}
	}
}

// preferredTo follows SameAs from a check to the end, as from a Makefile to the mise task that
// it calls and on to `go test`. With followPartOf set, it follows PartOf too, to a check that is
// still as it was discovered.
func (s *selection) preferredTo(check *protocol.Check, followPartOf bool) (chain []int) {
	for {
		j, ok := s.index[check.SameAs]
		if !ok && followPartOf {
			j, ok = s.index[check.PartOf]
			ok = ok && s.choices[j].Ecosystem != ""
		}
		if !ok || slices.Contains(chain, j) {
			return chain
		}
		chain, check = append(chain, j), &s.choices[j].Check
	}
}

// doesWorkOf reports whether a is preferred to b, or is the workspace that runs b as a member.
func (s *selection) doesWorkOf(a, b *protocol.Check) bool {
	if slices.Contains(s.preferredTo(b, true), s.index[a.ID]) {
		return true
	}
	return a.Ecosystem != "" && a.Ecosystem == b.Ecosystem && a.Kind == b.Kind &&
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
