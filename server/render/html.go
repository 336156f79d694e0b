package render

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"

	"proofmark/protocol"
)

//go:embed html.css
var style string

// page writes one HTML page. Its methods take markup as the format, and everything else as text.
type page struct {
	protocol.Report
	out   strings.Builder
	films int
}

// add writes markup. Each string among the values is somebody's text, and is escaped.
func (p *page) add(markup string, values ...any) {
	for i, value := range values {
		if text, ok := value.(string); ok {
			values[i] = html.EscapeString(CleanLines(p.Hide(text)))
		}
	}
	fmt.Fprintf(&p.out, markup, values...)
}

func (p *page) mark(badge protocol.Badge) {
	p.add(`<span class="%s">%s</span> `, string(badge), Symbol(badge))
}

// HTML renders a report as one page that loads nothing and has no script.
func HTML(report protocol.Report) string {
	p, r := &page{Report: report}, report.Receipt
	p.add(
		"<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content=\"width=device-width\">\n")
	p.add(`<meta http-equiv=Content-Security-Policy content="default-src 'none'; img-src data:; ` +
		`style-src 'unsafe-inline'">`)
	p.add("\n<title>Proofmark: %s</title>\n", Badge(r.Badge))
	p.out.WriteString("<style>\n" + style + "</style>\n")
	p.add("<h1 class=\"%s\">%s</h1>\n<p>%s\n", string(r.Badge), Line(r, protocol.DetailQuiet), r.Reason)
	if r.Prompt != "" {
		p.add("<p class=dim>Asked: %s\n", r.Prompt)
	}
	for _, flag := range r.Flags {
		p.add("<p><span class=unverified>⚑ %s:</span> %s\n", Flag(flag.Kind), flag.Detail)
	}
	for _, note := range r.Notes {
		p.add("<p class=dim>Note: %s\n", note)
	}
	p.files()
	p.checks()
	p.cycles()
	p.depth()
	p.diffs()
	return p.out.String()
}

func (p *page) files() {
	if len(p.Receipt.Files) == 0 {
		return
	}
	p.add("<h2>Files</h2>\n<ul>\n")
	for _, badge := range []protocol.Badge{
		protocol.Failed, protocol.Unverified, protocol.Verified, protocol.NotApplicable,
	} {
		for _, file := range p.Receipt.Files {
			if file.Badge == badge {
				p.add("<li>")
				p.mark(badge)
				p.add("<code>%s</code> <span class=dim>%s</span>\n", file.Path, file.Reason)
			}
		}
	}
	p.add("</ul>\n")
}

func (p *page) checks() {
	if len(p.Receipt.Checks) == 0 {
		return
	}
	p.add("<h2>Checks</h2>\n<ul>\n")
	for _, check := range p.Receipt.Checks {
		p.add("<li>")
		p.mark(CheckBadge(check))
		p.add("<b>%s</b> %s <code class=dim>%s</code>\n", check.ID, CheckLine(check), check.Command)
		lines := []string{check.Problem + check.Doubt}
		if CheckBadge(check) == protocol.Failed {
			for _, failure := range check.Failures {
				// A secret that was cut short would no longer be found.
				failure.Test, failure.Message = p.Hide(failure.Test), p.Hide(failure.Message)
				lines = append(lines, Failure(failure))
			}
			lines = append(lines, "", check.Excerpt)
		}
		if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
			p.add("<pre>%s</pre>\n", text)
		}
	}
	p.add("</ul>\n")
}

func (p *page) cycles() {
	if len(p.Receipt.Cycles)+len(p.Replays) == 0 {
		return
	}
	p.add("<h2>Cycles</h2>\n")
	replayed := func(step protocol.Evidence) bool {
		return slices.ContainsFunc(p.Replays, func(run protocol.Run) bool {
			return slices.ContainsFunc(run.Steps, func(own protocol.Evidence) bool {
				return own.At.Equal(step.At) && own.Tool == step.Tool
			})
		})
	}
	for _, cycle := range p.Receipt.Cycles {
		p.add("<h3>")
		p.mark(CycleBadge(cycle))
		p.add("%s <span class=dim>%s</span></h3>\n", cycle.Name, cycle.Reason)
		p.steps(slices.DeleteFunc(slices.Clone(cycle.Steps), replayed))
	}
	for _, run := range p.Replays {
		if i := slices.IndexFunc(p.Receipt.Checks, func(c protocol.CheckResult) bool {
			return c.Run == run.ID
		}); i >= 0 {
			p.add("<h3>")
			p.mark(CheckBadge(p.Receipt.Checks[i]))
			p.add("%s <span class=dim>%s</span></h3>\n", run.Check, CheckLine(p.Receipt.Checks[i]))
			p.steps(run.Steps)
		}
	}
	if p.FramesLeftOut > 0 {
		p.add("<p class=dim>Left out for size: %s.\n", Count(p.FramesLeftOut, "picture"))
	}
}

// steps lists a cycle's calls, then its recording. Screenshots are left out: only frames have their
// secrets painted over.
func (p *page) steps(steps []protocol.Evidence) {
	p.add("<ol>\n")
	var filmed []int
	for i, step := range steps {
		p.add("<li>")
		p.mark(map[bool]protocol.Badge{true: protocol.Verified, false: protocol.Failed}[step.OK])
		p.add("<code>%s</code> %s", step.Tool, step.Summary)
		if step.Stubbed {
			p.add(" <span class=unverified>(stubbed)</span>")
		}
		for _, seen := range step.Errors {
			p.add("<br><span class=failed>%s</span>", seen.Text)
		}
		if p.add("\n"); p.Frames[step.Frame] != nil {
			filmed = append(filmed, i)
		}
	}
	if p.add("</ol>\n"); filmed == nil {
		return
	}
	p.films++
	p.add(`<div><input type=checkbox id=play%[1]d checked> <label for=play%[1]d>Play the recording`, p.films)
	p.add(` <span class=dim>(or scroll through its %s)</span></label>`, Count(len(filmed), "picture"))
	p.add("\n<div class=film><div class=track style=\"--frames: %d\">\n", len(filmed))
	for _, i := range filmed {
		p.add(`<figure><figcaption>%d. %s</figcaption><img alt="The screen at step %[1]d" src="data:image/jpeg;base64,`,
			i+1, steps[i].Summary)
		p.out.WriteString(base64.StdEncoding.EncodeToString(p.Frames[steps[i].Frame]) + "\"></figure>\n")
	}
	p.add("</div></div></div>\n")
}

func (p *page) diffs() {
	if len(p.Diffs)+p.DiffsLeftOut == 0 {
		return
	}
	p.add("<h2>Changes</h2>\n")
	if ran := LinesRan(p.Receipt.Lines); ran != "" {
		p.add("<p class=dim>%s. ✓ marks a line that ran, and ○ one that did not.\n", ran)
	}
	for _, diff := range p.Diffs {
		p.add("<details open><summary><code>%s</code><span class=dim>%s</span></summary>\n<table class=diff>\n",
			diff.Path, diffRemark(diff, p.Receipt.Lines))
		for _, row := range diffRows(diff, p.Receipt.Lines) {
			p.add(`<tr class="%s"><td>`, map[string]string{"+": "added", "-": "removed"}[row.sign])
			if row.mark != "" {
				p.mark(row.mark)
			}
			p.add("<td class=dim>%s<td>%s</td>\n", row.number, row.sign+strings.TrimRight(row.text, "\r\n"))
		}
		p.add("</table></details>\n")
	}
	if p.DiffsLeftOut > 0 {
		p.add("<p class=dim>Left out for size: %s.\n", Count(p.DiffsLeftOut, "file"))
	}
}
