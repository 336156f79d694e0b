// Package secrets is the one place that hides the values of the settings'
// secrets in what is stored or shown, and puts them back into stored settings.
// Hide text before cutting it; what others have cut is still recognised by its "…".
package secrets

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"proofmark/protocol"
)

const (
	// minLine is the shortest line of a secret with several, such as a key file, that is hidden by itself.
	minLine = 16
	// minFragment is the shortest start of a secret that is hidden where text was cut.
	minFragment = 4
	ellipsis    = "…"
)

// spelling is one way in which a secret may appear, and what stands in for it.
type spelling struct{ value, name string }

// spellings are longest first, since one secret may be part of another.
func spellings(secrets map[string]string) []spelling {
	var all []spelling
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		value, open := secrets[name], strings.TrimSuffix(name, "}")
		if value == "" {
			continue
		}
		all = append(all, spelling{value, name})
		if escaped := url.QueryEscape(value); escaped != value {
			all = append(all, spelling{escaped, open + " escaped}"})
		}
		for i, line := range strings.Split(value, "\n") {
			if line = strings.TrimSpace(line); line != value && len(line) >= minLine {
				all = append(all, spelling{line, fmt.Sprintf("%s line %d}", open, i+1)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(len(b.value), len(a.value)) })
	return all
}

// Conceal returns a copy of a value with each secret in its text replaced by
// the secret's placeholder. secrets maps placeholders to values.
func Conceal[T any](value T, secrets map[string]string) T {
	all := spellings(secrets)
	if len(all) == 0 {
		return value
	}
	var pairs []string
	for _, s := range all {
		pairs = append(pairs, s.value, s.name)
	}
	whole := strings.NewReplacer(pairs...)
	return replaceText(value, func(text string) string { return concealCut(whole.Replace(text), all) })
}

// concealCut hides the start of a secret that stands before an ellipsis.
func concealCut(text string, all []spelling) string {
	pieces := strings.Split(text, ellipsis)
	for i, piece := range pieces[:len(pieces)-1] {
		longest := minFragment - 1
		for _, s := range all {
			if n := overlap(piece, s.value); n > longest {
				longest, pieces[i] = n, piece[:len(piece)-n]+s.name
			}
		}
	}
	return strings.Join(pieces, ellipsis)
}

// overlap is the length of the longest end of text with which value starts, short of all of value.
func overlap(text, value string) int {
	n := min(len(text), len(value)-1)
	for n > 0 && !strings.HasSuffix(text, value[:n]) {
		n--
	}
	return n
}

// Reveal undoes Conceal in stored settings, with today's secrets.
func Reveal(stored protocol.Settings, secrets map[string]string) protocol.Settings {
	var pairs []string
	for _, s := range spellings(secrets) {
		pairs = append(pairs, s.name, s.value)
	}
	if stored.Secrets = secrets; len(pairs) > 0 {
		reveal := strings.NewReplacer(pairs...).Replace
		stored.Checks, stored.Apps = replaceText(stored.Checks, reveal), replaceText(stored.Apps, reveal)
	}
	return stored
}

func replaceText[T any](value T, replace func(string) string) T {
	replaceIn(reflect.ValueOf(&value).Elem(), replace)
	return value
}

// replaceIn changes every string that v leads to, and copies what v shares with
// others on the way. Named kinds of string, such as a status, hold no secret,
// and nor do ids and digests, whatever they happen to spell.
func replaceIn(v reflect.Value, replace func(string) string) {
	replaced := func(shared reflect.Value) reflect.Value {
		own := reflect.New(shared.Type()).Elem()
		own.Set(shared)
		replaceIn(own, replace)
		return own
	}
	switch kind := v.Kind(); {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(replace(v.String()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Name != "ID" && field.Name != "Definition" {
				replaceIn(v.Field(i), replace)
			}
		}
	case kind == reflect.Pointer:
		v.Set(replaced(v.Elem()).Addr())
	case kind == reflect.Interface:
		v.Set(replaced(v.Elem()))
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			replaceIn(v.Index(i), replace)
		}
	case kind == reflect.Map:
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, item := range v.Seq2() {
			own.SetMapIndex(key, replaced(item))
		}
		v.Set(own)
	}
}

// ConcealCommands is Conceal for checks that are about to be shown. It leaves
// alone what says which files they cover, so they can still be judged.
func ConcealCommands(checks []protocol.Check, secrets map[string]string) []protocol.Check {
	if len(secrets) == 0 {
		return checks
	}
	hidden := Conceal(checks, secrets)
	shown := slices.Clone(checks)
	for i, check := range hidden {
		shown[i].Command, shown[i].Argv, shown[i].Env, shown[i].Label =
			check.Command, check.Argv, check.Env, check.Label
	}
	return shown
}
