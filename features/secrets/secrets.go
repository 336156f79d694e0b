// Package secrets keeps the values of secrets out of what is stored, and puts
// them back into stored settings.
package secrets

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"proofmark/protocol"
)

// Conceal returns a value with each secret in its text replaced by the
// secret's placeholder, so that it can be stored.
func Conceal[T any](value T, secrets map[string]string) T {
	// Longest first: one secret may be part of another.
	names := slices.SortedFunc(maps.Keys(secrets), func(a, b string) int {
		return cmp.Or(len(secrets[b])-len(secrets[a]), strings.Compare(a, b))
	})
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, secrets[name], name)
	}
	return replaceText(value, pairs)
}

// Reveal undoes Conceal in stored settings, with today's secrets.
func Reveal(stored protocol.Settings, secrets map[string]string) protocol.Settings {
	var pairs []string
	for name, value := range secrets {
		pairs = append(pairs, name, value)
	}
	stored.Checks, stored.Apps, stored.Secrets = replaceText(stored.Checks, pairs), replaceText(stored.Apps, pairs), secrets
	return stored
}

// replaceText copies a value with replacements made in every string that it holds.
func replaceText[T any](value T, pairs []string) T {
	if len(pairs) == 0 {
		return value
	}
	// These types are made to be stored, so they pass through JSON unharmed.
	data, _ := json.Marshal(value)
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree)
	data, _ = json.Marshal(replaceIn(tree, strings.NewReplacer(pairs...)))
	var replaced T
	_ = json.Unmarshal(data, &replaced)
	return replaced
}

func replaceIn(tree any, replacer *strings.Replacer) any {
	switch tree := tree.(type) {
	case string:
		return replacer.Replace(tree)
	case []any:
		for i, item := range tree {
			tree[i] = replaceIn(item, replacer)
		}
	case map[string]any:
		for key, item := range tree {
			// Names and digests hold no secret, whatever they happen to spell.
			if !slices.Contains([]string{"id", "kind", "status", "definition"}, key) {
				tree[key] = replaceIn(item, replacer)
			}
		}
	}
	return tree
}
