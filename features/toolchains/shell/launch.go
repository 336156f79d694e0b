package shell

import (
	"slices"
	"strings"
)

// Program returns a program's name without its folder or Windows extension.
func Program(word string) string {
	word = word[strings.LastIndexAny(word, `/\`)+1:]
	for _, ext := range []string{".exe", ".cmd", ".bat"} {
		word = strings.TrimSuffix(word, ext)
	}
	return word
}

// Launcher recognises the commands that only find another program and start it. It is given a program's
// bare name and at least one argument. It returns how many words come before the other program, or 0.
type Launcher func(program string, args []string) int

// LaunchedBy is the Launcher of commands that start with one of these phrases, each of one or two words.
func LaunchedBy(phrases ...string) Launcher {
	return func(program string, args []string) int {
		switch {
		case slices.Contains(phrases, program+" "+args[0]):
			return 2
		case slices.Contains(phrases, program) && !strings.Contains(program, " "):
			return 1
		}
		return 0
	}
}

// Launchers are those of all the toolchains, since one's launcher may start another's program.
type Launchers []Launcher

// Unwrap removes the launchers from a command. The first word of the result is a bare name.
func (l Launchers) Unwrap(words []string) []string {
	for len(words) > 1 {
		n := l.length(words)
		if n == 0 {
			break
		}
		rest := words[n:]
		launcherFlags := []string{"--", "-y", "--yes", "--no-install", "--frozen", "--locked"}
		for len(rest) > 0 && slices.Contains(launcherFlags, rest[0]) {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			break
		}
		words = rest
	}
	if len(words) == 0 {
		return nil
	}
	return append([]string{Program(words[0])}, words[1:]...)
}

func (l Launchers) length(words []string) int {
	program := Program(words[0])
	for _, launcher := range l {
		if n := launcher(program, words[1:]); n > 0 {
			return n
		}
	}
	return 0
}
