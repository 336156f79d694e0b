package apps

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	lookupLimit = 2 * time.Second
	// forwarders pass connections on, so where they run says nothing about the code that answers.
	forwarders = "ssh sshd socat kubectl docker-proxy com.docker.backend rootlesskit rootlessport pasta pasta.avx2 " +
		"slirp4netns gvproxy conmon " +
		"nginx caddy traefik haproxy envoy httpd apache2 puma-dev systemd"
	// reloaders read a changed file again with no new process.
	reloaders = "vite next next-server nuxt nuxi astro webpack webpack-dev-server rspack parcel esbuild " +
		"react-scripts vue-cli-service ng remix " +
		"react-router gatsby docusaurus storybook eleventy wrangler workerd hugo jekyll mkdocs streamlit " +
		"php frankenphp rails puma phx.server --hot http.server http-server live-server browser-sync serve"
)

// Server is what can be told of a server that Proofmark did not start. The zero value is nothing.
type Server struct {
	// Foreign says why it does not run the workspace's code.
	Foreign string
	// Started, if set, is when process PID began. It runs the code of that moment.
	Started time.Time
	PID     int
}

// listener is a process that holds a listening socket.
type listener struct {
	pid     int
	started time.Time
	dir     string
	args    []string
	// contained says that its paths are not this machine's.
	contained bool
}

// Serving finds out what serves a URL.
func Serving(ctx context.Context, root, link string) Server {
	host, port, err := net.SplitHostPort(origin(link))
	if err != nil {
		return Server{}
	}
	if host != "localhost" {
		ctx, cancel := context.WithTimeout(ctx, lookupLimit)
		defer cancel()
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // A name that cannot be found says nothing.
		if len(addresses) > 0 && !slices.ContainsFunc(addresses, nearby) {
			return Server{Foreign: "it is not on this machine"}
		} else if !slices.ContainsFunc(addresses, netip.Addr.IsLoopback) {
			return Server{}
		}
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	number, _ := strconv.Atoi(port)
	var found Server
	// Two programs can share a port, one on IPv4 and one on IPv6. Report the less trustworthy.
	for _, l := range listeners(number) {
		if s := l.describe(root); s.Foreign != "" {
			return s
		} else if s.PID != 0 && (found.PID == 0 || s.Started.Before(found.Started)) {
			found = s
		}
	}
	return found
}

// nearby reports whether an address may be that of a container or virtual machine with the workspace in it.
func nearby(address netip.Addr) bool {
	address = address.Unmap()
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		netip.MustParsePrefix("100.64.0.0/10").Contains(address) ||
		netip.MustParsePrefix("198.18.0.0/15").Contains(address)
}

func (l listener) describe(root string) Server {
	inside, nested := place(root, l.dir)
	inside = inside || slices.ContainsFunc(l.args, func(arg string) bool {
		if arg = arg[strings.LastIndexByte(arg, '=')+1:]; !filepath.IsAbs(arg) {
			arg = filepath.Join(l.dir, arg)
		}
		inside, nested := place(root, arg)
		return inside && !nested
	})
	switch {
	case len(l.args) == 0 || names(l.args[:1], forwarders):
	case nested || !inside && !l.contained && l.dir != "/":
		return Server{Foreign: fmt.Sprintf("it runs outside this workspace, as process %d in %s", l.pid, l.dir)}
	case inside && !names(l.args, reloaders):
		return Server{Started: l.started, PID: l.pid}
	}
	return Server{}
}

// place reports whether a path is below root, and whether it is in another work tree there.
func place(root, path string) (inside, nested bool) {
	if rel, err := filepath.Rel(root, path); err != nil || !filepath.IsLocal(rel) {
		return false, false
	}
	for path = filepath.Clean(path); path != root && !nested; path = filepath.Dir(path) {
		link, _ := os.ReadFile(filepath.Join(path, ".git")) // Most folders have none. A submodule's leads to modules/.
		nested = filepath.Base(filepath.Dir(strings.TrimSpace(string(link)))) == "worktrees"
	}
	return true, nested
}

// names reports whether a command line has one of the programs: as a word, a script or an npm package.
func names(args []string, programs string) bool {
	list := strings.Fields(programs)
	return slices.ContainsFunc(strings.Fields(strings.Join(args, " ")), func(word string) bool {
		_, below, _ := strings.Cut(word, "node_modules/")
		pkg, _, _ := strings.Cut(below, "/")
		name := strings.TrimRight(filepath.Base(word), ":.0123456789")
		// The word serve is also what many a project calls its own command.
		return slices.Contains(list, name) && word != "serve" || slices.Contains(list, pkg)
	})
}

// listenersAt returns the processes that serve a URL on this machine, as far as that can be told.
func listenersAt(link string) []listener {
	port, local := strings.CutPrefix(origin(link), "localhost:")
	if number, err := strconv.Atoi(port); local && err == nil {
		return listeners(number)
	}
	return nil
}

// reloads reports whether the server at a URL is known to read changed files by itself.
func reloads(link string) bool {
	return slices.ContainsFunc(listenersAt(link), func(l listener) bool { return names(l.args, reloaders) })
}

// Languages says which of the languages that have an observer the server at a URL may run.
func Languages(link string) []string {
	found := listenersAt(link)
	if len(found) == 0 || len(found[0].args) == 0 || names(found[0].args[:1], forwarders) {
		return []string{"javascript", "python"}
	} else if names(found[0].args, "python pypy uvicorn gunicorn granian uwsgi") {
		return []string{"python"}
	} else if names(found[0].args, "node nodejs bun deno next-server workerd") {
		return []string{"javascript"}
	}
	return nil
}
