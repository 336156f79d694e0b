package checks

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/scanner"

	"github.com/bmatcuk/doublestar/v4"

	"proofmark/features/judge"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// nodeLeavesOut finds the test files that the script's runners do not collect.
func nodeLeavesOut(check protocol.Check, file string, files fs.FS) string {
	name := path.Base(file)
	switch {
	case check.Ecosystem != "node":
	case memberHasNoTests(check, file, files):
		return "its package has no tests, and those counted are other packages'"
	case strings.Contains(name, ".cy.") && !strings.Contains(check.Script, "cypress"):
		return "it is a Cypress test, and the script does not run Cypress"
	case containsAny(name, ".test.", ".spec.") && strings.Contains(discover.Text(files, file), "@playwright/test") && !strings.Contains(check.Script, "playwright"):
		return "it is a Playwright test, and the script does not run Playwright"
	}
	return runnersLeaveOut(check, file, files)
}

// memberHasNoTests reports whether a workspace's root hands the file to a member
// whose runner can pass with nothing to run.
func memberHasNoTests(check protocol.Check, file string, files fs.FS) bool {
	member := nearest(files, path.Dir(file), "package.json")
	if member == check.Cwd || !discover.Within(check.Cwd, member) || !slices.Contains(check.Scope.Dirs, member) {
		return false
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(discover.Text(files, path.Join(member, "package.json"))), &manifest)
	return containsAny(manifest.Scripts["test"], "jest", "vitest", "--test") &&
		!anyFile(files, member, func(other string) bool { return judge.IsTest(strings.TrimPrefix(other, member+"/")) })
}

// nodeSkips says why one run of a JavaScript runner does not collect a test file.
func (t testFile) nodeSkips(run invocation) string {
	if !among(".test .spec", path.Ext(t.stem())) && !hasLineStarting(t.text(t.rel), "test(", "it(", "describe(") {
		return ""
	}
	why := t.outsideArguments(run)
	switch {
	case why != "" || nearest(t.files, path.Dir(t.file), "package.json") != t.check.Cwd:
	case run.tool == "mocha":
		why = t.mochaOverlooks(run.args)
	case run.tool == "node":
		why = t.nodeTestOverlooks(run.args)
	case among("jest vitest", run.tool) && !slices.ContainsFunc(run.args, func(arg string) bool {
		return among("-c -r --config --root --dir --rootDir --roots --testMatch --testRegex --testPathIgnorePatterns --projects --workspace", strings.Split(arg, "=")[0])
	}):
		why = t.jestOrVitestOverlooks(run.tool)
	}
	if why == "" || isImported(t.check, t.file, t.files, "/"+t.stem()+`"`, "/"+t.stem()+"'", "/"+t.stem()+".js", "/"+path.Base(t.file)) {
		return ""
	}
	return why
}

func (t testFile) outsideArguments(run invocation) string {
	limited := false
	for i, arg := range run.args {
		if strings.HasPrefix(arg, "-") || i > 0 && run.args[i-1] != "--test" && strings.HasPrefix(run.args[i-1], "-") && !strings.Contains(run.args[i-1], "=") {
			if strings.Contains(t.rel, path.Clean(arg)) || strings.ContainsAny(arg, "*") {
				return ""
			}
			continue
		}
		if arg = path.Clean(arg); arg == "." || strings.Contains(t.rel, arg) || doublestar.MatchUnvalidated(arg, t.rel) || strings.Contains(arg, "(") {
			return ""
		}
		limited = true
	}
	if limited {
		return "it is outside the paths that the test script names"
	}
	return ""
}

// mochaOverlooks knows what Mocha does with no settings and no paths.
func (t testFile) mochaOverlooks(args []string) string {
	if len(t.settings(".mocharc")) > 0 || t.text("test/mocha.opts") != "" || containsAny(t.text("package.json"), `"mocha": {`, `"mocha":{`) {
		return ""
	}
	for i, arg := range args {
		valued := "-R --reporter -t --timeout -u --ui -r --require"
		if !among(valued+" --recursive --exit --bail --check-leaks", strings.Split(arg, "=")[0]) && arg != "test" && arg != "test/" && (i == 0 || !among(valued, args[i-1])) {
			return ""
		}
	}
	inside := path.Dir(t.rel) == "test" || t.rel == "test"+path.Ext(t.rel) || slices.Contains(args, "--recursive") && discover.Within("test", t.rel)
	if inside && among(".js .cjs .mjs", path.Ext(t.rel)) {
		return ""
	}
	return "mocha runs only the JavaScript files in test, and those below it with --recursive"
}

// nodeTestOverlooks knows what `node --test` collects when it is given no paths.
func (t testFile) nodeTestOverlooks(args []string) string {
	stem := t.stem()
	if slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) || strings.Contains("/"+t.rel, "/test/") ||
		stem == "test" || strings.HasPrefix(stem, "test-") || containsAny(stem+"/", ".test/", "-test/", "_test/") {
		return ""
	}
	return "node --test does not collect a file of that name; end it in .test" + path.Ext(t.file)
}

// jestOrVitestOverlooks follows the runner's settings, as far as they are written out.
func (t testFile) jestOrVitestOverlooks(runner string) string {
	own, section := t.settings(runner+".config."), ""
	switch {
	case runner == "vitest":
		if section = "test."; len(own) == 0 {
			own = t.settings("vite.config.")
		}
	case len(own) == 0:
		own, section = []string{t.text("package.json")}, "jest."
	}
	config := strings.Join(own, "\n")
	if len(own) > 1 || len(t.settings("vitest.workspace.", "vitest.projects.")) > 0 ||
		containsAny(config, "projects", "workspace:", "rootDir:", `rootDir"`, "root:", "dir:", "includeSource") {
		return ""
	}
	list := func(key string) ([]string, bool) { return literalList(config, section+key) }
	if roots, whole := list("roots"); whole && !slices.ContainsFunc(roots, func(root string) bool {
		return discover.Within(path.Clean(strings.Replace(root, "<rootDir>", ".", 1)), t.rel)
	}) {
		return "it is outside Jest's roots"
	}
	ignored, _ := list("testPathIgnorePatterns")
	if slices.ContainsFunc(ignored, func(pattern string) bool {
		matched, _ := regexp.MatchString(strings.Replace(pattern, "<rootDir>", "^", 1), "/"+t.rel)
		return matched
	}) {
		return "Jest's testPathIgnorePatterns name it"
	}
	if excluded, _ := list("exclude"); slices.ContainsFunc(excluded, func(glob string) bool { fits, _ := t.fits(glob); return fits }) {
		return "Vitest's exclude names it"
	}
	key := map[string]string{"jest": "testMatch", "vitest": "include"}[runner]
	if globs, whole := list(key); whole && !slices.ContainsFunc(globs, func(glob string) bool { fits, known := t.fits(glob); return fits || !known }) {
		return "it does not fit the " + key + " patterns of " + runner
	}
	stem := t.stem()
	if containsAny(config, key, "testRegex", "require(", "mergeConfig") || among(".test .spec", path.Ext(stem)) ||
		runner == "jest" && (among("test spec", stem) || strings.Contains("/"+t.file, "/__tests__/")) {
		return ""
	}
	return runner + " does not collect a file of that name; end it in .test" + path.Ext(t.file)
}

// fits matches the file against a glob as JavaScript's tools write them.
func (t testFile) fits(glob string) (fits, known bool) {
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "<rootDir>/"), "./")
	glob = strings.NewReplacer("?(", "{,", "*(", "{,", "+(", "{", "@(", "{", "(", "{", ")", "}", "|", ",").Replace(glob)
	if strings.ContainsAny(glob, "!<\\") || !doublestar.ValidatePattern(glob) {
		return false, false
	}
	return judge.Matches([]string{glob}, t.rel), true
}

// literalList reads the strings of the array that JavaScript or JSON settings
// hold under a dotted key. whole is false if the array is missing, or has more than strings.
func literalList(source, key string) (items []string, whole bool) {
	var s scanner.Scanner
	s.Init(strings.NewReader(source))
	s.Error = func(*scanner.Scanner, string) {} // Go's scanner takes 'abc' whole, but complains of it.
	var keys, tokens []string
	for s.Scan() != scanner.EOF {
		tokens = append(tokens, s.TokenText())
	}
	unquote := func(token string) string { return strings.ReplaceAll(strings.Trim(token, "\"'`"), `\\`, `\`) }
	found, depth := 0, -1
	whole = true
	for i, token := range tokens {
		switch direct := depth == len(keys); {
		case among("{ [ (", token):
			name := ""
			if i >= 2 && tokens[i-1] == ":" {
				name = unquote(tokens[i-2]) + "."
			}
			if keys, whole = append(keys, name), whole && !direct; name != "" && token == "[" && strings.Join(keys, "") == key+"." {
				found, depth = found+1, len(keys)
			}
		case among("} ] )", token) && len(keys) > 0:
			if keys = keys[:len(keys)-1]; direct {
				depth = -1
			}
		case !direct || token == ",":
		case strings.ContainsAny(token[:1], `"'`) && among("[ ,", tokens[i-1]) && i+1 < len(tokens) && among("] ,", tokens[i+1]):
			items = append(items, unquote(token))
		default:
			whole = false
		}
	}
	if found != 1 {
		return nil, false
	}
	return items, whole
}

// isImported reports whether another test has one of the signs of importing a file.
func isImported(check protocol.Check, file string, files fs.FS, signs ...string) bool {
	return anyFile(files, check.Cwd, func(other string) bool {
		return other != file && judge.IsTest(other) && judge.Language(other) == judge.Language(file) && containsAny(discover.Text(files, other), signs...)
	})
}
