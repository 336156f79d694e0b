package charset

import (
	"bytes"
	"io"
	"testing"

	"pgregory.net/rapid"
)

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"": "", "é": "é", "\xef\xbb\xbf": "", "\xef\xbb\xbfé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"caf\xe9": "caf\xe9", "a\x00b\x00": "a\x00b\x00", "\xff\xfea\x00b": "a\ufffd",
	} {
		streamed, err := io.ReadAll(NewReader(bytes.NewReader([]byte(data))))
		if got := Decode([]byte(data)); string(got) != want || string(streamed) != want || err != nil {
			t.Errorf("%q: got %q, streamed %q, %v", data, got, streamed, err)
		}
	}
}

func TestEncodeLikeUndoesDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mark := []byte(rapid.SampledFrom([]string{"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}).Draw(t, "mark"))
		text := []byte("a" + rapid.String().Draw(t, "text"))
		if data := EncodeLike(mark, text); !bytes.HasPrefix(data, mark) || !bytes.Equal(Decode(data), text) {
			t.Fatalf("%q became %q", text, data)
		}
	})
}
