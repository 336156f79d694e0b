package backend

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// endpoint is embedded in the arguments of the tools that speak HTTP.
type endpoint struct {
	URL     string            `json:"url" jsonschema:"or a path on the app"`
	Headers map[string]string `json:"headers,omitempty"`
	connection
}

// connection is embedded in the arguments of every tool that calls a server.
type connection struct {
	App      string `json:"app,omitempty"`
	Insecure bool   `json:"insecure,omitempty" jsonschema:"accept any certificate"`
	toolset.Timeout
}

func (c connection) tls() *tls.Config { return &tls.Config{InsecureSkipVerify: c.Insecure} }

func (d *driver) app(ctx context.Context, name string) (drivers.App, error) {
	if d.host.App == nil {
		return drivers.App{}, errors.New("no app is configured; add one under `apps` in the settings")
	}
	return d.host.App(ctx, name)
}

// locate turns a URL with one of the schemes, or a path on an app, into a URL.
// It may start the app, so it comes before the call's own time limit.
func (d *driver) locate(ctx context.Context, address, appName string, schemes ...string) (*url.URL, error) {
	if strings.HasPrefix(address, "/") {
		app, err := d.app(ctx, appName)
		if err != nil {
			return nil, fmt.Errorf("%s is a path on an app: %w", address, err)
		}
		base, err := url.Parse(app.URL)
		if err != nil || base.Host == "" {
			return nil, fmt.Errorf("the app %s has no URL; set its `ready` in the settings, or give a whole URL",
				app.Name)
		}
		address = base.Scheme + "://" + base.Host + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme) {
		return nil, fmt.Errorf("%q is not a usable url; give one that starts with %s://, or a path that starts with /",
			address, strings.Join(schemes, ":// or "))
	}
	return parsed, nil
}

// client shares no connection with earlier calls, since the app may have been restarted.
func (d *driver) client(c connection) *http.Client {
	return &http.Client{Jar: d.jar, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, ForceAttemptHTTP2: true, TLSClientConfig: c.tls(),
	}}
}

func (e endpoint) header() http.Header {
	header := http.Header{}
	for name, value := range e.Headers {
		header.Set(name, value)
	}
	return header
}

// noteCookies marks cookies as secrets, apart from those too short to be one.
func (d *driver) noteCookies(cookies []*http.Cookie) {
	for _, cookie := range cookies {
		d.secrets.Guess(cookie.Name, cookie.Value)
		if len(cookie.Value) >= 8 {
			d.secrets.Add("cookie_"+cookie.Name, cookie.Value)
		}
	}
}

// unanswered explains a call that got no whole answer.
func unanswered(ctx context.Context, what string, err error) error {
	var (
		request     *url.Error
		network     *net.OpError
		certificate *tls.CertificateVerificationError
	)
	if errors.As(err, &request) {
		err = request.Err
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", what, context.Cause(ctx))
	case errors.As(err, &certificate):
		return fmt.Errorf("%s: %w; for a development certificate, set insecure", what, err)
	case errors.As(err, &network) && network.Op == "dial":
		return fmt.Errorf("%s: %w; start the server, or check its address", what, network)
	}
	return fmt.Errorf("%s: %w", what, err)
}
