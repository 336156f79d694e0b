package hook

import (
	"bytes"
	"encoding/json"
	"testing"
)

// Whatever arrives, what is let through is JSON, and an object that needs no mending is left as it is.
func FuzzReadPayload(f *testing.F) {
	for _, seed := range []string{stop, "\ufeff\ufeff" + stop, "???" + stop, "\xff\xfe{\x00}\x00", "{\x00", "é"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		payload, err := readPayload(bytes.NewReader(input))
		whole := json.Valid(input) && input[0] == '{'
		if err == nil && !json.Valid(payload) || whole && !bytes.Equal(payload, bytes.TrimSpace(input)) {
			t.Errorf("%q became %q: %v", input, payload, err)
		}
	})
}
