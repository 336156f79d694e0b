package shell

import (
	"slices"
	"strings"
)

// Program returns a program's name without its folder or Windows extension.
func Program(word string) string {
	word = word[strings.LastIndexAny(word, `/\`)+1:]
	for _, ext := range []string{".exe", ".cmd", ".bat"} {
		word = strings.TrimSuffix(word, ext)
	}
	return word
}

// Unwrap removes launchers that only find a program and start it, such as
// npx, `uv run` and `python -m`. The first word of the result is a bare name.
func Unwrap(words []string) []string {
	for len(words) > 0 {
		n := launcher(Program(words[0]), words[1:])
		if n == 0 {
			break
		}
		rest := words[n:]
		launcherFlags := []string{"--", "-y", "--yes", "--no-install", "--frozen", "--locked"}
		for len(rest) > 0 && slices.Contains(launcherFlags, rest[0]) {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			break
		}
		words = rest
	}
	if len(words) == 0 {
		return nil
	}
	return append([]string{Program(words[0])}, words[1:]...)
}

// launcher returns how many words the launcher takes up, or 0 for any other program.
func launcher(program string, args []string) int {
	if len(args) == 0 {
		return 0
	}
	switch program + " " + args[0] {
	case "npm exec", "pnpm exec", "yarn exec", "bun x",
		"uv run", "poetry run", "pipenv run", "pdm run", "mise exec", "mise x", "py -m":
		return 2
	case "bundle exec", "composer exec":
		return 2
	}
	switch {
	case program == "npx" || program == "bunx":
		return 1
	case program == "php" && (args[0] == "artisan" || strings.Contains(args[0], "vendor/bin/")),
		program == "ruby" && slices.Contains([]string{"bin/rails", "bin/rake", "bin/rspec"}, args[0]):
		return 1
	case args[0] == "-m" && strings.TrimRight(program, "0123456789.") == "python":
		return 2
	}
	return 0
}
