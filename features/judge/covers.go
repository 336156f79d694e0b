package judge

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofmark/protocol"
)

// Covers reports whether a check exercises a file, as far as its path can tell.
func Covers(check protocol.Check, file string) bool {
	if len(check.Paths) > 0 {
		return Matches(check.Paths, file)
	}
	if check.Kind == protocol.KindScenario {
		return false
	}
	scope := check.Scope
	if language := Language(file); language != "" && len(scope.Languages) > 0 && !slices.Contains(scope.Languages, language) {
		return false
	}
	dirs := scope.Dirs
	if len(dirs) == 0 {
		dirs = []string{check.Cwd}
	}
	return deepest(dirs, file) > deepest(scope.Except, file)
}

// Proves reports whether a pass of the check can prove a file that it covers.
func Proves(check protocol.Check) bool {
	switch check.Kind {
	case protocol.KindTest, protocol.KindBuild, protocol.KindTypecheck:
		return true
	default:
		return check.Conclusive
	}
}

// NeedsProof reports whether a changed file is code.
func NeedsProof(file string, checks []protocol.Check, ignore []string) bool {
	if slices.ContainsFunc(checks, func(c protocol.Check) bool {
		return c.Kind != protocol.KindScenario && Matches(c.Paths, file)
	}) {
		return true
	}
	return !IsTooling(file) && !Matches(ignore, file) && !isProse(file) && !isInfrastructure(file)
}

// Matches reports whether any glob matches the file or one of its folders.
func Matches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		return glob == "." || doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// Within reports whether a file lies in a folder, at any depth.
func Within(dir, file string) bool { return deepest([]string{dir}, file) >= 0 }

// deepest returns the length of the longest of dirs that holds file, or -1.
func deepest(dirs []string, file string) int {
	best := -1
	for _, dir := range dirs {
		if dir == "." || dir == "" {
			best = max(best, 0)
		} else if file == dir || strings.HasPrefix(file, dir+"/") {
			best = max(best, len(dir))
		}
	}
	return best
}
