// Package checks knows a workspace's checks: which there are, which of them a
// change needs, which shell lines amount to one, and when a pass means less
// than it seems to. It starts no process; package runner does that.
package checks

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"proofmark/features/snapshot"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/features/workspace"
	"proofmark/protocol"
)

// Catalog returns the checks of a snapshot, discovered and configured, with
// warnings about manifests that could not be read. Discovery is remembered
// until something that it looked at changes. The snapshot may be an old one.
func Catalog(set toolchains.Set, ws workspace.Workspace, repo *snapshot.Repo, fingerprint string, configured []protocol.Check) (checks []protocol.Check, warnings []string, err error) {
	found, err := recall(set, ws, repo, fingerprint)
	if err != nil {
		return nil, nil, err
	}
	checks = merge(found.Checks, configured)
	for _, check := range configured {
		set.Describe(&checks[indexOf(checks, check.ID)])
	}
	return checks, found.Warnings, nil
}

// Remembered returns the last Catalog that matched the files on disk. It
// reads one file and no snapshot, so it suits a tool-call hook.
func Remembered(ws workspace.Workspace, configured []protocol.Check) []protocol.Check {
	return merge(currentChecks(ws), configured)
}

// merge lays the configured checks over the discovered ones.
func merge(discovered, configured []protocol.Check) []protocol.Check {
	checks := slices.Clone(discovered)
	for _, check := range configured {
		if i := indexOf(checks, check.ID); i >= 0 {
			checks[i] = replace(checks[i], check)
			continue
		}
		checks = append(checks, check)
	}
	for i := range checks {
		check := &checks[i]
		// What a project leaves advisory must not block under its discovered name either.
		check.Advisory = check.Advisory || i < len(discovered) && !check.Required && slices.ContainsFunc(configured, func(c protocol.Check) bool {
			return c.Advisory && c.Cwd == check.Cwd && strings.Replace(c.Command, " run ", " ", 1) == strings.Replace(check.Command, " run ", " ", 1)
		})
		if check.Cwd == "" {
			check.Cwd = "."
		}
		if check.Kind == "" {
			check.Kind = protocol.KindCustom
		}
		if check.Label == "" {
			check.Label = check.ID
		}
		if check.Command == "" {
			check.Command = shell.Join(check.Argv...)
		}
		if check.TimeoutMs == 0 {
			check.TimeoutMs = discover.TimeoutMs
		}
		if check.Kind != protocol.KindScenario || check.Definition == "" {
			check.Definition = definition(*check)
		}
	}
	return checks
}

// replace gives a configured check the place of a discovered one.
func replace(old, check protocol.Check) protocol.Check {
	if check.Cwd == "" {
		check.Cwd = old.Cwd
	}
	if check.Kind == "" {
		check.Kind = old.Kind
	}
	check.Scope = protocol.Scope{Languages: old.Scope.Languages, Others: old.Scope.Others}
	if check.Cwd == old.Cwd {
		check.Scope, check.DependsOn, check.After = old.Scope, old.DependsOn, old.After
		if strings.HasPrefix(check.Command, old.Command) {
			check.Script = old.Script
		}
		// Making a check required must not cost it what its ecosystem knows.
		if check.Command == old.Command && check.Kind == old.Kind {
			check.Ecosystem, check.Argv, check.Package, check.Equivalents, check.NoTests = old.Ecosystem, old.Argv, old.Package, old.Equivalents, old.NoTests
		}
	}
	return check
}

// definition digests all that decides what a run does.
func definition(check protocol.Check) string {
	// Empty and absent lists must agree, since checks pass through JSON.
	data, _ := json.Marshal(protocol.Check{
		Command: check.Command, Argv: check.Argv, Env: check.Env, Cwd: check.Cwd,
		Kind: check.Kind, Paths: check.Paths, Script: check.Script,
	})
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func indexOf(checks []protocol.Check, id string) int {
	return slices.IndexFunc(checks, func(check protocol.Check) bool { return check.ID == id })
}

// some names up to three things.
func some(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}
