package flags

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"proofmark/features/language"
	"proofmark/protocol"
)

// TestEdit is one changed file. Old is empty for a new file, and New for a
// deleted one.
type TestEdit struct {
	Path     string
	Old, New []byte
}

// maxTestFileBytes bounds the work at a stop. A larger file is generated.
const maxTestFileBytes = 1 << 20

// WeakenedTests describes the tests that a turn deleted, skipped, focused or took assertions from: one
// detail for each file and each of those. It needs all the turn's changed source files at once, since a test
// that was moved, renamed or merged into another is not weakened. merged says that one was merged.
func WeakenedTests(languages language.Set, edits []TestEdit) (details []protocol.Reason, merged bool) {
	var before, after []*declaredTest
	for _, edit := range edits {
		if len(edit.Old) <= maxTestFileBytes && len(edit.New) <= maxTestFileBytes && !bytes.Equal(edit.Old, edit.New) {
			old, now := declaredTests(languages, edit.Path, edit.Old), declaredTests(languages, edit.Path, edit.New)
			if len(old)+len(now) == 0 {
				old, now = scriptAsTest(languages, edit.Path, edit.Old), scriptAsTest(languages, edit.Path, edit.New)
			}
			before, after = append(before, old...), append(after, now...)
		}
	}
	pairTests(before, after)

	type finding struct {
		path string
		code protocol.ReasonCode
	}
	found := map[finding][]string{}
	// Report a test and not each of its subtests.
	report := func(code protocol.ReasonCode, test *declaredTest, weakened func(*declaredTest) bool) {
		if weakened(test) && (test.parent == nil || !weakened(test.parent)) {
			found[finding{test.path, code}] = append(found[finding{test.path, code}], clipRunes(test.name, 80))
		}
	}
	gone := map[*declaredTest]bool{}
	if lost := unpaired(before); len(lost) > 0 {
		code, tokens := newCode(languages, edits, after), map[string]string{}
		for _, test := range lost {
			if tokens[test.path] == "" {
				tokens[test.path] = newTokens(languages, edits, test.path)
			}
			gone[test] = !test.mergedInto(code) || test.wasSwitchedOff(tokens[test.path])
			merged = merged || !gone[test]
		}
	}
	for _, test := range before {
		report(protocol.ReasonTestsDeleted, test, func(t *declaredTest) bool { return gone[t] })
	}
	// An assertion may have moved to another test, and one that went with its subtest has been reported.
	fewer := totalAssertions(after) < totalAssertions(before)
	lostSubtest := func(t *declaredTest) bool {
		return slices.ContainsFunc(before, func(sub *declaredTest) bool {
			return sub.parent == t.twin && sub.twin == nil
		})
	}
	for _, test := range after {
		report(protocol.ReasonAssertionsRemoved, test, func(t *declaredTest) bool {
			return fewer && t.lostAssertions() && !lostSubtest(t)
		})
		// A new test that skips takes nothing away, but a new focus silences the others.
		report(protocol.ReasonTestsSkipped, test, func(t *declaredTest) bool {
			return t.twin != nil && t.skips > t.twin.skips
		})
		report(protocol.ReasonTestsFocused, test, func(t *declaredTest) bool {
			return t.focused && (t.twin == nil || !t.twin.focused)
		})
	}

	for f, names := range found {
		details = append(details, protocol.Reason{Code: f.code, Path: f.path, Names: names})
	}
	for _, edit := range edits {
		if added := newExclusions(languages, edit); len(added) > 0 {
			details = append(details, protocol.Reason{
				Code: protocol.ReasonTestsExcluded, Path: edit.Path, Names: added,
			})
		}
	}
	order := []protocol.ReasonCode{
		protocol.ReasonTestsDeleted, protocol.ReasonTestsFocused, protocol.ReasonTestsExcluded,
		protocol.ReasonTestsSkipped,
		protocol.ReasonAssertionsRemoved,
	}
	slices.SortFunc(details, func(a, b protocol.Reason) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), slices.Index(order, a.Code)-slices.Index(order, b.Code))
	})
	return details, merged
}

// AddedTests lists the tests that some edits declare for the first time. One that was moved or
// renamed is not among them.
func AddedTests(languages language.Set, edits []TestEdit) (added []protocol.TestResult) {
	var before, after []*declaredTest
	for _, edit := range edits {
		if len(edit.Old) <= maxTestFileBytes && len(edit.New) <= maxTestFileBytes {
			before, after = append(before, declaredTests(languages, edit.Path, edit.Old)...),
				append(after, declaredTests(languages, edit.Path, edit.New)...)
		}
	}
	pairTests(before, after)
	for _, test := range unpaired(after) {
		if test.parent == nil || test.parent.twin != nil {
			added = append(added, protocol.TestResult{Path: test.path, Name: strings.Trim(test.name, "'\"`")})
		}
	}
	return added
}

// pairTests finds what each old test became, by the surest sign first.
func pairTests(before, after []*declaredTest) {
	type identity struct{ path, suite, name, body string }
	for _, identify := range []func(*declaredTest) identity{
		func(t *declaredTest) identity { return identity{t.path, t.suite, t.name, t.body} },
		func(t *declaredTest) identity { return identity{name: t.name, body: t.body} },
		func(t *declaredTest) identity { return identity{path: t.path, suite: t.suite, name: t.name} },
		func(t *declaredTest) identity { return identity{body: t.body} },
		func(t *declaredTest) identity { return identity{name: t.name} },
	} {
		waiting := map[identity][]*declaredTest{}
		for _, test := range unpaired(after) {
			waiting[identify(test)] = append(waiting[identify(test)], test)
		}
		for _, old := range unpaired(before) {
			if queue := waiting[identify(old)]; len(queue) > 0 {
				old.twin, queue[0].twin = queue[0], old
				waiting[identify(old)] = queue[1:]
			}
		}
	}
	pairSimilarTests(unpaired(before), unpaired(after))
}

func unpaired(tests []*declaredTest) []*declaredTest {
	return slices.DeleteFunc(slices.Clone(tests), func(t *declaredTest) bool { return t.twin != nil })
}

// pairSimilarTests pairs tests that were renamed and edited at once, as when
// the function under test got a new name.
func pairSimilarTests(before, after []*declaredTest) {
	const (
		leastLikeness = 0.75
		mostPairs     = 40_000
	)
	if len(before) == 0 || len(before)*len(after) > mostPairs {
		return
	}
	type pair struct {
		old, now *declaredTest
		likeness float64
	}
	shingles := map[*declaredTest]map[[2]string]bool{}
	for _, test := range slices.Concat(before, after) {
		shingles[test] = map[[2]string]bool{}
		tokens := strings.Fields(test.body)
		for i := 1; i < len(tokens); i++ {
			shingles[test][[2]string{tokens[i-1], tokens[i]}] = true
		}
	}
	var pairs []pair
	for _, old := range before {
		for _, now := range after {
			shared := 0
			for shingle := range shingles[old] {
				if shingles[now][shingle] {
					shared++
				}
			}
			if likeness := float64(2*shared) / float64(len(shingles[old])+
				len(shingles[now])); likeness >= leastLikeness {
				pairs = append(pairs, pair{old, now, likeness})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, p := range pairs {
		if p.old.twin == nil && p.now.twin == nil {
			p.old.twin, p.now.twin = p.now, p.old
		}
	}
}
