package golang

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// shim is the shell script that replaces go on the PATH. It logs each call that builds something,
// with its exit status. It adds -v, without which a package whose tests all skip looks like one
// that passed.
const shim = `case $1 in
test) case " $* " in *" -v "* | *" -v="* | *" -json"* | *" -c "*) ;; *) shift; set -- test -v "$@" ;; esac
	%s ;;
build | install | vet | run | -C) ;;
*) exec "$real" "$@" ;;
esac
"$real" "$@"
status=$?
{ printf '%%s\0' "$status" "$PWD" %s -- "$@" >%s/$$.call; } 2>/dev/null
exit $status`

// buildVariables decide which files the go command builds.
func buildVariables() []string {
	return strings.Fields("GOFLAGS GOOS GOARCH CGO_ENABLED GOEXPERIMENT GOWORK GOTOOLCHAIN GO111MODULE")
}

func observe(ctx context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	words := goWords(x.Check)
	if words == nil {
		return observeScript(x)
	}
	c := call{dir: x.Abs(x.Check.Cwd), args: words[1:]}
	packages, err := list(ctx, x.Check, c)
	lines := func() []protocol.FileCoverage { return nil }
	if words[1] == "test" && err == nil {
		// Drop -v: it would switch off the markers by which -json tells a result from what a test
		// prints.
		verbose := func(word string) bool { return word == "-v" && !slices.Contains(words, "-args") }
		quiet := slices.DeleteFunc(slices.Clone(words), verbose)
		x.Parts[0].Argv = withPackages(quiet, nil, "-json")
		logOpens(x, packages)
		lines = measure(x, packages)
	}
	return func(_ context.Context, ended toolchains.Ended) toolchains.Record {
		r := newRecord(x, ended)
		r.add(c, packages, err)
		r.Opened, r.Lines = append(r.Opened, loggedOpens(x)...), lines()
		return r.Record
	}, nil
}

// observeScript observes a check that is not a single go command, such as a Makefile recipe, by
// putting shim on its PATH.
func observeScript(x *toolchains.Execution) (toolchains.Reader, error) {
	var variables []string
	for _, name := range buildVariables() {
		variables = append(variables, `"`+name+`=$`+name+`"`)
	}
	var logging string
	if flag := planLog(x, nil); flag != "" {
		logging = `case " $* $GOFLAGS " in *" -exec"* | *" -c "*) ;; ` +
			`*) shift; set -- test ` + shell.Join(flag) + ` -count=1 "$@" ;; esac`
	}
	err := x.Shim("go", fmt.Sprintf(shim, logging, strings.Join(variables, " "), shell.Join(x.Scratch)))
	return func(ctx context.Context, ended toolchains.Ended) toolchains.Record {
		r := newRecord(x, ended)
		calls := savedCalls(x)
		for _, c := range calls {
			// If the script passed although this call failed, it ignored the failure, so the call
			// proves nothing.
			if !c.failed || ended.Status != protocol.RunPassed {
				packages, err := list(ctx, x.Check, c)
				r.add(c, packages, err)
			} else if r.Runners = []string{"go"}; parseArguments(c.args).verb == "test" && !passedOnRetry(c, calls) {
				r.Missing = "a `go test` in it failed: let that exit status through"
			}
		}
		r.Opened = append(r.Opened, loggedOpens(x)...)
		return r.Record
	}, err
}

func passedOnRetry(c call, calls []call) bool {
	return slices.ContainsFunc(calls, func(other call) bool {
		return !other.failed && other.dir == c.dir && slices.Equal(other.args, c.args)
	})
}

// maxCalls bounds the different go commands of one script that are followed.
const maxCalls = 200

// savedCalls reads the shim's log of the calls made in the workspace. It skips an entry that is cut
// off.
func savedCalls(x *toolchains.Execution) []call {
	var calls []call
	seen := map[string]bool{}
	for _, file := range toolchains.FilesEndingIn(x.Scratch, ".call") {
		data, _ := os.ReadFile(file)
		text, whole := strings.CutSuffix(string(data), "\x00")
		fields := strings.Split(text, "\x00")
		end := slices.Index(fields, "--")
		if !whole || end < 2 || seen[text] || len(calls) == maxCalls {
			continue
		}
		seen[text] = true
		c := call{failed: fields[0] != "0", dir: fields[1], env: map[string]string{}, args: fields[end+1:]}
		for _, variable := range fields[2:end] {
			name, value, _ := strings.Cut(variable, "=")
			c.env[name] = value
		}
		a := parseArguments(c.args)
		// A tool with a version, as in `go run tool@v1`, is not the workspace's code.
		tool := strings.Contains(strings.Join(c.args[a.from:a.to], " "), "@")
		builds := slices.Contains([]string{"test", "build", "install", "vet", "run"}, a.verb)
		if _, inside := x.Rel(c.dir); inside && !tool && builds {
			calls = append(calls, c)
		}
	}
	return calls
}
