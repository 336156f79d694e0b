package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

const maxStubs = 32

// stub answers a script's requests in place of the server. Documents and scripts are never stubbed:
// they are the code under test.
type stub struct {
	method, url, body string
	status            int
}

func (s *step) stub(ctx context.Context) error {
	a := &s.args
	added := stub{strings.ToUpper(a.Method), a.URL, a.Body, cmp.Or(a.Status, 200)}
	stubs := slices.DeleteFunc(slices.Clone(s.stubs), func(old stub) bool {
		return a.Remove && a.URL == "" ||
			old.url == added.url && (old.method == added.method || a.Remove && a.Method == "")
	})
	switch {
	case a.Remove:
		s.say("Removed %s.", toolset.Count(len(s.stubs)-len(stubs), "stub"))
	case a.URL == "":
		return errors.New("give url, a part of the address of the requests to answer, such as /api/rates")
	case added.status < 200 || added.status > 599:
		return errors.New("status is from 200 to 599")
	case len(stubs) == maxStubs:
		return fmt.Errorf("%d stubs are the limit; remove one", maxStubs)
	default:
		stubs = append(stubs, added)
		s.say("Stubbed %s with %d. What follows from it is no evidence for the server.", toolset.Clip(a.URL, 200),
			added.status)
	}
	s.stubs = stubs
	s.chrome.locked(func() {
		s.chrome.stubs = stubs
		for _, t := range s.chrome.tabs {
			t.post(intercept(stubs))
		}
	})
	return s.tab.in(ctx).into(&struct{}{}, intercept(stubs))
}

func intercept(stubs []stub) proto.Request {
	if len(stubs) == 0 {
		return proto.FetchDisable{}
	}
	var enable proto.FetchEnable
	for _, s := range stubs {
		literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`).Replace(s.url)
		enable.Patterns = append(enable.Patterns, &proto.FetchRequestPattern{URLPattern: "*" + literal + "*"})
	}
	return enable
}

// answerRequest answers a paused request from the newest stub that fits, or lets it go on.
func (t *tab) answerRequest(paused proto.FetchRequestPaused) {
	if paused.Request == nil ||
		!slices.Contains([]proto.NetworkResourceType{"XHR", "Fetch", "Preflight"}, paused.ResourceType) {
		t.post(proto.FetchContinueRequest{RequestID: paused.RequestID})
		return
	}
	header := func(name string) string { return paused.Request.Headers[name].Str() }
	_, preflight := paused.Request.Headers["Access-Control-Request-Method"]
	method := paused.Request.Method
	if preflight {
		method = header("Access-Control-Request-Method")
	}
	for _, s := range slices.Backward(t.chrome.stubs) {
		if !strings.Contains(paused.Request.URL, s.url) || s.method != "" && s.method != method {
			continue
		}
		kind := "text/plain; charset=utf-8"
		if body := strings.TrimSpace(s.body); strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
			kind = "application/json"
		}
		answer := proto.FetchFulfillRequest{RequestID: paused.RequestID, ResponseCode: s.status, Body: []byte(s.body)}
		if preflight {
			answer.ResponseCode, answer.Body = 204, []byte{}
		}
		// The stub stands for a server on any origin, which allows what is asked.
		answer.ResponseHeaders = []*proto.FetchHeaderEntry{
			{Name: "Content-Type", Value: kind}, {Name: stubHeader, Value: "1"},
			{Name: "Access-Control-Allow-Origin", Value: header("Origin")},
			{Name: "Access-Control-Allow-Credentials", Value: "true"},
			{Name: "Access-Control-Allow-Methods", Value: method},
			{Name: "Access-Control-Allow-Headers", Value: header("Access-Control-Request-Headers")},
		}
		t.page.stubbed = true
		t.post(answer)
		return
	}
	t.post(proto.FetchContinueRequest{RequestID: paused.RequestID})
}

// stubHeader marks a stub's answer, for the network log.
const stubHeader = "X-Proofmark-Stub"
