package collector

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultTimeout = 10 * time.Second
	// ownPrefix before a standard variable's name addresses it to Proofmark alone.
	ownPrefix = "PROOFMARK_"
)

// Destination is where spans go, and how. The zero Destination means that export is off.
type Destination struct {
	url      *url.URL
	headers  map[string]string
	resource map[string]string
	timeout  time.Duration
	gzip     bool
	// These name PEM files.
	authority, clientCertificate, clientKey string
}

// On reports whether there is anywhere to export to.
func (d Destination) On() bool { return d.url != nil }

// String is the endpoint without the parts that may hold a secret.
func (d Destination) String() string {
	if !d.On() {
		return ""
	}
	return d.url.Scheme + "://" + d.url.Host + d.url.Path
}

// key tells destinations apart, and can be stored.
func (d Destination) key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(d.url.String())))
}

// Setting is the value of collector.endpoint.
type Setting struct {
	Endpoint string
	// Own is true when it comes from the user's settings, not from a project's file.
	Own bool
}

// Resolve works out the destination from the environment, which comes first,
// and the setting. The user's credentials never go where a project says.
func Resolve(environ []string, setting Setting) (Destination, error) {
	env := variablesOf(environ)
	exporters := strings.ToLower(env.get("OTEL_TRACES_EXPORTER").value)
	if strings.EqualFold(env.get("OTEL_SDK_DISABLED").value, "true") ||
		exporters != "" && !strings.Contains(exporters, "otlp") {
		return Destination{}, nil
	}
	endpoint := env.exporter("ENDPOINT")
	own := endpoint.value != "" || setting.Own
	if endpoint.value == "" {
		endpoint = variable{"collector.endpoint", setting.Endpoint}
	}
	if endpoint.value == "" {
		return Destination{}, nil
	}
	address, err := url.Parse(endpoint.value)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return Destination{}, fmt.Errorf("%s: expected a URL such as http://localhost:4318", endpoint.name)
	}
	if !strings.HasSuffix(endpoint.name, "TRACES_ENDPOINT") && !strings.HasSuffix(address.Path, "/v1/traces") {
		address.Path = strings.TrimSuffix(address.Path, "/") + "/v1/traces"
	}
	d := Destination{url: address, timeout: defaultTimeout}
	faults := []error{d.readResource(env), d.readTransport(env)}
	if own {
		faults = append(faults, d.readCredentials(env))
	}
	if err := errors.Join(faults...); err != nil {
		return Destination{}, err
	}
	return d, nil
}

func (d *Destination) readResource(env variables) (err error) {
	if d.resource, err = env.get("OTEL_RESOURCE_ATTRIBUTES").pairs(); err == nil {
		d.resource["service.name"] = cmp.Or(env.get("OTEL_SERVICE_NAME").value, d.resource["service.name"], "proofmark")
	}
	return err
}

func (d *Destination) readTransport(env variables) error {
	// Every OTLP/HTTP receiver takes protobuf, so http/json is served by it too.
	if v := env.exporter("PROTOCOL"); !slices.Contains([]string{"", "http/protobuf", "http/json"},
		strings.ToLower(v.value)) {
		return fmt.Errorf("%s: Proofmark exports over HTTP, not %q; set %sOTEL_EXPORTER_OTLP_ENDPOINT to the "+
			"collector's HTTP port (4318), or %[3]sOTEL_SDK_DISABLED=true", v.name, v.value, ownPrefix)
	}
	compression := env.exporter("COMPRESSION")
	compression.value = strings.ToLower(compression.value)
	if d.gzip = compression.value == "gzip"; !d.gzip && compression.value != "" && compression.value != "none" {
		return fmt.Errorf("%s: expected gzip or none, found %q", compression.name, compression.value)
	}
	if v := env.exporter("TIMEOUT"); v.value != "" {
		ms, err := strconv.ParseUint(v.value, 10, 31)
		if err != nil {
			return fmt.Errorf("%s: expected a number of milliseconds, found %q", v.name, v.value)
		}
		d.timeout = time.Duration(ms) * time.Millisecond
	}
	d.authority = env.exporter("CERTIFICATE").value
	return nil
}

func (d *Destination) readCredentials(env variables) (err error) {
	d.clientCertificate, d.clientKey = env.exporter("CLIENT_CERTIFICATE").value, env.exporter("CLIENT_KEY").value
	d.headers, err = env.exporter("HEADERS").pairs()
	return err
}

// variables are the standard ones, or, if any is set with ownPrefix, those
// alone: one collector's headers must not be mixed with another's endpoint.
type variables struct {
	prefix string
	values map[string]string
}

type variable struct{ name, value string }

func variablesOf(environ []string) variables {
	env := variables{values: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env.values[name] = strings.TrimSpace(value)
		if strings.HasPrefix(name, ownPrefix+"OTEL_") && env.values[name] != "" {
			env.prefix = ownPrefix
		}
	}
	return env
}

func (env variables) get(name string) variable {
	return variable{env.prefix + name, env.values[env.prefix+name]}
}

// exporter returns an exporter's option: the one for traces, or else the general one.
func (env variables) exporter(option string) variable {
	if v := env.get("OTEL_EXPORTER_OTLP_TRACES_" + option); v.value != "" {
		return v
	}
	return env.get("OTEL_EXPORTER_OTLP_" + option)
}

// pairs reads "a=1,b=2". Its error quotes nothing, since the values may be secrets.
func (v variable) pairs() (map[string]string, error) {
	pairs := map[string]string{}
	for i, pair := range strings.Split(v.value, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, encoded, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if key = strings.TrimSpace(key); !ok || key == "" || err != nil {
			return nil, fmt.Errorf("%s: entry %d is not key=value, with the value percent-encoded", v.name, i+1)
		}
		pairs[key] = value
	}
	return pairs, nil
}
