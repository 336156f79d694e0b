package cycles

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"proofmark/drivers/sourcemap"
	"proofmark/features/apps"
	"proofmark/features/journal"
	"proofmark/features/watch"
	"proofmark/protocol"
)

// programReportTimeout is how long a terminal's program has to report what it ran. One that is
// waiting for input may report only when it exits.
const programReportTimeout = 500 * time.Millisecond

// maxReached is the number of files above which a call's evidence keeps only the changed ones.
const maxReached = 100

// appReaders follows what the running apps execute, for all the platforms of a pool.
type appReaders struct {
	mu     sync.Mutex
	byName map[string]appReader
}

type appReader struct {
	*watch.Reader
	dir string
}

// each visits the apps that Proofmark is running. met says that the pool has seen this start of the app before.
func (a *appReaders) each(setup Setup, visit func(app apps.Running, reader *watch.Reader, met bool)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byName == nil {
		a.byName = map[string]appReader{}
	}
	for _, app := range setup.Settings.Apps {
		if running, up := setup.up(app); up && running.Watch != "" {
			met := a.byName[app.Name].dir == running.Watch
			if !met {
				a.byName[app.Name] = appReader{running.Reader(setup.Root), running.Watch}
			}
			visit(running, a.byName[app.Name].Reader, met)
		}
	}
}

// resetAppCoverage discards what the apps have run so far, for another caller or on other files, so
// that it is not credited to this call.
func (c *activeCall) resetAppCoverage(ctx context.Context) {
	c.targetsApp = true
	c.readers.each(c.Setup, func(app apps.Running, reader *watch.Reader, met bool) {
		if reader.Skip(ctx); !met && app.URL != "" {
			c.newApps = append(c.newApps, app.Name+" at "+app.URL)
		}
	})
}

// watchProgram readies the observer for a program that a driver is about to start.
func (l *Lease) watchProgram(line string, getenv func(string) string) (map[string]string, error) {
	dir := filepath.Join(l.current.Dir, "watch-"+journal.NewRunID())
	l.current.programReader, l.observerDirs =
		watch.NewReader(dir, l.current.Root, programReportTimeout), append(l.observerDirs, dir)
	return watch.Install(l.current.toolchains, dir, l.current.Root, line, getenv)
}

// forgetPrograms removes the observers of programs that have ended.
func (l *Lease) forgetPrograms() {
	for _, dir := range l.observerDirs {
		_ = os.RemoveAll(dir) // It only takes up room.
	}
	l.observerDirs = nil
	clear(l.programs)
}

// reach adds to a call what its program and the apps were seen to run, and which languages had no
// observer.
func (l *Lease) reach(ctx context.Context, setup Setup, made *CallResult) {
	result, call := &made.Result, l.current
	if call.programReader != nil && result.Subject != "" {
		l.programs[result.Subject] = call.programReader
	}
	if call.newApps != nil {
		first, rest, _ := strings.Cut(result.Text, "\n")
		result.Text = strings.TrimSuffix(first+"\nRunning: "+strings.Join(call.newApps, ", ")+"\n"+rest, "\n")
	}
	if made.Err != nil || made.doubt.why != "" {
		return
	}
	var ran []protocol.FileCoverage
	if reader := l.programs[result.Subject]; reader != nil {
		ran, made.Evidence.Watched = reader.Take(ctx), reader.Watching()
		ran = append(ran, reader.Built()...)
	}
	watched := map[string]bool{}
	if result.Server != "" || made.appDate != "" {
		l.readers.each(setup, func(app apps.Running, reader *watch.Reader, met bool) {
			if !met {
				reader.Skip(ctx)
			}
			if ran = append(ran, reader.Take(ctx)...); call.targetsApp || !met {
				ran = append(ran, reader.Loaded()...)
			}
			watched[app.Name] = reader.Watching()
		})
		made.Evidence.Watched = made.Evidence.Watched || watched[made.Evidence.App]
	}
	made.Evidence.Unwatched = result.Unwatched
	if result.Server != "" && call.targetsApp {
		made.Evidence.Unwatched = unwatched(setup, result.Server, watched)
	}
	if ran = sourcemap.Merge(ran); len(ran) > 0 {
		if result.Ran = slices.Concat(result.Ran, ran); len(result.RanIn) > 0 {
			result.RanIn[result.Subject] = append(result.RanIn[result.Subject], ran...)
		}
	}
	if len(result.Ran) > maxReached && setup.Changed != nil {
		changed := setup.Changed()
		idle := func(file protocol.FileCoverage) bool { return !slices.Contains(changed, file.Path) }
		// One file of each type stays, to show which languages were observed.
		seen := map[string]bool{}
		result.Ran = slices.DeleteFunc(result.Ran, func(file protocol.FileCoverage) bool {
			first := !seen[filepath.Ext(file.Path)]
			seen[filepath.Ext(file.Path)] = true
			return idle(file) && !first
		})
		for subject, files := range result.RanIn {
			result.RanIn[subject] = slices.DeleteFunc(files, idle)
		}
	}
}

// unwatched lists the languages that may have run unseen in the server at a URL, or in one that it depends on.
func unwatched(setup Setup, link string, watched map[string]bool) (languages []string) {
	servers := apps.Mentioned(setup.Settings.Apps, apps.Address(link))
	if len(servers) == 0 {
		return apps.Languages(link)
	}
	needed, _ := apps.WithDependencies(setup.Settings, servers[0]) // Starting it has reported any fault.
	for _, app := range needed {
		if !watched[app.Name] {
			languages = union(languages, apps.Languages(cmp.Or(app.Ready, link))...)
		}
	}
	return languages
}
