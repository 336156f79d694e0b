package discover

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"
)

// DecodeJSON passes over a field of an unexpected type, as package managers do.
func DecodeJSON(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return nil
	}
	return err
}

// Leaves lists the strings in a decoded JSON value.
func Leaves(value any) []string {
	var texts []string
	switch value := value.(type) {
	case string:
		texts = []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, Leaves(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, Leaves(value[key])...)
		}
	}
	return texts
}

// Listed reports whether globs written in root, of which "!" ones exclude, name dir.
func Listed(root string, globs []string, dir string) bool {
	in := false
	dir = strings.TrimPrefix(dir, root+"/")
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(path.Clean(glob), dir) {
			if excludes {
				return false
			}
			in = true
		}
	}
	return in
}

// DecodeJSONC is DecodeJSON for text with comments and trailing commas.
func DecodeJSONC(data []byte, into any) error {
	// A comment on the last line needs its line end.
	plain, err := hujson.Standardize(append(data, '\n'))
	if err != nil {
		return err
	}
	return DecodeJSON(plain, into)
}

// DecodeXML reads text that is already UTF-8, whatever its first line says.
func DecodeXML(data []byte, into any) error {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder.Entity = xml.HTMLEntity
	return decoder.Decode(into)
}
