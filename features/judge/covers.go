package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofmark/protocol"
)

// Covers reports whether a change to a file selects a check.
func (l *Languages) Covers(check protocol.Check, file string) bool {
	if len(check.Paths) > 0 {
		return Matches(check.Paths, file)
	}
	if check.Kind == protocol.KindScenario {
		return false
	}
	scope := check.Scope
	if slices.Contains(scope.Others, l.Of(file)) && !isFixture(file) {
		return false
	}
	dirs := scope.Dirs
	if len(dirs) == 0 {
		dirs = []string{check.Cwd}
	}
	return deepest(dirs, file) > deepest(scope.Except, file)
}

// Declares reports whether a pass of a check proves a file when nothing could observe the run.
func (l *Languages) Declares(check protocol.Check, file string) bool {
	language, languages := l.Of(file), check.Scope.Languages
	inLanguage := language == "" || len(languages) == 0 || slices.Contains(languages, language)
	return l.Covers(check, file) && (len(check.Paths) > 0 || inLanguage && deepest(check.Scope.Unreadable, file) < 0)
}

// onlyPacks reports whether a check is a discovered build, and the file is source that no build compiles.
func (l *Languages) onlyPacks(check protocol.Check, file string) bool {
	return check.Kind == protocol.KindBuild && check.Ecosystem != "" && !check.Conclusive && l.kindOf(file).uncompiled
}

// IsForeign reports whether a file is source or a manifest in a language that a check has no tool for.
func (l *Languages) IsForeign(check protocol.Check, file string) bool {
	languages := check.Scope.Languages
	return len(check.Paths) == 0 && len(languages) > 0 && !slices.Contains(languages, l.Of(file)) &&
		(l.IsSource(file) || l.kindOf(file).manifest && !isFixture(file))
}

// configures reports whether a file is one of a check's manifests, lock files or settings. The
// patterns match their base names.
func (l *Languages) configures(check protocol.Check, patterns []string, file string) bool {
	dir, name := path.Dir(file), path.Base(file)
	return (dir == check.Cwd || slices.Contains(check.Scope.Dirs, dir) || slices.Contains(check.Scope.Dirs, file)) &&
		l.Covers(check, file) &&
		slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// Proves reports whether a pass of the check can prove a file that it reaches.
func Proves(check protocol.Check) bool {
	switch check.Kind {
	case protocol.KindTest, protocol.KindBuild, protocol.KindTypecheck:
		return true
	default:
		return check.Conclusive
	}
}

// NeedsProof reports whether a changed file is code: anything but prose, media, infrastructure and the
// files that are ignored or belong to an agent. A file that a check's paths name always is.
func (l *Languages) NeedsProof(file string, checks []protocol.Check, ignore []string, agentFolders ...string) bool {
	return !IsAgentFile(file, agentFolders) && !Matches(ignore, file) && !l.isProse(file) && !l.isMedia(file) &&
		!l.isInfrastructure(file) ||
		slices.ContainsFunc(checks, func(c protocol.Check) bool {
			return c.Kind != protocol.KindScenario && Matches(c.Paths, file)
		})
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
