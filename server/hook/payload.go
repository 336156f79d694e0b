package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
)

// maxPayloadBytes bounds an event. An edit's event holds the whole file, twice.
const maxPayloadBytes = 64 << 20

func readPayload(stdin io.Reader) ([]byte, error) {
	payload, err := io.ReadAll(io.LimitReader(stdin, maxPayloadBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the event: %w", err)
	}
	if len(payload) > maxPayloadBytes {
		return nil, fmt.Errorf("the event is larger than %d MiB", maxPayloadBytes>>20)
	}
	if payload = unwrap(payload); len(payload) == 0 {
		return nil, errors.New("there was no event on standard input")
	}
	if !json.Valid(payload) {
		return nil, fmt.Errorf("the event is not valid JSON: %w", json.Unmarshal(payload, new(json.RawMessage)))
	}
	return payload, nil
}

// unwrap undoes what PowerShell does to text that is piped through it. It may
// turn it into UTF-16, and each step may add a byte-order mark, or garble one
// into other letters or question marks.
func unwrap(payload []byte) []byte {
	if bytes.HasPrefix(payload, []byte("\xff\xfe")) || bytes.HasPrefix(payload, []byte("{\x00")) {
		if text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(payload); err == nil {
			payload = text
		}
	}
	return bytes.TrimSpace(bytes.TrimLeftFunc(payload, func(r rune) bool {
		return r > '~' || r <= ' ' && r != 0 || r == '?'
	}))
}
