package config

import (
	"fmt"
	"slices"
	"strings"
)

// find returns the setting that a key names, and for a key such as
// "params.token" the name within that table.
func find(settings []setting, key string) (s setting, item string, ok bool) {
	for _, s := range settings {
		if s.key == key {
			return s, "", true
		}
		if s.shape.form == formTable && len(key) > len(s.key)+1 && under(key, s.key) {
			return s, key[len(s.key)+1:], true
		}
	}
	return setting{}, "", false
}

func under(key, group string) bool {
	return len(key) > len(group) && key[len(group)] == '.' && strings.HasPrefix(key, group)
}

func isGroup(settings []setting, key string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return under(s.key, key) })
}

// keyNames lists every key, and then every group.
func keyNames(settings []setting) []string {
	var keys, groups []string
	for _, s := range settings {
		keys = append(keys, s.key)
		if dot := strings.LastIndex(s.key, "."); dot > 0 {
			groups = append(groups, s.key[:dot])
		}
	}
	return append(keys, groups...)
}

func unknownKey(settings []setting, key string) error {
	if near := suggestion(key, keyNames(settings)); near != "" {
		return fmt.Errorf("unknown key %s%s", quoted(key), near)
	}
	return fmt.Errorf("unknown key %s; `proofmark config list` shows them all", quoted(key))
}

// currentName replaces the older name of the verification.context group.
func currentName(key string) string {
	const old = "verificationContext"
	if key == old || under(key, old) {
		return "verification.context" + key[len(old):]
	}
	return key
}

// isComment reports whether a name is one that JSON files use for remarks.
func isComment(name string) bool {
	return name == "$schema" || name == "$comment" || name == "_comment" || strings.HasPrefix(name, "//")
}

// unused reports whether a key matters only to another program, such as those for its hosted
// service. Such keys are skipped without a warning, also in Proofmark's files, which may have begun
// as copies.
func unused(d dialect, key string) bool {
	first, _, _ := strings.Cut(key, ".")
	if d == zEngine {
		return first != "verification"
	}
	switch first {
	case "service", "api", "console", "vcs", "integrations", "jobQueue", "analytics", "otel", "statusLine", "import",
		"telemetry", "privacy", "runtime", "recording", "fileChange", "ironbeeDevTools", "claude", "codex", "cursor":
		return true
	}
	// IronBee's collector is its hosted one, which must not receive our traces.
	return d == ironBee && first == "collector"
}

// CheckID returns the id of a configured check with the given name.
func CheckID(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return "custom:" + name
}
