package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// state is what a client's files say of its install.
type state struct {
	project, user hooks
	// scopes lists the installs that serve this work tree, the nearest first.
	scopes []agents.Scope
	// unreadable holds the faults of hook files that the client cannot use.
	unreadable error
}

func look(agent agents.Agent, plan agents.Plan, ledger *installRecord) state {
	var s state
	var projectErr, userErr error
	if !sameFile(plan.Root, plan.Home) {
		s.project, projectErr = projectHooks(agent, plan)
	}
	s.user, userErr = userHooks(agent, plan)
	s.unreadable = errors.Join(projectErr, userErr)

	var users []string
	if len(s.user.files) > 0 {
		if users = ledger.Users[s.user.files[0]]; len(users) == 0 {
			users = []string{everyProject}
		}
	}
	switch {
	case s.project.shared:
		s.scopes = append(s.scopes, agents.Shared)
	case len(s.project.files) > 0 || slices.Contains(users, plan.Main):
		s.scopes = append(s.scopes, agents.Personal)
	}
	if slices.Contains(users, everyProject) {
		s.scopes = append(s.scopes, agents.Global)
	}
	return s
}

// program is how the hooks of an install start Proofmark.
func (s state) program(scope agents.Scope) agents.Program {
	if scope == agents.Global {
		return s.user.program
	}
	return cmp.Or(s.project.program, s.user.program)
}

func (s state) approvals(agent agents.Agent, plan agents.Plan) []agents.Approval {
	files := slices.Concat(s.project.files, s.user.files)
	// A linked work tree's hooks are reviewed under the main one's path.
	for _, file := range s.project.files {
		if rel, err := filepath.Rel(plan.Root, file); err == nil && filepath.IsLocal(rel) {
			files = append(files, filepath.Join(plan.Main, rel))
		}
	}
	return agent.Approvals(plan, files)
}

// ClientHealth is how one client stands in this workspace.
type ClientHealth struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Detected marks a client that is on this machine or has been used here.
	Detected  bool         `json:"detected"`
	Installed bool         `json:"installed"`
	Scope     agents.Scope `json:"scope,omitempty"`
	// Trusted is whether the client will run the hooks. Where its settings do
	// not say, it is whether they have fired since they were written.
	Trusted   bool      `json:"trusted"`
	LastFired time.Time `json:"lastFired,omitzero"`
	Faults    []Fault   `json:"faults,omitempty"`
	// Waiting lists the steps that an install leaves to the user. They are not faults.
	Waiting []Fault `json:"waiting,omitempty"`
}

// Fault is something wrong, with its fix.
type Fault struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}

// Health says how each client stands. It reads a few files and starts no program.
func Health(p Project) ([]ClientHealth, error) {
	plan, err := p.start(agents.Personal, "")
	if err != nil {
		return nil, err
	}
	plan.Platforms = nil                        // hooks do not depend on them
	plan.Settings, _ = p.Site().Settings(false) // the defaults will do; Doctor reports the fault
	ledger, detected := readRecord(), p.Detected()
	var all []ClientHealth
	for _, agent := range p.Agents {
		health := ClientHealth{
			Name: agent.Name, Title: agent.Title, Detected: slices.Contains(detected, agent.Name),
			LastFired: p.Engine.LastHook(agent.Name),
		}
		health.examine(agent, plan, look(agent, plan, ledger))
		all = append(all, health)
	}
	return all, nil
}

func (h *ClientHealth) fault(problem, fix string) { h.Faults = append(h.Faults, Fault{problem, fix}) }

func (h *ClientHealth) examine(agent agents.Agent, plan agents.Plan, s state) {
	if s.unreadable != nil {
		for problem := range strings.Lines(s.unreadable.Error()) {
			h.fault(strings.TrimSpace(problem), "correct the file: "+agent.Title+" ignores all of it")
		}
	}
	if len(s.scopes) == 0 {
		return
	}
	h.Installed, h.Scope, plan.Scope = true, s.scopes[0], s.scopes[0]

	program := s.program(h.Scope)
	if _, err := exec.LookPath(program.String()); err != nil && h.Scope == agents.Shared {
		h.fault("the shared hooks do nothing, as `proofmark` is not on PATH", "put it on PATH")
	} else if err != nil {
		h.fault(fmt.Sprintf("the hooks call %s, which is not there", program), "run `"+installLine(agent, h.Scope)+"`")
	}
	if len(s.project.files) > 0 && len(s.user.files) > 0 && !agent.CountsOnce &&
		(s.project.shared || s.project.program != s.user.program ||
			slices.ContainsFunc(agent.Files(plan), func(file agents.File) bool { return file.Doubles })) {
		h.fault(fmt.Sprintf("each hook runs twice, from %s and from %s", s.project.files[0], s.user.files[0]),
			"run `proofmark uninstall --client "+agent.Name+"`, with or without --global")
	}

	h.Trusted = true
	start, doubted := "start a new "+agent.Title+" session here and send a prompt", false
	for _, approval := range s.approvals(agent, plan) {
		if !approval.Unknown {
			h.Trusted = false
			if approval.Broken {
				h.fault(approval.Missing, approval.Step)
			} else {
				h.Waiting = append(h.Waiting, Fault{approval.Missing, approval.Step})
			}
		} else if h.LastFired.Before(s.project.written) || h.LastFired.Before(s.user.written) {
			h.Trusted, doubted, start = false, true, approval.Step+"; then "+start
		}
	}
	switch {
	case plan.Settings.Mode == protocol.ModeOff: // no hook leaves a trace
	case h.LastFired.IsZero():
		h.Waiting = append(h.Waiting, Fault{"no hook has fired in this workspace yet", start})
	case doubted:
		h.Waiting = append(h.Waiting, Fault{"no hook has fired since their file was changed", start})
	}
}

func installLine(agent agents.Agent, scope agents.Scope) string {
	if scope == agents.Global {
		return "proofmark install --global --client " + agent.Name
	}
	return "proofmark install --client " + agent.Name
}

// Diagnosis is all that doctor finds.
type Diagnosis struct {
	Root    string        `json:"root"`
	Mode    protocol.Mode `json:"mode"`
	Trusted bool          `json:"trusted"`
	// Checks counts those that were discovered or configured.
	Checks int `json:"checks"`
	// Faults are the workspace's own.
	Faults    []Fault          `json:"faults"`
	Clients   []ClientHealth   `json:"clients"`
	Platforms []PlatformHealth `json:"platforms"`
	// Log holds the newest lines of the last week's faults, from all workspaces. They are not counted.
	Log []string `json:"log,omitempty"`
}

// PlatformHealth is how an enabled platform stands.
type PlatformHealth struct {
	Name string `json:"name"`
	// Needed marks a platform whose patterns match a file of the workspace.
	Needed    bool    `json:"needed"`
	Available bool    `json:"available"`
	Faults    []Fault `json:"faults,omitempty"`
}

// Count is the number of faults.
func (d Diagnosis) Count() int {
	count := len(d.Faults)
	for _, client := range d.Clients {
		count += len(client.Faults)
	}
	for _, platform := range d.Platforms {
		count += len(platform.Faults)
	}
	return count
}

// Doctor adds to Health the workspace, the state of the installed files and
// the programs of the enabled platforms. It changes nothing.
func Doctor(ctx context.Context, p Project) (Diagnosis, error) {
	clients, err := Health(p)
	if err != nil {
		return Diagnosis{}, err
	}
	site := p.Site()
	settings, settingsErr := site.Settings(false)
	d := Diagnosis{
		Root: site.Root, Mode: settings.Mode, Trusted: site.Trusted(), Faults: []Fault{}, Clients: clients,
		Platforms: []PlatformHealth{},
	}
	fault := func(problem, fix string) { d.Faults = append(d.Faults, Fault{problem, fix}) }

	if settingsErr != nil {
		fault(settingsErr.Error(), "correct the file: no turn is judged until then")
	}
	for _, warning := range settings.Warnings {
		fault(warning, "correct or remove the key")
	}
	if err := p.Engine.ExportProblem(); err != nil && settingsErr == nil {
		fault(err.Error(), "nothing is lost meanwhile; `proofmark upkeep` tries again")
	}
	d.Faults = append(d.Faults, unreadFaults()...)
	if lost, fix, _ := strings.Cut(p.Engine.LostSettings(), "; "); lost != "" {
		fault(lost, fix)
	}
	if !d.Trusted {
		fault("the workspace is not trusted, so nothing runs by itself", "run `proofmark trust`")
	}
	if !slices.ContainsFunc(clients, func(client ClientHealth) bool { return client.Installed }) {
		fault("no client has Proofmark's hooks here", "run `proofmark install`")
	}
	checks, warnings, catalogErr := p.Engine.Catalog(ctx, settings.Checks)
	switch d.Checks = len(checks); {
	case catalogErr != nil:
		fault(catalogErr.Error(), "see that `git status` works here and that the state folder can be written")
	case d.Checks == 0:
		fault("no check was found, so no change can be proven by one",
			"run `proofmark checks suggest` or `proofmark checks add`")
	}
	for _, warning := range warnings {
		fault(warning, "correct the file, or configure the check with `proofmark checks add`")
	}

	for i, agent := range p.Agents {
		if clients[i].Installed && settingsErr == nil && catalogErr == nil {
			p.compare(ctx, agent, &clients[i])
		}
	}
	enabled := agents.Plan{Settings: settings, Platforms: p.Platforms}.Enabled()
	needed, _ := p.matchingPlatforms(ctx, enabled, settings) // a git failure is reported above
	for _, platform := range enabled {
		health := PlatformHealth{Name: platform.Name, Needed: slices.Contains(needed, platform.Name), Available: true}
		if err := platform.Available(settings.Platforms[platform.Name].Options); err != nil {
			health.Available = false
			if health.Needed {
				health.Faults = []Fault{{err.Error(), "install it, or run `proofmark " + platform.Name + " disable`"}}
			}
		}
		d.Platforms = append(d.Platforms, health)
	}
	return d, nil
}

// compare finds installed files that an install would write differently.
func (p Project) compare(ctx context.Context, agent agents.Agent, health *ClientHealth) {
	draft, fix := newDraft(), "run `"+installLine(agent, health.Scope)+"`"
	if err := p.refresh(ctx, draft, agent); err != nil {
		health.fault(err.Error(), fix)
		return
	}
	var stale []string
	for _, change := range draft.changes() {
		stale = append(stale, p.Shorten(change.Path))
	}
	if len(stale) > 0 {
		health.fault("missing or out of date: "+strings.Join(stale, ", "), fix)
	}
}
