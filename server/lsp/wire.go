package lsp

import (
	"context"
	"io"
	"log"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"
)

type stream struct {
	io.ReadCloser
	io.Writer
}

// codec knows LSP's unions, which encoding/json does not.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return lsp.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return lsp.Unmarshal(data, v) }

// lenientStream skips a message that is no JSON-RPC, on which the library would end
// the connection. A broken header still ends it: nothing says where the next begins.
type lenientStream struct {
	jsonrpc2.Stream
	log *log.Logger
}

// frameReader is the part of the library's streams that reads without decoding.
type frameReader interface {
	ReadFrame(context.Context) ([]byte, int64, error)
}

func (l lenientStream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		frame, size, err := l.Stream.(frameReader).ReadFrame(ctx)
		if err != nil {
			return nil, size, err
		}
		// Copy the frame: the stream reuses its buffer while a request may still be in progress.
		message, err := jsonrpc2.DecodeMessage(append([]byte(nil), frame...))
		if err == nil {
			return message, size, nil
		}
		l.log.Printf("skipped a message of %d bytes: %v", len(frame), err)
	}
}
