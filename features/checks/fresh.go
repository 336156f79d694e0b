package checks

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// Prepare returns the check as it must run on these files for its pass to be
// sound. Its Definition stays the same.
func Prepare(_ string, check protocol.Check, files fs.FS, _ string) protocol.Check {
	if turboIsBlind(check, files) {
		check = withEnv(check, "TURBO_FORCE", "true")
	}
	if !runsGoTest(check) || strings.Contains(check.Command+check.Script, "-count") || len(scanGo(check, files).uncacheable()) == 0 {
		return check
	}
	if check.Ecosystem == "go" {
		check.Argv = slices.Insert(slices.Clone(check.Argv), 2, "-count=1")
		return check
	}
	return withEnv(check, "GOFLAGS", strings.TrimSpace(envOf(check, "GOFLAGS")+" -count=1"))
}

func withEnv(check protocol.Check, name, value string) protocol.Check {
	env := map[string]string{}
	maps.Copy(env, check.Env)
	env[name] = value
	check.Env = env
	return check
}

// Doubt says why a pass only looks fresh, and what cures it. It returns "" for
// a sound one. agentOutput is the output of a run in the agent's own shell.
func Doubt(root string, check protocol.Check, files fs.FS, outcome protocol.Outcome, agentOutput string) string {
	if outcome.Status != protocol.RunPassed {
		return ""
	}
	doubt := makeDoubt(root, check, files, outcome)
	if doubt == "" && check.Kind == protocol.KindTest {
		doubt = testDoubt(check, files, outcome, agentOutput)
	}
	switch {
	case outcome.Tests == nil && judge.Proves(check) && ignoresFailure(check, files):
		return "its script can succeed although a command in it fails, and its output counts no test: let that exit status through"
	case doubt != "":
		return doubt
	case strings.Contains(agentOutput, "cache hit, ") && turboIsBlind(check, files):
		return "Turborepo replayed it from a cache that does not see every file that it uses: run `proofmark verify`"
	case runsNode(check):
		return nodeDoubt(root, check, files)
	case check.Ecosystem == "python":
		return cmp.Or(pythonDoubt(root, check, files), installedCopyDoubt(root, check, files))
	}
	return ""
}

// testDoubt says why the output leaves it open whether tests ran on these files.
func testDoubt(check protocol.Check, files fs.FS, outcome protocol.Outcome, agentOutput string) string {
	uncounted := outcome.Tests == nil
	switch flag := onlyChangedFlag(check); {
	case flag != "":
		return "with `" + flag + "` it runs only the tests of some changes: add a check that runs them all"
	case nodeTestsAreEmpty(check, files):
		return "node:test counts a file with no test in it as a pass, and no test file has one"
	case runsGoTest(check) && (agentOutput != "" || uncounted && check.Ecosystem == "go"):
		return goDoubt(check, files, outcome, agentOutput)
	case uncounted && runsGoTest(check) && runsOnlyGo(check):
		if scan := scanGo(check, files); !scan.tooLarge && !slices.ContainsFunc(slices.Collect(maps.Keys(scan.packages)), scan.surelyTests) {
			return "plain `go test` prints ok even when every test skips: add -v to the check's command"
		}
	case uncounted && (check.Ecosystem == "maven" || agentOutput != "" && among("cargo python dotnet cmake gradle", check.Ecosystem)):
		return "its output shows no test counts: run `" + check.Command + "` with its whole output"
	case uncounted:
		if runner := countingRunner(check, files); runner != "" {
			return runner + " printed no test counts, so its run may have ended early: look for an exit call in the code under test"
		}
	}
	return ""
}

// runsOnlyGo reports whether the go command is all that a check proves things by.
func runsOnlyGo(check protocol.Check) bool {
	return slices.Contains(check.Scope.Languages, "go") || strings.HasPrefix(check.Command, "go test ") && !strings.ContainsAny(check.Command, ";&|")
}

func runsGoTest(check protocol.Check) bool {
	text := check.Command + "\n" + check.Script
	return slices.ContainsFunc([]string{" go test", " gotestsum", "$(GO) test"}, func(command string) bool {
		return strings.Contains(" "+strings.Join(strings.Fields(strings.ReplaceAll(text, "@", " ")), " "), command)
	})
}

func runsNode(check protocol.Check) bool {
	if check.Ecosystem != "" && check.Ecosystem != "make" && check.Ecosystem != "just" {
		return check.Ecosystem == "node"
	}
	return slices.ContainsFunc(programs(builtin.All(), check.Command+"\n"+check.Script), func(program string) bool {
		return among("npm npx bun bunx node", program)
	})
}
