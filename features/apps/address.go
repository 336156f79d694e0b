package apps

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/protocol"
)

// Named picks an app by its name. The empty name means the first.
func Named(settings protocol.Settings, name string) (protocol.App, error) {
	var names []string
	for _, app := range settings.Apps {
		if name == "" || app.Name == name || app.Name == name+replaySuffix {
			return app, nil
		}
		names = append(names, app.Name)
	}
	switch {
	case slices.Contains(settings.Withheld, "apps"):
		return protocol.App{},
			drivers.Obstructed(fmt.Errorf("the project's apps are withheld until a person runs `proofmark trust`"))
	case len(names) == 0:
		return protocol.App{},
			drivers.Obstructed(fmt.Errorf("the project has no app; add one to the setting apps, " +
				"or start the server yourself and give its whole address"))
	}
	return protocol.App{},
		drivers.Obstructed(fmt.Errorf("no app is named %q; the names are %s", name, strings.Join(names, ", ")))
}

// Mentioned lists the apps whose addresses occur in a text, such as a URL or a command.
func Mentioned(all []protocol.App, text string) []protocol.App {
	var found []protocol.App
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return strings.ContainsRune(" \t\r\n\"'`=()<>|;,", r)
	}) {
		if !strings.Contains(word, ":") {
			continue
		}
		at := origin(word)
		for _, app := range all {
			if at != "" && at == origin(app.Ready) &&
				!slices.ContainsFunc(found, func(a protocol.App) bool { return a.Name == app.Name }) {
				found = append(found, app)
			}
		}
	}
	return found
}

// Unserved reports whether a URL is on this machine and nothing listens there.
func Unserved(ctx context.Context, link string) bool {
	return strings.HasPrefix(origin(link), "localhost:") && !accepts(ctx, link)
}

// Address returns the host and port of a URL, whose scheme may be missing, or "".
func Address(link string) string {
	if !strings.Contains(link, "://") {
		link = "http://" + link
	}
	// Only the start matters, and a path need not be well formed.
	scheme, rest, _ := strings.Cut(link, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	port := "80"
	if parsed.Scheme == "https" || parsed.Scheme == "wss" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(parsed.Hostname()), cmp.Or(parsed.Port(), port))
}

// origin is Address with one name for all of this machine's own.
func origin(link string) string {
	host, port, err := net.SplitHostPort(Address(link))
	if err != nil {
		return ""
	}
	if ip := net.ParseIP(host); ip.IsLoopback() || ip.IsUnspecified() || strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

// accepts reports whether something listens at a URL's address. With no URL there is nothing to ask.
func accepts(ctx context.Context, link string) bool {
	if link == "" {
		return true
	}
	conn, err := (&net.Dialer{Timeout: portLimit}).DialContext(ctx, "tcp", Address(link))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// answers reports whether an app is up. An error page is an answer, since a
// cycle should see it; only a status that means "not yet" is none.
func answers(ctx context.Context, link string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil || !strings.HasPrefix(request.URL.Scheme, "http") {
		return accepts(ctx, link)
	}
	// Development servers sign their own certificates, and nothing is read from this answer.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	return answer.StatusCode < http.StatusBadGateway || answer.StatusCode > http.StatusGatewayTimeout
}
