package builtin_test

import (
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
)

func TestLaunchersOfAllToolchainsAreRemoved(t *testing.T) {
	launchers := builtin.All().Launchers()
	for line, want := range map[string]string{
		"npx --yes jest -i":                    "jest -i",
		"uv run --frozen python3.12 -m pytest": "pytest",
		`.venv\Scripts\python.exe -m mypy .`:   "mypy .",
		"mise exec -- pnpm exec vitest run":    "vitest run",
		"bundle exec ruby bin/rails test":      "rails test",
		"mise x -- php vendor/bin/phpunit":     "phpunit",
		"php artisan test":                     "artisan test",
		"python3 tool.py":                      "python3 tool.py",
		"npm run test":                         "npm run test",
		"npx --":                               "npx --",
		"npx":                                  "npx",
	} {
		if got := strings.Join(launchers.Unwrap(strings.Fields(line)), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
