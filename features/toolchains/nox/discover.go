package nox

import (
	"regexp"
	"strings"

	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/features/toolchains/wrapper"
	"proofmark/protocol"
)

func find(t *discover.Tree, dirs []string) []discover.Project {
	projects := make([]discover.Project, len(dirs))
	for i, dir := range dirs {
		projects[i].Dir = dir
		scripts := sessions(t.Text(dir, manifest))
		for _, name := range []string{"tests", "test", "unit", "pytest"} {
			text, found := scripts[name]
			s := discover.Script{
				Tree: t, Name: name, Kind: protocol.KindTest, Text: text, Commands: t.Commands(text),
			}
			// A session that leaves its work to a helper shows no command.
			if found && (text == "" || s.Usable()) {
				check := discover.NewCheck(dir, "nox:"+name, protocol.KindTest, nil, "nox", "-s", name)
				if text != "" {
					check = wrapper.NewCheck(dir, "nox", s, "nox", "-s", name)
				}
				projects[i].Checks = []protocol.Check{check}
				break
			}
		}
	}
	return projects
}

// sessions returns the commands of each session of a noxfile, as far as plain strings spell them.
func sessions(text string) map[string]string {
	var (
		// The decorators, the function's name, and its indented body.
		session = regexp.MustCompile(`(?m)^@(?:\w+\.)?session\b((?s:.*?))^def (\w+)\(.*\n((?:[ \t)#].*\n|\n)*)`)
		renamed = regexp.MustCompile(`\bname *= *["']([^"']+)["']`)
		run     = regexp.MustCompile(`(?m)^[^#\n]*\.run\(((?:\s*(?:"[^"\n]*"|'[^'\n]*')\s*,?)+)`)
		literal = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	)
	scripts := map[string]string{}
	for _, m := range session.FindAllStringSubmatch(text+"\n", -1) {
		var lines []string
		for _, call := range run.FindAllStringSubmatch(m[3], -1) {
			words := literal.FindAllString(call[1], -1)
			for i, word := range words {
				words[i] = word[1 : len(word)-1]
			}
			lines = append(lines, shell.Join(words...))
		}
		name := m[2]
		if own := renamed.FindStringSubmatch(m[1]); own != nil {
			name = own[1]
		}
		scripts[name] = strings.Join(lines, "\n")
	}
	return scripts
}
