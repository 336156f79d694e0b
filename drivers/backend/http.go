package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

type httpExpectation struct {
	Status  int               `json:"status,omitempty"`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"name: part of the value"`
	expectation
}

type httpArgs struct {
	Method string `json:"method,omitempty"`
	endpoint
	Body   json.RawMessage `json:"body,omitempty" jsonschema:"text, or JSON"`
	Expect httpExpectation `json:"expect,omitzero"`
	saving
}

func (d *driver) http(ctx context.Context, a httpArgs) (drivers.Result, error) {
	result, _, unmet, err := d.exchange(ctx, a)
	if err != nil {
		return result, err
	}
	return conclude(result, unmet)
}

// exchange sends a request, and returns the answer's body and what is unmet in it.
func (d *driver) exchange(
	ctx context.Context, a httpArgs,
) (result drivers.Result, body string, unmet []string, err error) {
	header := a.header()
	d.noteCookies((&http.Request{Header: header}).Cookies())
	address, err := d.locate(ctx, a.URL, a.App, "http", "https")
	if err != nil {
		return result, "", nil, err
	}
	ctx, cancel, err := a.Bound(ctx)
	if err != nil {
		return result, "", nil, err
	}
	defer cancel()

	sent, method := payload(a.Body), http.MethodGet
	if sent != "" {
		method = http.MethodPost
		if header.Get("Content-Type") == "" && json.Valid([]byte(sent)) {
			header.Set("Content-Type", "application/json")
		}
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(cmp.Or(a.Method, method)), address.String(),
		strings.NewReader(sent))
	if err != nil {
		return result, "", nil, err
	}
	request.Header, request.Host = header, header.Get("Host")
	what := request.Method + " " + a.URL

	client := d.client(a.connection)
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		d.noteCookies(next.Response.Cookies())
		if a.Expect.Status/100 == 3 {
			return http.ErrUseLastResponse
		} else if len(via) > 10 {
			return fmt.Errorf("more than 10 redirects, the last to %s", next.URL.Redacted())
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return result, "", nil, unanswered(ctx, what+" got no answer", err)
	}
	defer response.Body.Close()
	d.noteCookies(response.Cookies())
	result.Errors, result.Server = serverError(response), address.String()
	body, err = readBody(response, a.Expect.Contains)
	if err != nil {
		return result, "", nil, unanswered(ctx,
			fmt.Sprintf("%s answered %s, but its body did not end", what, response.Status), err)
	}

	result.Text = describe(what, response, body)
	result.Shows = []string{showsCall}
	result.Harmless = (request.Method == http.MethodGet || request.Method == http.MethodHead) &&
		len(response.Cookies()) == 0 && response.Request.Response == nil
	result.Expectation = a.Expect.Status != 0 || len(a.Expect.Headers) > 0 || a.Expect.given()
	return result, body, append(a.Expect.unmet(response, body), d.save(a.saving, body)...), nil
}

func serverError(response *http.Response) []protocol.ObservedError {
	if response.StatusCode < 500 {
		return nil
	}
	return []protocol.ObservedError{{
		Text: fmt.Sprintf("%s %s answered %s", response.Request.Method, cmp.Or(response.Request.URL.Path, "/"),
			response.Status),
		Keys: []string{strconv.Itoa(response.StatusCode)},
	}}
}

// readBody reads a whole body. An event stream has no end, so it is read until it holds the awaited text.
func readBody(response *http.Response, awaited string) (string, error) {
	events := awaited != "" && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	var body []byte
	chunk := make([]byte, 32<<10)
	for {
		n, err := response.Body.Read(chunk)
		body = append(body, chunk[:n]...)
		switch {
		case len(body) > maxAnswer:
			return "", fmt.Errorf("it passed the limit of %d MiB; ask for less", maxAnswer>>20)
		case err == io.EOF, events && bytes.Contains(body[max(0, len(body)-n-len(awaited)):], []byte(awaited)):
			return string(body), nil
		case err != nil:
			return "", err
		}
	}
}

func describe(what string, response *http.Response, body string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s answered %s", what, response.Status)
	if response.Request.Response != nil {
		fmt.Fprintf(&text, " after a redirect to %s", response.Request.URL.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		if name != "Date" && name != "Connection" && name != "Content-Length" {
			fmt.Fprintf(&text, "\n%s: %s", name, toolset.Clip(strings.Join(response.Header[name], ", "), 300))
		}
	}
	if !utf8.ValidString(body) && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/") {
		body = fmt.Sprintf("[%d bytes that are not text]", len(body))
	}
	return strings.TrimSpace(text.String() + "\n\n" + body)
}

func (e httpExpectation) unmet(response *http.Response, body string) (unmet []string) {
	if e.Status != 0 && e.Status != response.StatusCode {
		unmet = append(unmet, fmt.Sprintf("expected status %d, but it is %d", e.Status, response.StatusCode))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		if !slices.ContainsFunc(response.Header.Values(name), func(value string) bool {
			return strings.Contains(value, e.Headers[name])
		}) {
			unmet = append(unmet, fmt.Sprintf("expected a header %s with %q", name, e.Headers[name]))
		}
	}
	return append(unmet, e.expectation.unmet(body, body)...)
}

type graphqlArgs struct {
	endpoint
	Query         string                     `json:"query"`
	Variables     map[string]json.RawMessage `json:"variables,omitempty"`
	OperationName string                     `json:"operationName,omitempty"`
	Expect        httpExpectation            `json:"expect,omitzero"`
	saving
}

func (d *driver) graphql(ctx context.Context, a graphqlArgs) (drivers.Result, error) {
	operation := map[string]any{"query": a.Query}
	if a.Variables != nil {
		operation["variables"] = a.Variables
	}
	if a.OperationName != "" {
		operation["operationName"] = a.OperationName
	}
	sent, err := json.Marshal(operation)
	if err != nil {
		return drivers.Result{}, err
	}
	result, body, unmet, err := d.exchange(ctx,
		httpArgs{endpoint: a.endpoint, Body: sent, Expect: a.Expect, saving: a.saving})
	if err != nil {
		return result, err
	}
	result.Harmless = !strings.Contains(a.Query, "mutation")
	answer := gjson.Parse(body)
	if !answer.Get("data").Exists() && !answer.Get("errors").Exists() && a.Expect.Status < 400 {
		unmet = append(unmet, "the answer has neither data nor errors, so it is not GraphQL; check the url")
	}
	for _, fault := range answer.Get("errors").Array() {
		message := toolset.Clip(cmp.Or(fault.Get("message").String(), fault.String()), 200)
		sighting := protocol.ObservedError{Text: "GraphQL error: " + message, Keys: []string{message}}
		if code := fault.Get("extensions.code").String(); code != "" {
			sighting.Keys = append(sighting.Keys, code)
		}
		if len(result.Errors) < 10 && !slices.ContainsFunc(result.Errors, func(s protocol.ObservedError) bool {
			return s.Text == sighting.Text
		}) {
			result.Errors = append(result.Errors, sighting)
		}
	}
	return conclude(result, unmet)
}
