package agents

import (
	"fmt"
	"strconv"
	"strings"

	"proofmark/server/agents/merge"
)

// The names of what is installed beside the hooks.
const (
	Verifier = "proofmark-verifier"
	Command  = "proofmark-verify"
)

// What the clients show in their lists of sub-agents and commands.
const (
	VerifierSummary = "Verifies a finished change with Proofmark: runs the project's checks, exercises the running " +
		"program and records a verdict. It cannot edit. Ask it for \"checks only\" to have just the checks run, " +
		"in the background if you have other work."
	CommandSummary = "Verify the current change with Proofmark, and report or fix what fails."
	CommandHint    = "[fix|report] [scenario text | file | scenario:name]"
)

// Markdown is a file of Proofmark's with a header of names and values. Empty
// values are left out.
func Markdown(body string, header ...[2]string) merge.Whole {
	var file strings.Builder
	for _, field := range header {
		if field[1] != "" {
			fmt.Fprintf(&file, "%s: %s\n", field[0], scalar(field[1]))
		}
	}
	front := ""
	if file.Len() > 0 {
		front = "---\n" + file.String() + "---\n"
	}
	return merge.Whole(front + body + "\n<!-- " + merge.Signature + " -->\n")
}

// scalar quotes a YAML value unless it is plain words.
func scalar(value string) string {
	if strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz0123456789-_., ") == "" {
		return value
	}
	return strconv.Quote(value)
}

// VerifierPrompt is the sub-agent's instructions.
func (p Plan) VerifierPrompt() string {
	return "You verify a change that another agent made. You never edit a file: " +
		"you find out whether the change works, and say so.\n\n" +
		p.Procedure() +
		"\nEnd with a few lines for the agent that sent you: the badge, " +
		"and each failure with the steps that show it. Leave out logs and page contents.\n"
}

// Procedure teaches a verification, with the enabled platforms alone.
func (p Plan) Procedure() string {
	var text strings.Builder
	text.WriteString("The tools are on the MCP server `" + Server + "`.\n\n" +
		"1. Call `verify` with `action: \"run\"`. It runs the checks that the change needs, " +
		"and answers with the badge, " +
		"the cycles that are due and the project's own guidance. Follow that guidance.\n" +
		"2. If you were asked for the checks only, or no cycle is due and you were given no scenario, you are done.\n")
	enabled := p.Enabled()
	if len(enabled) == 0 {
		text.WriteString("3. No platform is enabled in this project, so a scenario cannot be exercised. Say so.\n")
		return text.String()
	}
	text.WriteString(
		"3. Read the changed code, then exercise what it changed, as a user would, in each cycle that is due. " +
			"If a check failed, use the cycle to find out why.\n" +
			"   - A scenario that you were given replaces your own plan: do exactly what it says. If it is a path, " +
			"read that file.\n" +
			"   - For `scenario:NAME`, call `scenario` with `action: \"run\"` and that name.\n" +
			"4. Call `verdict` once, for all cycles:\n" +
			"   - `pass`, with what you saw in `checks`. Name every error that a tool reported, " +
			"and why it does not matter. After an earlier fail, list the `fixes`.\n" +
			"   - `fail`, with `issues` that say what you did, what you expected and what happened.\n" +
			"   - `blocked`, with a `reason`, if the change cannot be exercised here.\n")
	if !p.Settings.Strict {
		text.WriteString("   - `not_applicable`, with a `reason`, if the change does nothing at run time. " +
			"To exempt only some cycles, give `notApplicable: {cycle: reason}`.\n")
	}
	text.WriteString("\nOnly calls that succeeded on the current files are evidence. If a verdict is refused, " +
		"the error says what is missing.\n")
	for _, platform := range enabled {
		fmt.Fprintf(&text, "\n## The %s cycle (`%s*`)\n\n%s\n", platform.Name, platform.Prefix,
			strings.TrimSpace(platform.Lesson))
	}
	return text.String()
}

// CommandPrompt is the verify command. Arguments says where the user's words
// are, and how says who verifies.
func CommandPrompt(arguments, how string) string {
	return "Verify the current change with Proofmark.\n\n" + arguments + "\n\n" +
		"- A first word `fix` means: after a failure, fix the cause and verify again, until it passes. " +
		"Never weaken a test or a check.\n" +
		"- A first word `report`, or neither word, means: report the result and stop. Edit nothing, " +
		"even after a failure.\n" +
		"- The rest, if any, is a scenario: steps in words, the path of a file that holds them, " +
		"or `scenario:NAME` for a saved one.\n\n" +
		"Finish by telling the user the badge and what stands behind it.\n\n" + how
}

// WithoutVerifier ends a verify command that delegates. Clients read each
// other's skills, so it may reach one that has no such sub-agent.
const WithoutVerifier = "\nIf you cannot start that sub-agent, verify it yourself: " +
	"call the `verify` tool of the MCP server `" + Server +
	"` with `action: \"run\"`, and do what it says.\n"

// Rule is the always-on instruction of the enforce mode. How names the way to
// have a cycle verified.
func Rule(how string) string {
	return "This project verifies changes with Proofmark. A turn that changes code ends only when its checks pass " +
		"and each cycle that is due has a verdict.\n\n" +
		"- After your last edit, call the `verify` tool of the MCP server `" + Server +
		"`. If it names a cycle that is due, " + how + ".\n" +
		"- Any later edit makes that evidence stale.\n" +
		"- Fix the cause of a failure. Never delete, skip or weaken a test, or change a check, to get a pass.\n" +
		"- Report the badge that you were given. If the change cannot be verified here, " +
		"call `verdict` with `blocked` and the reason.\n"
}
