package render

import (
	"strings"
	"unicode"
)

// MarkdownText makes text safe on one line of Markdown. A word that could be
// read as markup, a link or a mention becomes a code span, which needs no
// backslashes and so also reads well where Markdown is shown as it is written.
// What the text itself puts in backticks stays code.
func MarkdownText(text string) string {
	var words []string
	rest := strings.TrimSpace(Clean(text))
	for rest != "" {
		word, after, _ := strings.Cut(rest, " ")
		if open, code, tail, ok := cutSpan(rest); ok {
			closing, next, _ := strings.Cut(tail, " ")
			if strings.Trim(closing, ".,;:)") == "" {
				words, rest = append(words, open+MarkdownCode(code)+closing), strings.TrimLeft(next, " ")
				continue
			}
		}
		core := strings.TrimRight(word, ".,;:")
		switch {
		case len(words) == 0 && opensBlock(word), core == "" && !isPlain(word):
			word = MarkdownCode(word)
		case !isPlain(word):
			word = MarkdownCode(core) + word[len(core):]
		}
		words, rest = append(words, word), strings.TrimLeft(after, " ")
	}
	return strings.Join(words, " ")
}

// cutSpan splits off a leading `span` or (`span`.
func cutSpan(text string) (open, code, rest string, ok bool) {
	open, rest, ok = strings.Cut(text, "`")
	if !ok || open != "" && open != "(" {
		return "", "", "", false
	}
	code, rest, ok = strings.Cut(rest, "`")
	return open, code, rest, ok && strings.TrimSpace(code) != ""
}

// isPlain reports whether a word means nothing to any dialect of Markdown.
func isPlain(word string) bool {
	lower := strings.ToLower(word)
	if strings.Count(word, ":") > 1 || strings.Contains(word, "//") || strings.Contains(lower, "www.") ||
		strings.Contains(lower, "gh-") {
		return false
	}
	return !strings.ContainsFunc(word, func(r rune) bool {
		return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) &&
			!strings.ContainsRune(`.,;:'"()-/?!%+=`, r)
	})
}

// opensBlock reports whether a word at the start of a line would begin a list, a rule or a heading's underline.
func opensBlock(word string) bool {
	rest := strings.TrimLeft(word, "0123456789")
	return strings.ContainsAny(word[:1], "-+=:") || rest != word && (rest == "." || rest == ")")
}

// MarkdownCode puts text in a code span that nothing in it can close.
func MarkdownCode(text string) string {
	if text = strings.TrimSpace(Clean(text)); text == "" {
		return ""
	}
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// MarkdownBlock puts text in a fenced block that nothing in it can close. It must start a line.
func MarkdownBlock(language, text string) string {
	text = strings.Trim(CleanLines(text), "\n")
	fence := strings.Repeat("`", max(3, longestTicks(text)+1))
	return fence + language + "\n" + text + "\n" + fence
}

func longestTicks(text string) int {
	longest, run := 0, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// Notice makes text safe for an editor's notification, where VS Code turns
// [label](target) into a link, and one to a command too.
func Notice(text string) string { return strings.ReplaceAll(Clean(text), "](", "] (") }
