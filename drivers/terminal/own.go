package terminal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/drivers/toolset"
)

const (
	// builders run the project that they are started in.
	builders = "go cargo make just task npm npx pnpm yarn bun deno uv poetry pdm dotnet gradle mvn sbt mix bundle " +
		"rake composer " +
		"swift zig dart flutter stack cabal lein bazel nix docker podman"
	// interpreters run a file that they are given.
	interpreters = "sh bash dash zsh fish pwsh . source node tsx python ruby perl php lua java kotlin elixir julia " +
		"Rscript"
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
		case among(builders, words[0]) && !slices.Contains(words, "version") &&
			!slices.Contains(words[:min(2, len(words))], "--version"),
			among(interpreters, words[0]) && slices.ContainsFunc(words[1:], isOwn),
			// A relative path may name what the line is about to build.
			strings.Contains(words[0], "/") && (!filepath.IsAbs(words[0]) || isOwn(words[0])):
			return true
		}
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
