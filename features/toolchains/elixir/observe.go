package elixir

import (
	"context"
	_ "embed"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/protocol"
)

//go:embed observer.exs
var observer string

// loadObserver is a flag of Erlang's. The elixir script splits its options at spaces, so the path is in a variable.
const loadObserver = `-eval catch(begin(application:ensure_all_started(elixir)),` +
	`'Elixir.Code':eval_file(unicode:characters_to_binary(os:getenv("PROOFMARK_ELIXIR")))end)`

// observe has every Elixir process of the run load observer.exs.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	// elixir.bat would not keep the flag's quotes.
	if runtime.GOOS == "windows" {
		return func(context.Context, toolchains.Ended) toolchains.Record {
			return toolchains.Record{Unobservable: true}
		}, nil
	}
	dir, err := x.WriteObserver("elixir", "observer.exs", observer, nil)
	x.Setenv("PROOFMARK_ELIXIR", filepath.Join(dir, "observer.exs"))
	if options := x.Getenv("ELIXIR_ERL_OPTIONS"); !strings.Contains(options, loadObserver) {
		x.Setenv("ELIXIR_ERL_OPTIONS", strings.TrimSpace(loadObserver+" "+options))
	}
	return func(context.Context, toolchains.Ended) (r toolchains.Record) {
		for _, log := range toolchains.FilesEndingIn(dir, ".log") {
			addLog(&r, x, depfile.Text(log))
		}
		return r
	}, err
}

func expect(_ *toolchains.Execution, words []string) toolchains.Expected {
	if compiles := len(words) > 1 && words[0] == "mix" && words[1] == "compile"; !compiles && !runsTests(words) {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: "mix", Fix: "let ELIXIR_ERL_OPTIONS and PROOFMARK_ELIXIR through to it"}
}

// addLog adds what one process logged, if it compiled or tested a project of the workspace.
func addLog(r *toolchains.Record, x *toolchains.Execution, log string) {
	var entries [][]string
	var projects []string
	for entry := range strings.SplitSeq(log, "\x1e") {
		fields := append(strings.Split(entry, "\x00"), "", "", "")
		entries = append(entries, fields)
		if fields[0] != "project" {
			continue
		}
		if dir, inside := x.Rel(fields[1]); inside {
			projects = append(projects, dir)
		}
	}
	if len(projects) == 0 {
		return
	}
	r.Runners, r.Languages = []string{"mix"}, []string{languageName}
	if !strings.HasSuffix(log, "\x1eend\x1e") {
		r.Missing = "mix ended early: look for a call of System.halt or System.stop in the code under test"
	}
	files := map[string][]string{}
	for _, fields := range entries {
		switch kind, file := fields[0], fields[1]; kind {
		case "loaded":
			if files[kind] = append(files[kind], file); strings.HasSuffix(file, "_test.exs") {
				r.Idle = append(r.Idle, file)
			}
		case "raised", "finished":
			files[kind] = append(files[kind], file)
		case "opened":
			r.Opened = append(r.Opened, file)
		case "stale":
			if rel, _ := x.Rel(file); slices.Contains(x.Changed, rel) {
				build, _ := x.Rel(filepath.Dir(filepath.Dir(fields[2])))
				fix := "run `mix clean`" + toolchains.In(x.Check.Cwd)
				r.Copies = append(r.Copies, protocol.Copy{Path: rel, Loaded: build, Fix: fix})
			}
		case "test":
			result := protocol.TestResult{Path: file, Name: fields[2], Status: protocol.TestStatus(fields[3])}
			if r.Results = append(r.Results, result); result.Status != protocol.TestSkipped {
				r.Tested = append(r.Tested, file)
			}
		}
	}
	r.Loaded = append(r.Loaded, r.WithoutRaised(files["loaded"], files["raised"], files["finished"])...)
}
