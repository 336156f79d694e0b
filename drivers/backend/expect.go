package backend

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// textExpectation is what any answer can be expected to say.
type textExpectation struct {
	Contains string `json:"contains,omitempty"`
	Lacks    string `json:"lacks,omitempty"`
}

func (e textExpectation) given() bool { return e != textExpectation{} }

func (e textExpectation) unmet(text string) (unmet []string) {
	if !strings.Contains(text, e.Contains) {
		unmet = append(unmet, fmt.Sprintf("expected it to contain %q", e.Contains))
	}
	if e.Lacks != "" && strings.Contains(text, e.Lacks) {
		unmet = append(unmet, fmt.Sprintf("expected it to lack %q", e.Lacks))
	}
	return unmet
}

// expectation adds what an answer in JSON can be expected to hold.
type expectation struct {
	textExpectation
	JSON map[string]json.RawMessage `json:"json,omitempty" jsonschema:"path: value, as in items.0.id; # is a length"`
}

func (e expectation) given() bool { return e.textExpectation.given() || len(e.JSON) > 0 }

// unmet checks an answer's text, and the JSON document that stands for it.
func (e expectation) unmet(text, document string) []string {
	unmet := e.textExpectation.unmet(text)
	if len(e.JSON) > 0 && !json.Valid([]byte(document)) {
		return append(unmet, "expected JSON")
	}
	for _, path := range slices.Sorted(maps.Keys(e.JSON)) {
		want, got := gjson.ParseBytes(e.JSON[path]), gjson.Get(document, path)
		if !got.Exists() {
			unmet = append(unmet, fmt.Sprintf("expected %s to be %s, but there is no such path", path, want.Raw))
		} else if !equal(want, got) {
			unmet = append(unmet,
				fmt.Sprintf("expected %s to be %s, but it is %s", path, want.Raw, toolset.Clip(got.Raw, 200)))
		}
	}
	return unmet
}

// equal compares JSON values; numbers exactly, however large.
func equal(a, b gjson.Result) bool {
	switch {
	case a.Type != b.Type || a.IsArray() != b.IsArray():
		return false
	case a.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), equal)
	case a.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), equal)
	case a.Type == gjson.Number:
		x, okX := new(big.Rat).SetString(a.Raw)
		y, okY := new(big.Rat).SetString(b.Raw)
		return okX && okY && x.Cmp(y) == 0
	}
	return a.Str == b.Str
}

// saving is embedded in the arguments of a tool whose answer is JSON.
type saving struct {
	Save map[string]string `json:"save,omitempty" jsonschema:"name: path in the answer, for use as {{name}} in later calls"`
}

// save keeps values of the document for later calls.
func (d *driver) save(s saving, document string) (unmet []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Save)) {
		delete(d.saved, name)
		value := gjson.Get(document, s.Save[name])
		if !value.Exists() {
			unmet = append(unmet, fmt.Sprintf("cannot save %s: there is no path %s", name, s.Save[name]))
			continue
		}
		d.saved[name] = value.String()
		d.secrets.Guess(name, value.String())
	}
	return unmet
}

// conclude turns unmet expectations into an error that shows the answer.
func conclude(result drivers.Result, unmet []string) (drivers.Result, error) {
	if len(unmet) == 0 {
		return result, nil
	}
	return result, drivers.Missed(fmt.Errorf("%s\n%s", strings.Join(unmet, "; "), toolset.Clip(result.Text, 4000)))
}

// quote returns text as a JSON string that stays readable.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string can be encoded.
	return strings.TrimSuffix(out.String(), "\n")
}

// payload returns what an argument asks to send: a string's text, or any other JSON as it is.
func payload(value json.RawMessage) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// items are the messages of a stream or the rows of a query, within the limits.
type items struct {
	list []string
	size int
}

// add reports false, and keeps nothing, once a limit is passed.
func (i *items) add(item string) bool {
	if i.size += len(item); i.size > maxAnswer || len(i.list) == maxItems {
		return false
	}
	i.list = append(i.list, item)
	return true
}

func (i *items) text() string { return strings.Join(i.list, "\n") }

// array returns the items as a JSON array, in which text that is not JSON is a string.
func (i *items) array() string {
	values := slices.Clone(i.list)
	for n, value := range values {
		if !json.Valid([]byte(value)) {
			values[n] = quote(value)
		}
	}
	return "[" + strings.Join(values, ",") + "]"
}
