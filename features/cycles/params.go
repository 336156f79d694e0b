package cycles

import (
	"bytes"
	"encoding/json"
	"slices"

	"proofmark/features/secrets"
)

// fill puts the values of the parameters into a call's arguments, and lists those that have none.
func fill(args json.RawMessage, value func(name string) (string, bool)) (filled json.RawMessage, missing []string) {
	filled = mapStrings(args, func(text string) string {
		text, lacking := secrets.Fill(text, value)
		for _, name := range lacking {
			if !slices.Contains(missing, name) {
				missing = append(missing, name)
			}
		}
		return text
	})
	return filled, missing
}

// mapStrings rewrites the string values of a JSON text, and keeps its order and numbers.
func mapStrings(args json.RawMessage, rewrite func(string) string) json.RawMessage {
	var source, out bytes.Buffer
	if json.Compact(&source, args) != nil {
		return nil
	}
	for rest := source.Bytes(); len(rest) > 0; {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			out.Write(rest)
			break
		}
		end := start + 1
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		end++
		var text string
		if isKey := end < len(rest) && rest[end] == ':'; isKey || json.Unmarshal(rest[start:end], &text) != nil {
			out.Write(rest[:end])
		} else {
			out.Write(rest[:start])
			out.Write(compact(rewrite(text)))
		}
		rest = rest[end:]
	}
	return out.Bytes()
}

// compact encodes strings, lists of them and valid JSON, with < and & as they are.
func compact(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // These types have no way to fail.
	return bytes.TrimSpace(b.Bytes())
}
