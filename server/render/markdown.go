package render

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"proofmark/protocol"
)

// Markdown renders receipts as CommonMark. The zero Markdown is short enough for a hover.
type Markdown struct {
	// Full shows every file, failure and step instead of the first few.
	Full bool
	// Local links to screenshots, which only a reader on this machine can open.
	Local bool
}

func (m Markdown) most(n int) int { return Terminal{Full: m.Full}.most(n) }

// Receipt renders a receipt, its badge first.
func (m Markdown) Receipt(r protocol.Receipt) string {
	blocks := []string{"**" + Line(r, protocol.DetailQuiet) + "** · " + MarkdownText(Cut(r.Reason, m.most(400)))}
	if r.Prompt != "" {
		blocks = append(blocks, "> "+MarkdownText(Cut(r.Prompt, m.most(160))))
	}
	if m.Full {
		blocks = append(blocks, m.facts(r), m.files(r))
	}
	blocks = append(blocks, m.checks(r), m.cycles(r), m.lines(r), m.depth(r))
	for _, flag := range r.Flags {
		blocks = append(blocks, "⚑ **"+Flag(flag.Kind)+"**: "+MarkdownText(Cut(flag.Detail, m.most(300))))
	}
	for _, note := range r.Notes[:min(len(r.Notes), m.most(2))] {
		blocks = append(blocks, "Note: "+MarkdownText(Cut(note, m.most(300))))
	}
	return Paragraphs(blocks...)
}

// Paragraphs joins the blocks of Markdown that are not empty.
func Paragraphs(blocks ...string) string {
	var kept []string
	for _, block := range blocks {
		if block = strings.TrimRight(block, "\n"); block != "" {
			kept = append(kept, block)
		}
	}
	return strings.Join(kept, "\n\n")
}

// section gives a body its heading in a whole document.
func (m Markdown) section(title, body string) string {
	if !m.Full || body == "" {
		return body
	}
	return Paragraphs("## "+title, body)
}

func (m Markdown) facts(r protocol.Receipt) string {
	if r.Session == "" {
		return ""
	}
	_, facts, _ := strings.Cut(Terminal{}.heading(r), "\n")
	return MarkdownText(facts)
}

func (m Markdown) files(r protocol.Receipt) string {
	var b strings.Builder
	for _, badge := range []protocol.Badge{
		protocol.Failed, protocol.Unverified, protocol.Verified, protocol.NotApplicable,
	} {
		for _, file := range r.Files {
			if file.Badge != badge {
				continue
			}
			fmt.Fprintf(&b, "- %s %s: %s", Symbol(badge), MarkdownCode(file.Path), MarkdownText(file.Reason))
			if file.Deleted {
				b.WriteString(" (deleted)")
			}
			if r.Session != "" && !file.Own {
				b.WriteString(" (not this turn's own)")
			}
			b.WriteString("\n")
		}
	}
	return m.section("Files", b.String())
}

// checks lists the runs, and under them what the failed ones printed.
func (m Markdown) checks(r protocol.Receipt) string {
	var list strings.Builder
	var outputs []string
	shown := 0
	for _, failed := range []bool{true, false} {
		for _, check := range r.Checks {
			badge := CheckBadge(check)
			if (badge == protocol.Failed) != failed {
				continue
			}
			if shown++; shown > m.most(6) {
				continue
			}
			fmt.Fprintf(&list, "- %s %s · %s · %s\n", Symbol(badge), MarkdownText(check.ID),
				MarkdownCode(Cut(check.Command, m.most(80))), CheckLine(check))
			if failed && len(outputs) < m.most(2) {
				outputs = append(outputs, m.output(check.Outcome))
			}
		}
	}
	if hidden := shown - m.most(6); hidden > 0 {
		fmt.Fprintf(&list, "- and %d more\n", hidden)
	}
	return m.section("Checks", Paragraphs(append([]string{list.String()}, outputs...)...))
}

// output shows the start of the lines that matter, or else the failures that were parsed.
func (m Markdown) output(o protocol.Outcome) string {
	var lines []string
	for line := range strings.Lines(strings.Trim(o.Excerpt, "\n")) {
		lines = append(lines, Cut(strings.TrimSuffix(line, "\n"), m.most(200)))
	}
	most := m.most(10)
	if len(o.Failures) > 0 && (len(lines) == 0 || len(lines) > most) {
		lines = nil
		for _, failure := range o.Failures {
			lines = append(lines, Failure(failure))
		}
		if len(lines) > most {
			lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
		}
	} else if len(lines) > most {
		lines = append([]string{"…"}, lines[len(lines)-most:]...)
	}
	if len(lines) == 0 {
		return ""
	}
	return MarkdownBlock("text", strings.Join(lines, "\n"))
}

func (m Markdown) cycles(r protocol.Receipt) string {
	var b strings.Builder
	for _, cycle := range r.Cycles {
		fmt.Fprintf(&b, "- %s %s cycle: %s\n", Symbol(CycleBadge(cycle)), MarkdownText(cycle.Name),
			MarkdownText(Cut(cycle.Reason, m.most(200))))
		b.WriteString(m.Steps(cycle.Steps, "  "))
	}
	return m.section("Cycles", b.String())
}

// Steps lists a driver's calls, each line after an indent.
func (m Markdown) Steps(steps []protocol.Evidence, indent string) string {
	var b strings.Builder
	for _, step := range steps[max(0, len(steps)-m.most(4)):] {
		badge := protocol.Failed
		if step.OK {
			badge = protocol.Verified
		}
		summary, _, _ := strings.Cut(step.Summary, "\n")
		fmt.Fprintf(&b, "%s- %s %s %s", indent, Symbol(badge), MarkdownCode(step.Tool), MarkdownText(Cut(summary, 100)))
		if m.Local && step.Screenshot != "" {
			target := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(step.Screenshot), "/")}
			fmt.Fprintf(&b, " · [screenshot](<%s>)", target.String())
		}
		b.WriteString("\n")
	}
	return b.String()
}

// CommandLink is a link that runs one of the editor's commands with these arguments, a JSON array.
func CommandLink(title, command string, arguments []byte) string {
	// VS Code decodes the query twice, so no percent sign may be left after the first time.
	query := url.QueryEscape(strings.ReplaceAll(string(arguments), "%", `\u0025`))
	return fmt.Sprintf("[%s](command:%s?%s)", MarkdownText(title), command, strings.ReplaceAll(query, "+", "%20"))
}

// Guidance renders guidance as a document. Its text is the project's own
// Markdown, written to be read as such, so this is never for a hover.
func (m Markdown) Guidance(g protocol.Guidance) string {
	blocks := []string{CleanLines(g.Message)}
	for _, document := range g.Documents {
		blocks = append(blocks, "## "+MarkdownCode(document.Path), CleanLines(document.Text))
	}
	if Paragraphs(blocks...) == "" {
		blocks = append(blocks,
			"No guidance applies. Write some in `.proofmark/VERIFICATION.md`, at the top or in any folder.")
	}
	for _, path := range g.Dropped {
		blocks = append(blocks, "Left out for size: "+MarkdownCode(path))
	}
	for _, note := range g.Notes {
		blocks = append(blocks, "Note: "+MarkdownText(note))
	}
	return Paragraphs(blocks...)
}
