package checks

import (
	"path"
	"strings"
	"unicode"
)

// On Windows an agent's shell is Git Bash or PowerShell, and its events do not always say which.
// A line written for one of them is read as that shell would read it. It counts as a run only
// if the other shell could not have skipped the part that it does not understand, and passed.

// fromPowerShell gives a line forward slashes in its paths, and drops the call operator before a program.
func fromPowerShell(line string) string {
	text := []rune(line)
	for i, r := range text {
		if i+1 == len(text) {
			break
		}
		next, before := text[i+1], strings.TrimSpace(string(text[max(0, i-8):i]))
		starts := i == 0 || strings.HasSuffix(before, ";") || strings.HasSuffix(before, "&&")
		switch {
		case r == '\\' && (unicode.IsLetter(next) || unicode.IsDigit(next) || next == '.' || next == '_'):
			text[i] = '/'
		case r == '&' && next == ' ' && starts:
			text[i] = ' '
		}
	}
	return string(text)
}

// fromGitBash turns /c/repo into c:/repo.
func fromGitBash(dir string) string {
	drive, rest, _ := strings.Cut(strings.TrimPrefix(dir, "/"), "/")
	if path.IsAbs(dir) && len(drive) == 1 && unicode.IsLetter(rune(drive[0])) {
		return drive + ":/" + rest
	}
	return dir
}

// activates reports whether a script is the one that enters a Python environment.
func activates(script string) bool {
	return strings.HasSuffix(script, "/bin/activate") ||
		strings.HasSuffix(strings.TrimSuffix(strings.ToLower(script), ".ps1"), "/scripts/activate")
}
