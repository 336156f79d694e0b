package php

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/depfile"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

var (
	//go:embed observer/observer.php
	observer string
	//go:embed observer/FileWatcher.php
	fileWatcher string
)

// tools are the PHP programs that exercise nothing, whatever they load or open.
func tools() []string { return slices.Concat(linters(), analysers(), []string{"composer"}) }

// observe has every PHP process of the run start with the observer.
func observe(_ context.Context, x *toolchains.Execution) (toolchains.Reader, error) {
	dir, err := x.WriteObserver(languageName, "observer.php", observer, nil)
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace(filepath.Join(dir, "observer.php"))
	changed := make([]string, len(x.Changed))
	for i, file := range x.Changed {
		changed[i] = x.Abs(file)
	}
	for name, text := range map[string]string{
		"changed":         strings.Join(changed, "\x00"),
		"FileWatcher.php": fileWatcher,
		"proofmark.ini":   `auto_prepend_file="` + quoted + "\"\n",
		"data":            strings.Join(changedData(x), "\x00"),
		"tools":           strings.Join(tools(), "\x00"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	// An empty first entry stands for the folder that PHP scans by default.
	x.Setenv("PHP_INI_SCAN_DIR", x.Getenv("PHP_INI_SCAN_DIR")+string(os.PathListSeparator)+dir)
	// Laravel opens a template only to compile it, which an earlier run may have done.
	isTemplate := func(file string) bool { return strings.HasSuffix(file, ".blade.php") }
	if views := filepath.Join(dir, "views"); slices.ContainsFunc(x.Changed, isTemplate) {
		x.Setenv("VIEW_COMPILED_PATH", views)
		err = errors.Join(err, os.Mkdir(views, 0o700))
	}
	return func(context.Context, toolchains.Ended) (r toolchains.Record) {
		for _, log := range toolchains.FilesEndingIn(dir, ".log") {
			addProcess(&r, x, readLog(depfile.Text(log)), depfile.Text(strings.TrimSuffix(log, ".log")+".xml"))
		}
		if r.Copies = copies(x, r.Loaded); slices.Contains(r.Runners, "phpunit") {
			r.Copies = append(r.Copies, shadowedSettings(x)...)
		}
		return r
	}, err
}

func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	script := words[0] == "php" && !slices.Contains(words, "-l") && x.IsTestScript(words)
	// Flags may stand between php and the runner, as in `php -n vendor/bin/phpunit`.
	flagged := words[0] == "php" && slices.ContainsFunc(words, func(word string) bool {
		return runsTests([]string{path.Base(word)})
	})
	if !script && !flagged && !runsTests(words) && !slices.Contains(analysers(), words[0]) {
		return toolchains.Expected{}
	}
	return toolchains.Expected{Runner: words[0], Fix: "let PHP_INI_SCAN_DIR through to it, without `php -n`"}
}

// changedData lists the changed files that a run proves by opening them. Watching for that slows PHP's
// file functions and may disturb a test, so it is done only for these.
func changedData(x *toolchains.Execution) (files []string) {
	for _, file := range x.Changed {
		settings := append(phpunitSettings(), "composer.json", "composer.lock")
		if !x.Languages.IsSource(file) && x.Languages.NeedsProof(file, nil, nil) &&
			!slices.Contains(settings, path.Base(file)) {
			files = append(files, x.Abs(file))
		}
	}
	return files
}

// process is what one process logged.
type process struct {
	program string
	// testsIn is the folder in which it started, if it is a test runner.
	testsIn        string
	loaded, opened []string
	// raised files did not parse, or are the script that an error ended. extended ones hold the parent of a class
	// of tests.
	raised, extended []string
	// classes gives the file of each class of tests, and inherited that of each method which one has from elsewhere.
	classes, inherited map[string]string
}

func readLog(log string) process {
	p := process{classes: map[string]string{}, inherited: map[string]string{}}
	// What follows the last separator was cut off.
	for entry := range strings.SplitSeq(log[:max(0, strings.LastIndexByte(log, '\x1e'))], "\x1e") {
		switch kind, value, _ := strings.Cut(entry, "\x00"); kind {
		case "program":
			p.program = value
		case "tests":
			p.testsIn = value
		case "loaded":
			p.loaded = append(p.loaded, value)
		case "opened":
			p.opened = append(p.opened, value)
		case "raised":
			p.raised = append(p.raised, value)
		case "extended":
			p.extended = append(p.extended, value)
		case "class":
			name, file, _ := strings.Cut(value, "\x00")
			p.classes[name] = file
		case "inherited":
			name, file, _ := strings.Cut(value, "\x00")
			p.inherited[name] = file
		}
	}
	return p
}

func addProcess(r *toolchains.Record, x *toolchains.Execution, p process, report string) {
	// An analyser does not say which files it read, so it is a known runner that reaches only its settings.
	if slices.Contains(analysers(), p.program) {
		r.Runners, r.Languages = append(r.Runners, p.program), []string{languageName}
	}
	if slices.Contains(tools(), p.program) || p.testsIn == "" && !slices.ContainsFunc(p.loaded, x.InSnapshot) {
		return
	}
	r.Runners, r.Languages = append(r.Runners, "php"), []string{languageName}
	r.Loaded, r.Opened = append(r.Loaded, r.WithoutRaised(p.loaded, p.raised, nil)...), append(r.Opened, p.opened...)
	if _, inside := x.Rel(p.testsIn); p.testsIn == "" || !inside {
		return
	}
	r.Runners = append(r.Runners, "phpunit")
	holdsClass := map[string]bool{}
	for _, file := range p.classes {
		holdsClass[file] = true
	}
	for _, file := range p.loaded {
		if !strings.HasSuffix(file, "Test.php") || slices.Contains(p.extended, file) {
			continue
		}
		// Source may have such a name too, as a model SpeedTest does.
		if name, _ := x.Rel(file); x.Languages.IsTest(path.Dir(name)+"/") || holdsClass[file] {
			r.Idle = append(r.Idle, file)
		}
	}
	if !addReport(r, p, report) {
		r.Missing = p.program + " ended early: look for a call of exit or die in the code under test"
	}
}

var namespace = output.Pattern("namespace", `(?m)^(?:<\?php\s+)?namespace\s+([\w\\]+)`)

// copies finds the changed classes that were loaded from elsewhere, as when vendor is another work tree's.
func copies(x *toolchains.Execution, loaded []string) []protocol.Copy {
	inPackage := func(file string) string {
		for _, dir := range discover.Ancestors(path.Dir(file)) {
			if discover.Exists(x.Files, path.Join(dir, "composer.json")) {
				return strings.TrimPrefix(file, dir+"/")
			}
		}
		return ""
	}
	return x.CopiesAmong(loaded, inPackage, func(changed, other string) string {
		ours, theirs := namespace.Match(discover.Text(x.Files, changed)), namespace.Match(depfile.Text(other))
		if ours == nil || theirs == nil || ours[1] != theirs[1] {
			return ""
		}
		return "remove vendor and run `composer install`" + toolchains.In(x.Check.Cwd)
	})
}
