package cycles

import (
	"encoding/json"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/features/secrets"
	"proofmark/protocol"
)

// callTarget holds the arguments that say where a call goes and which values it saves.
type callTarget struct {
	URL, Target string
	Save        map[string]string
	Fields      []struct{ Target string }
}

func targetOf(args json.RawMessage) (a callTarget) {
	_ = json.Unmarshal(args, &a) // Most tools have only some of these.
	return a
}

// exploration marks the calls that a scenario can leave out: those that only looked, and visits to
// pages where the agent did nothing else. The last call that meets each of a cycle's needs is kept.
func exploration(calls []protocol.Evidence, platforms []drivers.Platform) []bool {
	glance := func(call protocol.Evidence) bool {
		platform, _ := platformOf(platforms, call.Tool)
		return slices.Contains(platform.Glances, call.Tool) && !call.Expectation
	}
	idle := make([]bool, len(calls))
	shown := map[[2]string]bool{}
	// used says that a later call depends on the current page or address of its platform's driver.
	used := map[string]bool{}
	for i, call := range slices.Backward(calls) {
		needed := false
		for _, what := range call.Shows {
			needed, shown[[2]string{call.Cycle, what}] = needed || !shown[[2]string{call.Cycle, what}], true
		}
		a := targetOf(call.Args)
		_, tool, _ := Find(platforms, call.Tool)
		// A call that meets no need, such as a stub, prepares for later calls. A URL's query may
		// hold a login token.
		visit := a.URL != "" && !tool.ReadOnly && call.Shows != nil
		plain := call.ChangedNoData && !call.Expectation && a.Save == nil && !strings.ContainsAny(a.URL, "?#{")
		idle[i] = !needed && (glance(call) || visit && plain && !used[call.Cycle])
		used[call.Cycle] = !visit && (used[call.Cycle] || !idle[i])
	}
	return idle
}

// prerequisites picks from earlier calls the ones that later calls depend on: the
// login of each platform that they use, and the calls that saved their values.
func prerequisites(earlier, later []protocol.Evidence) []protocol.Evidence {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(call protocol.Evidence) bool {
		return !call.OK || call.Args == nil
	})
	wanted := make([]bool, len(earlier))
	var cycles []string
	for _, call := range later {
		cycles = union(cycles, call.Cycle)
	}
	for _, cycle := range cycles {
		if !slices.ContainsFunc(later, func(call protocol.Evidence) bool {
			return call.Cycle == cycle && hasPassword(call)
		}) {
			for _, i := range lastLogin(earlier, cycle) {
				wanted[i] = true
			}
		}
	}
	missing := map[string]bool{}
	account := func(call protocol.Evidence) {
		for name := range targetOf(call.Args).Save {
			delete(missing, name)
		}
		for _, match := range reference().FindAllSubmatch(call.Args, -1) {
			missing[string(match[1])] = true
		}
	}
	for _, call := range slices.Backward(later) {
		account(call)
	}
	var picked []protocol.Evidence
	for i, call := range slices.Backward(earlier) {
		for name := range targetOf(call.Args).Save {
			wanted[i] = wanted[i] || missing[name]
		}
		if wanted[i] {
			account(call)
			picked = append(picked, call)
		}
	}
	slices.Reverse(picked)
	return picked
}

func hasPassword(call protocol.Evidence) bool {
	return strings.Contains(string(call.Args), secrets.ParamOpen+"password")
}

// lastLogin returns the indexes of the calls in a platform's latest login: opening an address,
// entering a password, and submitting it.
func lastLogin(calls []protocol.Evidence, cycle string) []int {
	var login, visit []int
	typed := false
	for i, call := range calls {
		if call.Cycle != cycle {
			continue
		}
		if targetOf(call.Args).URL != "" && !strings.HasSuffix(call.Tool, "_expect") {
			visit, typed = []int{}, false
		}
		// Whatever else was sent since the address was opened is no part of a login.
		if typed = typed || hasPassword(call); visit == nil || !typed && !call.ChangedNoData && len(visit) > 0 {
			continue
		}
		if visit = append(visit, i); typed && !call.ChangedNoData {
			login, visit = visit, nil
		}
	}
	return login
}

// PicksByPosition says where a scenario acts on something that it picks by position, or returns "".
func PicksByPosition(s protocol.Scenario, platforms []drivers.Platform) string {
	for _, step := range plan(s) {
		platform, _ := platformOf(platforms, step.Tool)
		a := targetOf(step.Args)
		targets := []string{a.Target}
		for _, field := range a.Fields {
			targets = append(targets, field.Target)
		}
		if platform.Positional == nil {
			continue
		}
		if i := slices.IndexFunc(targets, platform.Positional); i >= 0 {
			if _, tool, _ := Find(platforms, step.Tool); !tool.ReadOnly {
				return step.place + " picks " + clip(targets[i], 120) + " by position"
			}
		}
	}
	return ""
}
