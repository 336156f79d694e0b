package render

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"proofmark/protocol"
)

const barWidth = 24

// Stats renders a period's sums, with bars.
func (t Terminal) Stats(s protocol.Stats) string {
	since := "since " + s.Since.Local().Format(time.DateOnly)
	if s.Total.Turns == 0 && len(s.Slowest) == 0 {
		return "Nothing is on record " + since + ". `proofmark install` connects your agent.\n"
	}
	var badges [][]string
	for _, badge := range []protocol.Badge{
		protocol.Verified, protocol.Unverified, protocol.Failed, protocol.NotApplicable,
	} {
		n := s.Total.Badges[badge]
		badges = append(badges, []string{
			Badge(badge), t.bar(badge, int64(n), int64(s.Total.Turns)), fmt.Sprint(n), percent(n, s.Total.Turns),
		})
	}
	var slow, flaky [][]string
	for _, c := range s.Slowest {
		slow = append(slow, []string{checkName(c), t.bar(protocol.NotApplicable, c.MedianMs, s.Slowest[0].MedianMs),
			Duration(c.MedianMs), "at worst " + Duration(c.MaxMs), Count(c.Runs, "run")})
	}
	for _, c := range s.Flakiest {
		flaky = append(flaky, []string{checkName(c), t.bar(protocol.Unverified, int64(c.Flaky), int64(c.Snapshots)),
			fmt.Sprintf("%d of %s", c.Flaky, Count(c.Snapshots, "snapshot"))})
	}
	gate := [][]string{
		{"Sent back", fmt.Sprintf("%s, of which %d ended Verified", Count(s.Total.SentBack, "turn"), s.Total.Fixed)},
		{"False claims", Count(s.Total.FalseClaims, "turn") + " claimed success without proof"},
	}
	return strings.TrimPrefix(t.table(Count(s.Total.Turns, "turn"), since, badges)+t.table("The gate", "", gate)+
		t.groups("Clients", s.Clients, Clean)+t.groups("Projects", s.Projects, projectName)+
		t.table("Slowest checks", "median", slow)+
		t.table("Flakiest checks", "passed and failed on the same files", flaky), "\n")
}

func (t Terminal) groups(title string, groups []protocol.TurnStats, name func(string) string) string {
	var rows [][]string
	for _, g := range groups {
		verified, changed := g.Badges[protocol.Verified], g.Turns-g.Badges[protocol.NotApplicable]
		rows = append(rows, []string{name(g.Name), t.bar(protocol.Verified, int64(verified), int64(changed)),
			percent(verified, changed),
			Count(g.Turns, "turn"), fmt.Sprintf("%d failed", g.Badges[protocol.Failed]),
			fmt.Sprintf("%d/%d fixed", g.Fixed, g.SentBack), Count(g.FalseClaims, "false claim")})
	}
	return t.table(title, "Verified, of the turns that needed proof", rows)
}

func projectName(root string) string { return Cut(Clean(filepath.Base(root)), 32) }

func checkName(c protocol.CheckStats) string {
	return projectName(c.Project) + " " + Cut(Clean(c.Check), 48)
}

func percent(n, of int) string {
	if of == 0 {
		return "–"
	}
	return fmt.Sprintf("%d%%", 100*n/of)
}

// bar draws a share. It is full only at 100% and empty only at zero.
func (t Terminal) bar(colour protocol.Badge, n, of int64) string {
	cells := 0
	if n > 0 && of > 0 {
		cells = int(max(1, min(n, of)*barWidth/of))
	}
	return t.Tint(colour, strings.Repeat("█", cells)) + t.Dim(strings.Repeat("·", barWidth-cells))
}

// table lines up rows under a title. Bars are all as wide, whatever their colours add.
func (t Terminal) table(title, remark string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			if !strings.Contains(cell, "\x1b") {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
	}
	text := "\n" + t.Bold(title)
	if remark != "" {
		text += t.Dim(" · " + remark)
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += "  " + Pad(cell, widths[i])
		}
		text += "\n" + strings.TrimRight(line, " ")
	}
	return text + "\n"
}
