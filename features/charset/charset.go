// Package charset is the one decoder of text files. A byte-order mark says that
// a file is UTF-16 or UTF-8. Nothing is guessed: a file without one is passed
// on as it is, and is taken for UTF-8.
package charset

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode returns a file's text as UTF-8, without a byte-order mark. What is
// damaged in UTF-16 becomes U+FFFD.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data) // These decoders replace, and never fail.
	return text
}

// NewReader is Decode for a stream.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// EncodeLike undoes Decode, so that an edited file keeps the encoding of its original.
func EncodeLike(original, text []byte) []byte {
	encoding := unicode.UTF8BOM
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !bytes.HasPrefix(original, []byte("\xef\xbb\xbf")):
		return text
	}
	data, _ := encoding.NewEncoder().Bytes(text) // These encoders replace, and never fail.
	return data
}
