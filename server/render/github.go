package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"proofmark/protocol"
)

// maxAnnotations is how many of each level GitHub shows for one step.
const maxAnnotations = 10

// annotation is one of GitHub's workflow commands.
type annotation struct {
	level, title, message string
	file                  string
	line, endLine, column int
}

// GitHub renders a receipt as annotations for GitHub Actions: the badge first,
// then failures at their lines, flags, unproven files and lines that did not run.
func GitHub(r protocol.Receipt) string {
	all := []annotation{{level: "error", title: "Proofmark: " + Line(r, protocol.DetailQuiet), message: r.Reason}}
	if r.Badge == protocol.Verified || r.Badge == protocol.NotApplicable {
		all[0].level = "notice"
	}
	for _, check := range r.Checks {
		all = append(all, checkAnnotations(check)...)
	}
	for _, flag := range r.Flags {
		all = append(all, annotation{level: "warning", title: "Proofmark: " + Flag(flag.Kind), message: flag.Detail})
		if flag.Kind.Quiet() {
			all[len(all)-1].level = "notice"
		}
	}
	for _, file := range r.Files {
		if file.Badge == protocol.Unverified {
			all = append(all, annotation{level: "warning", title: "Not proven", message: file.Reason, file: file.Path})
		}
	}
	if r.Lines != nil {
		for _, span := range r.Lines.Unexecuted {
			all = append(all, annotation{
				level: "notice", title: "Not executed", message: "No passing check ran this change.", file: span.Path,
				line: span.Start, endLine: span.End,
			})
		}
	}
	all = append(all, depthAnnotations(r)...)
	for _, note := range r.Notes {
		all = append(all, annotation{level: "notice", title: "Proofmark", message: note})
	}

	var b strings.Builder
	shown, hidden := map[string]int{}, 0
	for _, a := range all {
		if shown[a.level]++; shown[a.level] > maxAnnotations {
			hidden++
		} else {
			b.WriteString(a.String())
		}
	}
	if hidden > 0 {
		fmt.Fprintf(&b, "%d more would not be shown by GitHub; --format markdown lists them.\n", hidden)
	}
	return b.String()
}

func checkAnnotations(check protocol.CheckResult) (all []annotation) {
	if check.Fresh && check.Status == protocol.RunCouldNotRun {
		return []annotation{{level: "warning", title: check.ID + " could not run", message: check.Problem}}
	}
	if CheckBadge(check) != protocol.Failed {
		return nil
	}
	for _, f := range check.Failures {
		all = append(all, annotation{
			level: "error", title: strings.TrimSpace(check.ID + " " + f.Test), message: cmp.Or(f.Message, "failed"),
			file: f.Path, line: f.Line, column: f.Column,
		})
	}
	if all == nil {
		all = []annotation{
			{level: "error", title: check.ID + ": " + Outcome(check.Outcome),
				message: cmp.Or(strings.TrimSpace(check.Excerpt), check.Command)},
		}
	}
	return all
}

// String keeps the command on one line, so that no text can start another.
func (a annotation) String() string {
	inProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	properties := "title=" + inProperty.Replace(Cut(Clean(a.title), 200))
	if a.file != "" {
		properties += ",file=" + inProperty.Replace(Clean(a.file))
		if a.line > 0 {
			properties += fmt.Sprintf(",line=%d", a.line)
		}
		if a.endLine > a.line {
			properties += fmt.Sprintf(",endLine=%d", a.endLine)
		}
		if a.column > 0 {
			properties += fmt.Sprintf(",col=%d", a.column)
		}
	}
	return fmt.Sprintf("::%s %s::%s\n", a.level, properties,
		strings.NewReplacer("%", "%25", "\n", "%0A").Replace(CleanLines(a.message)))
}

// Inert keeps a CI system from reading a test's name or output in its log as a command. GitHub acts
// on a line that starts with "::", and on "##[" anywhere; Azure and TeamCity put a word between the
// "##" and the "[".
func Inert(text string) string {
	if strings.Contains(text, "::") {
		text = regexp.MustCompile(`(?m)(^|\r)([\s\pZ\x{85}]*):(:)`).ReplaceAllString(text, "$1$2: $3")
	}
	return strings.NewReplacer("##[", "## [", "##vso[", "## vso[", "##teamcity[", "## teamcity[").Replace(text)
}

// InertJSON is Inert for JSON, whose values stay the same. No line of it starts with "::".
func InertJSON(text string) string {
	return strings.NewReplacer("##[", `#\u0023[`, "##vso[", `#\u0023vso[`, "##teamcity[",
		`#\u0023teamcity[`).Replace(text)
}
