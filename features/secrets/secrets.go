// Package secrets is the one place that hides secrets in what is stored or shown, and
// puts them back into stored settings and scenarios.
// Hide text before cutting it; what others have cut is still recognised by its "…".
package secrets

import (
	"reflect"
	"slices"
	"strings"

	"proofmark/protocol"
)

// Conceal returns a copy of a value with each secret in its text replaced by
// the secret's placeholder. secrets maps placeholders to values.
func Conceal[T any](value T, secrets map[string]string) T {
	all := spellings(secrets)
	if len(all) == 0 {
		return value
	}
	return replaceText(value, func(text string) string { return conceal(text, all) })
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
