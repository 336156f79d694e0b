package flags

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// claimSentence is a sentence that the agent says in its own voice.
type claimSentence struct {
	// written is for showing, and plain for matching.
	written, plain string
}

// The rules see only the end of a very long message, and the start of a very
// long sentence.
const (
	maxClaimLines         = 400
	maxClaimLineBytes     = 4096
	maxClaimSentenceRunes = 200
)

type prosePatterns struct {
	quotation, marker, planTitle, sentenceEnd *regexp.Regexp
	spelling                                  *strings.Replacer
}

var proseRules = sync.OnceValue(func() prosePatterns {
	return prosePatterns{
		quotation: regexp.MustCompile("``.+?``|`[^`]+`" + `|"[^"]*"|“[^”]*”|\B'[^']+'\B|‘[^’]+’\B`),
		marker:    regexp.MustCompile(`^(?:[-*+•]|\d+[.)]) +(?:\[[ xX]\] *)?`),
		planTitle: regexp.MustCompile(
			`\b(?:plan|next steps?|to-?do|goals?|criteria|i will|to (?:verify|test|check|confirm)|you should see` +
				`|expected)\b`),
		sentenceEnd: regexp.MustCompile(`[.!?]+[*_)]*(?:\s+|$)`),
		spelling: strings.NewReplacer("can't", "can not", "cannot", "can not", "won't", "will not", "n't", " not",
			"'ve", " have", "'ll", " will", "'re", " are", "'m", " am", "'d", " would", "let's", "let us",
			"it's", "it is", "that's", "that is", "everything's", "everything is", "*", "", "_", "", "#", ""),
	}
})

// claimSentences splits a Markdown message into sentences, without code blocks,
// block quotes, unticked boxes and the lists of a plan.
func claimSentences(message string) []claimSentence {
	rules := proseRules()
	lines := unfencedLines(message)
	var sentences []claimSentence
	inPlan := false
	for _, line := range lines[max(len(lines)-maxClaimLines, 0):] {
		line = strings.ToValidUTF8(line[:min(len(line), maxClaimLineBytes)], "")
		marker := rules.marker.FindString(line)
		if marker == "" {
			title := strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":") || strings.HasSuffix(line, "**")
			inPlan = title && rules.planTitle.MatchString(plainSentence(line))
		} else if inPlan && !strings.ContainsAny(marker, "xX") || strings.Contains(marker, "[ ]") {
			continue
		}
		line = line[len(marker):]
		// Masking keeps the offsets, so a full stop inside quotes ends nothing.
		masked := rules.quotation.ReplaceAllStringFunc(line, func(q string) string {
			return q[:1] + strings.Repeat("x", len(q)-1)
		})
		start := 0
		for _, end := range append(rules.sentenceEnd.FindAllStringIndex(masked, -1), []int{len(line), len(line)}) {
			written := line[start:end[1]]
			start = end[1]
			plain := plainSentence(rules.quotation.ReplaceAllStringFunc(written, func(q string) string {
				if q[0] == '`' {
					return "code"
				}
				return "quote"
			}))
			if plain != "" {
				sentences = append(sentences, claimSentence{shownSentence(written), plain})
			}
		}
	}
	return sentences
}

// unfencedLines returns the trimmed lines outside code blocks and block quotes.
func unfencedLines(message string) []string {
	var lines []string
	fence := ""
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		opener := line[:len(line)-len(strings.TrimLeft(line, "`~"))]
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && opener == line {
				fence = ""
			}
		case len(opener) >= 3 && !strings.Contains(line[len(opener):], opener):
			fence = opener
		case line != "" && line[0] != '>':
			lines = append(lines, line)
		}
	}
	return lines
}

// plainSentence is in lower case with single spaces, and has no contractions,
// emphasis or leading decoration other than a tick or a cross.
func plainSentence(s string) string {
	s = proseRules().spelling.Replace(strings.ToLower(strings.ReplaceAll(s, "’", "'")))
	s = strings.TrimLeftFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("✅✓✔❌", r)
	})
	return strings.Join(strings.Fields(s), " ")
}

func shownSentence(s string) string {
	s = strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimLeft(s, "# "), "**", "")), " ")
	return clipRunes(s, maxClaimSentenceRunes)
}

func clipRunes(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return s
}
