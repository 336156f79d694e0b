package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"proofmark/protocol"
	"proofmark/server/agents"
)

// Limits of what a model may propose.
const (
	maxProposals    = 20
	maxCommandBytes = 500
)

// Suggestion is a check that could be configured. It is never conclusive: only
// a person may let a check stand in for the cycles.
type Suggestion struct {
	protocol.Check
	// Client is the one that proposed it, and empty for a discovered check.
	Client string `json:"client,omitempty"`
	// Trial is set once the check has been tried.
	Trial *protocol.Outcome `json:"trial,omitempty"`
}

// SuggestChecks proposes the checks that are not configured yet: those
// discovered, and those that the adviser adds. An adviser that fails costs only
// a note. The client is as for Adviser.
func SuggestChecks(
	ctx context.Context, p Project, client string,
) (suggestions []Suggestion, notes []string, err error) {
	adviser, advised, err := p.Adviser(client)
	if err != nil {
		return nil, nil, err
	}
	site := p.Site()
	settings, err := site.Preview(false)
	if err != nil {
		return nil, nil, err
	}
	discovered, notes, err := p.Engine.Catalog(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, check := range discovered {
		if check.SameAs == "" && check.Kind != protocol.KindScenario && !clashes(settings.Checks, check) {
			suggestions = append(suggestions, Suggestion{Check: check})
		}
	}

	if advised {
		known := slices.Concat(settings.Checks, discovered)
		var advice checkAdvice
		if err := p.askFor(ctx, adviser, checksQuestion(known), "add", &advice); err != nil {
			notes = append(notes, unadvised(adviser, err))
			advice = checkAdvice{}
		}
		suggestions = slices.DeleteFunc(suggestions, func(s Suggestion) bool {
			return slices.Contains(advice.Drop, s.ID)
		})
		for _, proposed := range advice.Add[:min(len(advice.Add), maxProposals)] {
			check, err := proposed.check(site.Root)
			if err != nil {
				notes = append(notes,
					fmt.Sprintf("Left out %s's proposal %.40q: %v.", adviser.Title, proposed.Name, err))
			} else if !clashes(known, check) {
				known, suggestions =
					append(known, check), append(suggestions, Suggestion{Check: check, Client: adviser.Name})
			}
		}
	}
	for i := range suggestions {
		kind := suggestions[i].Kind
		// Requiring a part as well as the whole would run it twice.
		isPart := slices.ContainsFunc(suggestions, func(s Suggestion) bool { return s.ID == suggestions[i].PartOf })
		suggestions[i].Required = !isPart && (kind == protocol.KindTest || kind == protocol.KindTypecheck)
		suggestions[i].Conclusive = false
	}
	return suggestions, notes, nil
}

func unadvised(adviser agents.Agent, err error) string {
	return fmt.Sprintf("Suggested from the project's files, as %s could not help: %v.", adviser.Title, err)
}

// clashes reports whether a list has the check already, by name or by command.
func clashes(list []protocol.Check, check protocol.Check) bool {
	return slices.ContainsFunc(list, func(other protocol.Check) bool {
		return other.ID == check.ID || other.Command == check.Command && cmp.Or(other.Cwd, ".") == check.Cwd
	})
}

type checkAdvice struct {
	Add  []proposal `json:"add"`
	Drop []string   `json:"drop"`
}

type proposal struct {
	Name    string        `json:"name"`
	Command string        `json:"command"`
	Cwd     string        `json:"cwd"`
	Kind    protocol.Kind `json:"kind"`
}

// check trusts nothing in a proposal: a model reads what the repository says.
func (p proposal) check(root string) (protocol.Check, error) {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(p.Name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	check := protocol.Check{
		ID: "custom:" + name, Kind: p.Kind, Command: strings.TrimSpace(p.Command), Cwd: path.Clean(cmp.Or(p.Cwd, ".")),
	}
	if !slices.Contains([]protocol.Kind{
		protocol.KindTest, protocol.KindBuild, protocol.KindTypecheck, protocol.KindLint, protocol.KindFormat,
	}, p.Kind) {
		check.Kind = protocol.KindCustom
	}
	dir, err := os.Stat(filepath.Join(root, check.Cwd))
	switch {
	case name == "" || len(name) > 40:
		return check, errors.New("it needs a name of 1 to 40 characters")
	case check.Command == "" || len(check.Command) > maxCommandBytes ||
		strings.ContainsFunc(check.Command, func(r rune) bool { return !unicode.IsPrint(r) }):
		return check, fmt.Errorf("its command is not one line of at most %d bytes", maxCommandBytes)
	case !filepath.IsLocal(check.Cwd) || err != nil || !dir.IsDir():
		return check, fmt.Errorf("%.80q is not a folder of the workspace", p.Cwd)
	}
	return check, nil
}

func checksQuestion(known []protocol.Check) string {
	var list strings.Builder
	for _, check := range known[:min(len(known), 50)] {
		fmt.Fprintf(&list, "- %s (%s): `%s` in %s\n", check.ID, check.Kind, check.Command, cmp.Or(check.Cwd, "."))
	}
	return "Which commands check a change to this project? Read its build files, " +
		"CI configuration and contributor notes. Run nothing and change nothing.\n\n" +
		"These are known already:\n" + cmp.Or(list.String(), "(none)\n") +
		"\nAdd the tests, type checks, builds, linters and format checks that are missing, " +
		"preferring the project's own scripts. " +
		"Each must end by itself, leave the source as it is, need no secret, and exit non-zero on a failure. " +
		"Drop a known one only if it breaks those rules.\n\n" +
		`Answer with one JSON object: {"add": [{"name": "e2e", "command": "npm run e2e", "cwd": ".", "kind": ` +
		`"test|typecheck|build|lint|format"}], "drop": ["id"]}`
}

// Try runs a suggestion once and notes how it went. A model's command runs
// only in a trusted workspace, or once a person has seen it.
func (s *Suggestion) Try(ctx context.Context, p Project, seen bool) {
	site := p.Site()
	outcome := protocol.Outcome{
		Status: protocol.RunCouldNotRun, ExitCode: -1,
		Problem: "a model proposed it and the workspace is not trusted; run `proofmark trust`, or leave --yes out",
	}
	if s.Client == "" || seen || site.Trusted() {
		outcome = p.Engine.Try(ctx, s.Check)
	}
	s.Trial = &outcome
}

// Broken reports whether the suggestion was tried and did not pass.
func (s Suggestion) Broken() bool { return s.Trial != nil && s.Trial.Status != protocol.RunPassed }

// SuggestPlatforms names the platforms that fit the project: the adviser's
// choice, or else those whose patterns match one of its files. The note says which.
func SuggestPlatforms(ctx context.Context, p Project, client string) (names []string, note string, err error) {
	adviser, advised, err := p.Adviser(client)
	if err != nil {
		return nil, "", err
	}
	matching, err := p.matchingPlatforms(ctx, p.Platforms, protocol.Settings{})
	if err != nil || !advised {
		return matching, "Suggested from the project's files.", err
	}

	question := "On which of these platforms would one run this project, to see that a change works? " +
		"Read a few of its files. Run nothing and change nothing. A library needs none.\n\n"
	for _, platform := range p.Platforms {
		question += "- " + platform.Name + ": " + platform.Summary + "\n"
	}
	question += "\nThe file names suggest: " + cmp.Or(strings.Join(matching, ", "), "none") + ".\n" +
		`Answer with one JSON object: {"platforms": ["name"]}`
	var advice struct {
		Platforms []string `json:"platforms"`
	}
	if err := p.askFor(ctx, adviser, question, "platforms", &advice); err != nil {
		return matching, unadvised(adviser, err), ctx.Err()
	}
	names = slices.DeleteFunc(platformNames(p.Platforms), func(name string) bool {
		return !slices.Contains(advice.Platforms, name)
	})
	return names, "Suggested by " + adviser.Title + ".", nil
}
