package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofmark/features/charset"
)

// IgnoreRules are the lines of .gitignore files, outermost first.
type IgnoreRules []ignoreRule

// ignoreRule is one line of a .gitignore. go-git's matcher is not used because
// it lets "dir/**" match dir itself and "!dir" bring back all below it, and so
// leaves out files that git would track.
type ignoreRule struct {
	prefix   string // the folder of the .gitignore, with a slash unless it is the top
	glob     string
	anchored bool // matches from prefix, and not a name at any depth
	dirsOnly bool
	negated  bool
}

// ParseIgnore reads the .gitignore of a folder, which is "" for the top.
func ParseIgnore(dir, text string) IgnoreRules {
	if dir != "" {
		dir += "/"
	}
	var rules IgnoreRules
	for line := range strings.Lines(string(charset.Decode([]byte(text)))) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{prefix: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirsOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // to git, what is inside; to doublestar, the folder too
		}
		// Braces mean nothing to git.
		rule.glob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}",
			`\}`).Replace(strings.TrimPrefix(line, "/"))
		if doublestar.ValidatePattern(rule.glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Ignore reports whether a path itself is ignored, whatever its folders are. The last rule that matches decides.
func (rules IgnoreRules) Ignore(file string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		name := path.Base(file)
		if rule.anchored {
			name = strings.TrimPrefix(file, rule.prefix)
		}
		if (isDir || !rule.dirsOnly) && doublestar.MatchUnvalidated(rule.glob, name) {
			return !rule.negated
		}
	}
	return false
}
