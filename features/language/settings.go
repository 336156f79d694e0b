package language

import "regexp"

// Settings reads the settings of a language's runners as text, whatever their format.
type Settings struct {
	// Files lists, as words between spaces, patterns for the names of the files that say how strict a runner is.
	Files string
	// Lax matches a setting that lets more through, and Strict one that lets less. Floor matches a least share of
	// coverage, in two groups: its name, then its value. Each may be nil.
	Lax, Strict, Floor *regexp.Regexp
	// LeaveOutTests says how settings keep tests from running, and LeaveOutSource how they keep source from
	// being checked.
	LeaveOutTests, LeaveOutSource []Exclusion
	// Generated names the folders that hold nobody's code, so that leaving them out hides nothing.
	Generated []string
}

// Assigns matches what stands between a setting's name and its value, in JSON, YAML, TOML, INI or code.
const Assigns = `["']?\s*[:=]\s*["']?`

// Exclusion is a way in which one kind of settings file leaves things out.
type Exclusion struct {
	// Files lists patterns for its names, as words between spaces.
	Files string
	// Keys are the settings and flags whose values are left out. A flag with one dash takes an
	// expression, and leaves out the names that follow "not" in it.
	Keys []string
	// Hook matches code in such a file that drops tests. It may be nil.
	Hook *regexp.Regexp
}
