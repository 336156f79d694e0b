package terminal

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// maxCrashes bounds those reported by one call.
const maxCrashes = 10

var (
	// shellErrors matches output that is nothing but the shell failing to run commands.
	shellErrors = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`\A((\S*/)?(ba|da|z)?sh: .*(not found|No such file or directory|Permission denied)\s*)+\z|` +
				`\A\s*('.*' is not recognized as an internal or external command,\s*operable program or batch file|` +
				`The system cannot find the path specified)\.\s*\z`)
	})
	// crashLine matches a crash as Go, Rust, Java, .NET, Ruby, C and the shell report it.
	crashLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^(panic: |fatal error: |thread '.*' (\(\d+\) )?panicked at |Exception in thread "|Unhandled exception\. ` +
				`|Uncaught \w*Error` +
				`|\S+:\d+:in .*\([\w:]+Error\)$|Segmentation fault|==\d+==ERROR: \w+Sanitizer)`)
	})
	errorName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\w+(Error|Exception)\b`) })
)

// crashWatch picks crashes out of output, a line at a time, so that it also
// sees those that scroll away or that the program survives.
type crashWatch struct {
	crashes   []string
	traceback bool   // inside Python's, which ends with the error
	previous  []byte // the last line that named an error; Node's stack follows it
}

func (w *crashWatch) watch(line []byte) {
	line = line[:min(len(line), 300)]
	previous := w.previous
	w.previous = nil
	switch {
	case len(line) == 0:
	case bytes.HasSuffix(line, []byte("Traceback (most recent call last):")):
		w.traceback = true
	case w.traceback:
		if w.traceback = line[0] == ' '; !w.traceback && string(line) != "KeyboardInterrupt" {
			w.report(line)
		}
	case previous != nil && bytes.HasPrefix(line, []byte("    at ")):
		w.report(previous)
	case len(line) > 6 && crashLine().Match(line):
		w.report(line)
	case line[0] != ' ' && bytes.Contains(line, []byte("Error")):
		w.previous = bytes.Clone(line)
	}
}

func (w *crashWatch) report(line []byte) {
	if text := toolset.Clip(string(line), 300); len(w.crashes) < maxCrashes && !slices.Contains(w.crashes, text) {
		w.crashes = append(w.crashes, text)
	}
}

// observedErrors returns what went wrong since it was last called. Unless withExit
// is set, an exit code that may yet be expected is left for later.
func (p *program) observedErrors(withExit bool) []protocol.ObservedError {
	over := p.over() // before the crashes are taken, so that none can follow the exit
	var seen []protocol.ObservedError
	for _, crash := range p.display.takeCrashes() {
		keys := errorName().FindAllString(crash, 2)
		if strings.Contains(crash, "panic") {
			keys = append(keys, "panic")
		}
		seen = append(seen, protocol.ObservedError{Text: crash, Keys: keys})
	}
	if !over || p.exitExplained {
		return seen
	}
	signal := signalName(p.code)
	switch {
	case p.code == 0, p.stopped.Load(), p.flooded.Load(), p.display.onlyShellErrors(),
		p.interrupted && signal == "SIGINT":
	case len(seen) > 0: // the crash is the cause, and naming it is enough
	case signal != "":
		seen = append(seen, protocol.ObservedError{
			Text: p.status(), Keys: []string{signal, fmt.Sprint("code ", p.code)},
		})
	case !withExit:
		return nil
	default:
		code := fmt.Sprint(p.code)
		seen = append(seen, protocol.ObservedError{
			Text: p.status(), Keys: []string{
				"code " + code, "status " + code, "exit " + code, "exits " + code, "exited " + code,
			},
		})
	}
	p.exitExplained = true
	return seen
}
