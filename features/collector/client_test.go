package collector

import (
	"testing"
	"time"
)

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Tue, 01 Jan 2030 13:00:00 GMT": time.Hour, "Tue, 01 Jan 2030 11:00:00 GMT": 0,
		"soon": 0, "": 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: %v, want %v", header, got, want)
		}
	}
}

func TestTheNamesInVariablesIgnoreCase(t *testing.T) {
	to, err := Resolve([]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318", "OTEL_TRACES_EXPORTER=OTLP",
		"OTEL_EXPORTER_OTLP_PROTOCOL=HTTP/Protobuf", "OTEL_EXPORTER_OTLP_COMPRESSION=GZIP",
	}, Setting{})
	if err != nil || to.url == nil || !to.gzip {
		t.Errorf("%+v: %v", to, err)
	}
}
