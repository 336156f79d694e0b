// Package checks knows a workspace's checks: which there are, which of them a
// change needs, which shell lines amount to one, and when a pass means less
// than it seems to. It starts no process; package runner does that.
package checks

import (
	"cmp"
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
// warnings about manifests that could not be read. Discovery is cached
// until a file that it read changes. The snapshot may be an old one.
func Catalog(
	set toolchains.Set, ws workspace.Workspace, repo *snapshot.Repo, fingerprint string, configured []protocol.Check,
) (checks []protocol.Check, warnings []string, err error) {
	found, err := discoverCached(set, ws, repo, fingerprint)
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

// CoverDeleted has each check go on covering the shared files that a change deleted, such as a
// workspace's lock file. Discovery lists only those that exist. before is the catalog from before the change.
func CoverDeleted(checks, before []protocol.Check, changes []protocol.Change) {
	deleted := map[string]bool{}
	for _, change := range changes {
		deleted[change.Path] = change.New.Blob == ""
	}
	// A discovered check's id may have changed, since a lock file decides which program runs it.
	type role struct {
		dir, ecosystemOrID string
		kind               protocol.Kind
	}
	shared := map[role][]string{}
	for _, old := range before {
		key := role{old.Cwd, cmp.Or(old.Ecosystem, old.ID), old.Kind}
		for _, file := range old.Scope.Dirs {
			if deleted[file] {
				shared[key] = append(shared[key], file)
			}
		}
	}
	for i := range checks {
		check := &checks[i]
		for _, file := range shared[role{check.Cwd, cmp.Or(check.Ecosystem, check.ID), check.Kind}] {
			if len(check.Scope.Dirs) == 0 {
				check.Scope.Dirs = []string{check.Cwd}
			}
			if !slices.Contains(check.Scope.Dirs, file) {
				check.Scope.Dirs = append(slices.Clip(check.Scope.Dirs), file)
			}
		}
	}
}

// merge adds the configured checks to the discovered ones, replacing any with the same id, and fills in defaults.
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
		// If a project marks a command as advisory, the discovered check with that command must not block either.
		if i < len(discovered) && !check.Required && slices.ContainsFunc(configured, func(c protocol.Check) bool {
			return c.Advisory && c.Cwd == check.Cwd && withoutRun(c.Command) == withoutRun(check.Command)
		}) {
			check.Advisory = true
		}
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

// withoutRun makes `npm run test` and `npm test` compare equal.
func withoutRun(command string) string { return strings.Replace(command, " run ", " ", 1) }

// replace returns a configured check with what still applies from the discovered check of the same id.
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
		// A check that was only made required, or given more time, keeps what discovery knows about it.
		if check.Command == old.Command && check.Kind == old.Kind {
			check.Ecosystem, check.Argv, check.Package = old.Ecosystem, old.Argv, old.Package
			check.Equivalents, check.NoTests, check.Wraps = old.Equivalents, old.NoTests, old.Wraps
		}
	}
	return check
}

// definition hashes the fields that decide what a run does. A run under another hash is out of date.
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

// some joins the first three names, and says how many more there are.
func some(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}
