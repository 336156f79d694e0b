package config

import "github.com/tailscale/hujson"

// ParseJSON reads another of Proofmark's files by the rules of the settings:
// any common encoding, comments and trailing commas. An error names the file
// and the line. The value's offsets are those of text.
func ParseJSON(name string, data []byte) (root hujson.Value, text []byte, err error) {
	if text, err = decode(name, data); err != nil {
		return root, nil, err
	}
	root, err = parseJSON(name, text)
	return root, text, err
}
