package collector

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// maxTextBytes bounds a name or an attribute.
const maxTextBytes = 256

// span is one to be sent. Its ids are digests of where it stands in the
// journals, so they are the same however often it is sent.
type span struct {
	// trace names the trace, and key and parent name spans within it. A root has no parent.
	trace, key, parent string
	name               string
	from, until        time.Time
	failed             bool
	attributes         attributes
}

func (s span) encode() *tracepb.Span {
	encoded := &tracepb.Span{
		TraceId: digest(s.trace, "")[:16], SpanId: digest(s.trace, s.key)[:8], Name: text(s.name),
		Kind:              tracepb.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: nanos(s.from), EndTimeUnixNano: max(nanos(s.from), nanos(s.until)),
		Attributes: s.attributes.encode(),
	}
	if s.parent != "" {
		encoded.ParentSpanId = digest(s.trace, s.parent)[:8]
	}
	if s.failed {
		encoded.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR}
	}
	return encoded
}

func digest(trace, key string) []byte {
	sum := sha256.Sum256([]byte(trace + "\x00" + key))
	return sum[:]
}

func nanos(t time.Time) uint64 {
	if t.Unix() < 0 {
		return 0
	}
	return uint64(t.UnixNano())
}

// text makes a string fit to send: protobuf refuses a whole message for one bad byte.
func text(s string) string { return strings.ToValidUTF8(s[:min(len(s), maxTextBytes)], "") }

// attributes hold text, numbers, booleans and lists of text. Empty text and lists are not sent.
type attributes map[string]any

func (a attributes) encode() []*commonpb.KeyValue {
	var encoded []*commonpb.KeyValue
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if value := encodeValue(a[key]); value != nil {
			encoded = append(encoded, &commonpb.KeyValue{Key: text(key), Value: value})
		}
	}
	return encoded
}

func encodeValue(value any) *commonpb.AnyValue {
	switch v := value.(type) {
	case bool:
		return &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: v}}
	case int:
		return encodeValue(int64(v))
	case int64:
		return &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: v}}
	case float64:
		return &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: v}}
	case []string:
		if len(v) == 0 {
			return nil
		}
		list := &commonpb.ArrayValue{}
		for _, item := range v {
			list.Values = append(list.Values, &commonpb.AnyValue{
				Value: &commonpb.AnyValue_StringValue{StringValue: text(item)},
			})
		}
		return &commonpb.AnyValue{Value: &commonpb.AnyValue_ArrayValue{ArrayValue: list}}
	}
	if s := text(fmt.Sprint(value)); s != "" {
		return &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: s}}
	}
	return nil
}
