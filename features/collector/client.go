package collector

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	protobuf = "application/x-protobuf"
	// maxAttempts and maxPause keep an outage from holding a process: the next upkeep goes on.
	maxAttempts    = 3
	maxPause       = 10 * time.Second
	maxAnswerBytes = 64 << 10
)

// client speaks OTLP/HTTP.
type client struct {
	to       Destination
	http     *http.Client
	resource *resourcepb.Resource
	version  string
}

func newClient(to Destination, source Source) (*client, error) {
	secure := &tls.Config{}
	if to.authority != "" {
		pem, err := os.ReadFile(to.authority)
		if secure.RootCAs = x509.NewCertPool(); err != nil || !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE: %s is not a readable PEM certificate", to.authority)
		}
	}
	if to.clientCertificate != "" || to.clientKey != "" {
		pair, err := tls.LoadX509KeyPair(to.clientCertificate, to.clientKey)
		if err != nil {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and _CLIENT_KEY: %w", err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	resource := attributes{"service.version": source.Version, "proofmark.project": source.Project}
	for key, value := range to.resource {
		resource[key] = value
	}
	return &client{to: to, version: source.Version, resource: &resourcepb.Resource{
		Attributes: resource.encode(),
	}, http: &http.Client{
		Timeout:   to.timeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, ForceAttemptHTTP2: true},
		// A redirect would take the headers to a place that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// refusal is an answer other than an acknowledgement.
type refusal struct {
	status int
	// pause is how long the collector asked to be left alone.
	pause time.Duration
}

func (r refusal) Error() string {
	advice := "see its log"
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		advice = "check OTEL_EXPORTER_OTLP_HEADERS, which is not sent to an endpoint that a project's file names"
	case r.status < http.StatusBadRequest || r.status == http.StatusNotFound:
		advice = "that is no OTLP acknowledgement, so check the endpoint"
	}
	return fmt.Sprintf("it answered %d %s; %s", r.status, http.StatusText(r.status), advice)
}

func (r refusal) passing() bool {
	return r.status == http.StatusTooManyRequests ||
		r.status >= http.StatusBadGateway && r.status <= http.StatusGatewayTimeout
}

// send returns once the collector has acknowledged the spans, with the number that it chose to drop.
func (c *client) send(ctx context.Context, spans []*tracepb.Span) (rejected int64, err error) {
	for attempt := 1; ; attempt++ {
		rejected, err := c.post(ctx, spans)
		refused, answered := errors.AsType[refusal](err)
		if half := len(spans) / 2; refused.status == http.StatusRequestEntityTooLarge && half > 0 {
			first, err := c.send(ctx, spans[:half])
			if err != nil {
				return 0, err
			}
			second, err := c.send(ctx, spans[half:])
			return first + second, err
		}
		if err == nil || answered && !refused.passing() || attempt == maxAttempts || refused.pause > maxPause {
			return rejected, err
		}
		backoff := time.Duration(attempt) * 200 * time.Millisecond
		select {
		case <-ctx.Done():
			return 0, err
		case <-time.After(max(refused.pause, backoff+rand.N(backoff))):
		}
	}
}

func (c *client) post(ctx context.Context, spans []*tracepb.Span) (rejected int64, err error) {
	request, err := c.request(ctx, spans)
	if err != nil {
		return 0, err
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return 0, failure.Err // without the URL, which may hold a key
	} else if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return 0, err
	}
	// A proxy's sign-in page comes with 200 too.
	if response.StatusCode/100 != 2 || strings.Contains(response.Header.Get("Content-Type"), "html") {
		return 0, refusal{response.StatusCode, retryAfter(response.Header.Get("Retry-After"), time.Now())}
	}
	// The response's own type would bring in a gRPC gateway. Its field 1 is the
	// partial success, whose field 1 is the count, and these types read the same.
	var partial wrapperspb.BytesValue
	var count wrapperspb.Int64Value
	if proto.Unmarshal(answer, &partial) != nil || proto.Unmarshal(partial.Value, &count) != nil {
		return 0, nil
	}
	return count.Value, nil
}

// retryAfter reads that header, which holds a number of seconds or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return max(0, date.Sub(now))
	}
	seconds, _ := strconv.ParseUint(header, 10, 31)
	return time.Duration(seconds) * time.Second
}

func (c *client) request(ctx context.Context, spans []*tracepb.Span) (*http.Request, error) {
	// OTLP keeps TracesData the same on the wire as an export request.
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource: c.resource,
		ScopeSpans: []*tracepb.ScopeSpans{
			{Scope: &commonpb.InstrumentationScope{Name: "proofmark", Version: c.version}, Spans: spans},
		},
	}}})
	if err != nil {
		return nil, err
	}
	header := http.Header{"User-Agent": {"proofmark/" + c.version}}
	for name, value := range c.to.headers {
		header.Set(name, value)
	}
	header.Set("Content-Type", protobuf)
	if c.to.gzip {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(body); errors.Join(err, w.Close()) != nil {
			return nil, errors.New("cannot compress the spans")
		}
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.to.url.String(), bytes.NewReader(body))
	if err == nil {
		request.Header = header
	}
	return request, err
}
