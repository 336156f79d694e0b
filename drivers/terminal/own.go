package terminal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/drivers/toolset"
)

const (
	// launchers run a task of the project that they are started in.
	launchers = "make just task npm npx pnpm yarn bun deno gradle mvn sbt mix rake composer"
	// builders run the project only with one of runVerbs. Otherwise they build, test or list it.
	builders = "go cargo uv poetry pdm dotnet bundle swift zig dart flutter stack cabal lein bazel nix docker podman"
	runVerbs = "run r exec up tool"
	// interpreters run a file that they are given, unless told only to check it.
	interpreters = "sh bash dash zsh fish pwsh . source node tsx python ruby perl php lua java kotlin elixir julia " +
		"Rscript dotnet dart swift"
	// aboutItself are the first arguments with which a launcher runs nothing.
	aboutItself = "version --version -v help --help -h --list -n --dry-run"
	// wrappers run the rest of their line.
	wrappers = "env exec time timeout nice nohup command if then do ! {"
)

// runsProject reports whether a shell line, run in dir, starts one of the workspace's own programs.
func runsProject(root, dir, line string) bool {
	isOwn := func(word string) bool {
		if !filepath.IsAbs(word) {
			word = filepath.Join(dir, word)
		}
		_, outside := toolset.Inside(root, word)
		_, missing := os.Stat(word)
		return outside == nil && missing == nil
	}
	among := func(list, word string) bool {
		name := filepath.Base(word)
		return slices.Contains(strings.Fields(list), name) ||
			slices.Contains(strings.Fields(list), strings.TrimRight(name, ".0123456789"))
	}
	isRunVerb := func(word string) bool { return slices.Contains(strings.Fields(runVerbs), word) }
	line = strings.NewReplacer(`"`, "", "'", "").Replace(line)
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|\n()`", r) }) {
		words := strings.Fields(command)
		for len(words) > 0 && (among(wrappers, words[0]) || strings.Contains(words[0], "=") ||
			strings.Contains("-0123456789", words[0][:1])) {
			words = words[1:]
		}
		switch {
		case len(words) == 0:
		case words[0] == "cd" && len(words) > 1:
			dir = filepath.Join(dir, words[1])
		case among(launchers, words[0]) && (len(words) == 1 || !among(aboutItself, words[1])),
			among(builders, words[0]) && slices.ContainsFunc(words[1:], isRunVerb),
			among(interpreters, words[0]) && slices.ContainsFunc(words[1:], isOwn) && !checksSyntax(words),
			// A relative path may name what the line is about to build.
			strings.Contains(words[0], "/") && (!filepath.IsAbs(words[0]) || isOwn(words[0])):
			return true
		}
	}
	return false
}

// checksSyntax reports whether an interpreter, with at least one argument, is told to read a file and not run it.
func checksSyntax(words []string) bool {
	switch filepath.Base(words[0]) {
	case "sh", "bash", "dash", "zsh", "fish":
		return words[1] == "-n"
	case "ruby", "perl", "node":
		return words[1] == "-c" || words[1] == "--check"
	case "php":
		return words[1] == "-l"
	case "dotnet", "dart", "swift": // They also have commands, such as build, that take a path.
		return !strings.Contains(words[1], ".")
	}
	return false
}

// unwatched lists the languages that a shell line may run without their observers.
func unwatched(line string) []string {
	has := func(words ...string) bool {
		return slices.ContainsFunc(strings.Fields(line), func(word string) bool {
			return slices.Contains(words, filepath.Base(word))
		})
	}
	switch {
	case has("docker", "podman"), strings.Contains(line, "PYTHONPATH="), strings.Contains(line, "NODE_OPTIONS="):
		return []string{"javascript", "python"}
	case has("bun", "bunx", "deno"):
		return []string{"javascript"}
	}
	return nil
}
