package checks

import (
	"strings"
	"testing"

	"proofmark/features/toolchains/builtin"
)

func TestLinesThatAreAttempts(t *testing.T) {
	checks := shellChecks(t)
	// After an id: "=" is whole, "!" lets the background repeat it, "?" is unsure,
	// and "<" and ">" mark a write before and after.
	for line, want := range map[string]string{
		"go test ./... -count=1 2>&1 | tail -25":                           "go:test=!",
		"go build ./... 2>&1 | head && go test -race ./... 2>&1 | tail -5": "go:build=! go:test=!",
		"go test ./internal/cart/ -run 'TestA|TestB' -v 2>&1 | head -50":   "go:test",
		"env GOCACHE=/tmp/cache go test ./internal/cart":                   "go:test",
		"cd internal/cart && go test":                                      "go:test",
		"gofmt -w . && go test ./...":                                      "go:test=!<",
		"go test ./... | sed -n 1p; git add -A":                            "go:test=!",
		"git stash && go test ./cart 2>&1 | tail; git stash pop":           "go:test<>",
		`cd mono && npm --workspace @s/a test 2>&1 | grep -E "FAIL|Tests"`: "mono/a/npm:test=!",
		"cd web && npx vitest run src/cart.test.ts":                        "web/npm:test",
		"cd web && timeout 90 npm test -- cart":                            "web/npm:test",
		"cd web && npm run test:unit && npm run test:int":                  "web/npm:test?",
		"cd web && mise run lint 2>&1 && mise run test 2>&1":               "web/npm:test?<",
		"cd web && rtk npm test":                                           "web/npm:test=!",
		"cd hook && npx jest cart":                                         "hook/npm:test?",
		"cd site && python manage.py test catalog":                         "site/python:django",
		"pytest api/tests/test_a.py":                                       "api/python:pytest",
		"DB=scratch go test ./... | tail":                                  "go:test",
		"source .env && go test ./... | tail":                              "go:test=<",
		"cd api && . .venv/bin/activate && pytest":                         "api/python:pytest=",
		`out=$(go test ./... 2>&1); echo "$out" | tail`:                    "go:test=!",
		"env -u DB go test ./... | tail":                                   "go:test=",
		"timeout -k 5 90 nice -n 5 go test ./... | tail":                   "go:test=!",
		"true || go test ./...":                                            "go:test=",
		"cd site && python manage.py migrate":                              "",
		"cd /elsewhere && go test ./...":                                   "",
		"grep -r test . && cat cart_test.go":                               "",
	} {
		var got []string
		for _, a := range Recognise(builtin.All(), checks, "/ws", "/ws", line).Attempts {
			text := a.Check.ID
			for i, is := range []bool{a.Whole, a.Plain, a.Unsure, a.WritesBefore, a.WritesAfter} {
				if is {
					text += "=!?<>"[i : i+1]
				}
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
