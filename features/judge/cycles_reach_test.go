package judge

import (
	"testing"

	"proofmark/protocol"
)

// scriptEdited changes line 3 of a function on lines 1 to 5, in a file that only the browser cycle can prove.
func scriptEdited(w *world) {
	w.enableBrowser()
	w.facts.Checks, w.facts.Cycles[0].Patterns = nil, []string{"web/**"}
	w.rewrite = protocol.CodeChange{Lines: []int{3}, Functions: []protocol.Function{{Start: 1, Body: 2, End: 5}}}
	w.edit("web/app.js")
}

func TestACycleProvesWhatItReached(t *testing.T) {
	pass := func(w *world) { _ = w.say(verdict(protocol.VerdictPass, "")) }
	visit := func(w *world) *protocol.Evidence { return w.call("navigation", "snapshot") }
	ran := func(file protocol.FileCoverage, adjust ...func(*world)) func(*world) {
		return func(w *world) {
			scriptEdited(w)
			for _, change := range adjust {
				change(w)
			}
			file.Path = "web/app.js"
			visit(w).Ran = []protocol.FileCoverage{file}
			pass(w)
		}
	}
	unobservable := func(adjust func(*protocol.Evidence)) func(*world) {
		return func(w *world) {
			w.enableBrowser()
			w.rewrite.Lines, w.rewrite.Functions = []int{3}, []protocol.Function{{Start: 1, Body: 2, End: 5}}
			w.facts.Cycles[0].Patterns = []string{"*.rb"}
			w.edit("app.rb")
			adjust(visit(w))
			pass(w)
		}
	}
	page := func(file protocol.FileCoverage) func(*world) {
		return func(w *world) {
			scriptEdited(w)
			delete(w.files, "web/app.js")
			file.Path = "web/index.html"
			w.edit(file.Path)
			visit(w).Ran = []protocol.FileCoverage{file}
			pass(w)
		}
	}
	outside := func(w *world) { w.rewrite.Functions = nil }
	oneLine := func(w *world) { w.rewrite.Functions, w.rewrite.Callbacks = nil, []int{3} }
	runBadgeCases(t, []badgeCase{
		{"the changed line", ran(protocol.FileCoverage{Hit: []int{2, 3}}), verified, "the browser cycle passed"},
		{"another branch", ran(protocol.FileCoverage{Hit: []int{1, 2, 4}, Missed: []int{3}}), unverified,
			"no call ran web/app.js:3"},
		{"only the definition", ran(protocol.FileCoverage{Hit: []int{1}}), unverified, "no call ran"},
		{"a line with no code of its own", ran(protocol.FileCoverage{Hit: []int{2}}), verified, ""},
		{"an import ran, and the code that uses it did not",
			ran(protocol.FileCoverage{Hit: []int{2}, Missed: []int{4}}, func(w *world) {
				w.rewrite.Lines, w.rewrite.Telling = []int{2, 4}, []int{4}
			}), unverified, "no call ran web/app.js:4"},
		{"a reformatted function ran, and the changed one did not",
			ran(protocol.FileCoverage{Hit: []int{3}, Missed: []int{8}}, func(w *world) {
				w.rewrite.Lines, w.rewrite.Telling = []int{3, 8}, []int{8}
				w.rewrite.Functions = append(w.rewrite.Functions, protocol.Function{Start: 7, Body: 8, End: 9})
			}), unverified, "no call ran web/app.js:8"},
		{"a docstring of a function that ran", ran(protocol.FileCoverage{Hit: []int{4}}), verified, ""},
		{"a page whose changed script did not run", page(protocol.FileCoverage{Hit: []int{1}, Missed: []int{3}}),
			unverified, "no call ran web/index.html:3"},
		{"a page whose changed script ran", page(protocol.FileCoverage{Hit: []int{1, 3}}), verified, ""},
		{"a template, whose scripts cannot be followed", page(protocol.FileCoverage{Opened: true, Partial: true}),
			verified, ""},
		{"a probe on another line", ran(protocol.FileCoverage{Hit: []int{2}, Partial: true}), unverified,
			"no call ran"},
		{"loaded, with no function changed", ran(protocol.FileCoverage{}, outside), verified, ""},
		{"only read", ran(protocol.FileCoverage{Opened: true}, outside), unverified, "no call loaded"},
		{"a callback that was only defined", ran(protocol.FileCoverage{Hit: []int{3}, Uncalled: []int{3}}, oneLine),
			unverified, "no call ran"},
		{
			"no pattern matches", ran(protocol.FileCoverage{Hit: []int{3}}, func(w *world) {
				w.facts.Cycles[0].Patterns = nil
			}), verified, "",
		},
		{"types only", func(w *world) {
			scriptEdited(w)
			w.rewrite = protocol.CodeChange{NoCode: true}
			visit(w)
			pass(w)
		}, verified, ""},
		{"deleted", func(w *world) { scriptEdited(w); delete(w.files, "web/app.js"); visit(w); pass(w) }, verified, ""},
		{"no observer", func(w *world) { scriptEdited(w); visit(w).Unwatched = []string{"javascript"}; pass(w) },
			unverified, "nothing could see"},
		{"by pattern", unobservable(func(e *protocol.Evidence) { e.Expectation = true }), verified, "by pattern"},
		{"no expectation", unobservable(func(*protocol.Evidence) {}), unverified, "one met expectation"},
		{"a query", unobservable(func(e *protocol.Evidence) {
			e.Expectation, e.OutsideApp =
				true, true
		}), unverified, "one met expectation"},
		{"an expectation, where an observer counted the lines", unobservable(func(e *protocol.Evidence) {
			e.Expectation, e.Ran = true, []protocol.FileCoverage{{Path: "app.rb", Missed: []int{3}}}
		}), unverified, "no call ran app.rb:3"},
		{"a change to the start alone", ran(protocol.FileCoverage{AtStart: []int{2, 3}, Missed: []int{2, 3}}),
			verified, ""},
		{"the start named a handler that no call ran",
			ran(protocol.FileCoverage{AtStart: []int{2, 3}, Missed: []int{2, 3, 8}}, func(w *world) {
				w.rewrite.Lines = []int{3, 8}
				w.rewrite.Functions = append(w.rewrite.Functions, protocol.Function{Start: 7, Body: 8, End: 9})
			}), unverified, "no call ran web/app.js:8"},
		{"a stub", unobservable(func(e *protocol.Evidence) {
			e.Expectation, e.Stubbed =
				true, true
		}), unverified, "one met expectation"},
		{"one exercise for two cycles", ran(protocol.FileCoverage{Hit: []int{3}}, func(w *world) {
			w.settings().Mode = protocol.ModeEnforce
			w.facts.Cycles = append(w.facts.Cycles, protocol.Cycle{
				Name: "node", Patterns: []string{"web"}, Needs: []protocol.Need{{How: "a hit"}},
			})
		}), verified, ""},
		{"a turn of release 0.1.0", func(w *world) {
			scriptEdited(w)
			visit(w)
			w.facts.Turn.Verdicts = []protocol.Verdict{{Status: protocol.VerdictPass, Fingerprint: w.fingerprint()}}
			w.end()
			w.facts.Turn.End.RecordsReach = false
		}, verified, "the browser cycle passed"},
	})
}
