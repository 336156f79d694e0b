package node

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

func TestOnlyStartsTheRunnerAlone(t *testing.T) {
	inFile, inSource := protocol.TestResult{Path: "web/a.test.js"}, protocol.TestResult{Path: "web/a.js", Name: "adds"}
	for _, c := range []struct {
		script string
		test   protocol.TestResult
		want   string
	}{
		{"jest --config j.json --coverage src", inFile, "jest --config j.json ./a.test.js"},
		{"eslint . && vitest run", inFile, "vitest run ./a.test.js"},
		{"c8 node --import tsx --test test/*.ts", inFile, "node --import tsx --test ./a.test.js"},
		{"mocha --exit test/*.js 'spec/**/*.js'", inSource,
			"mocha --exit '--grep=^ ?(adds)$' test/*.js 'spec/**/*.js'"},
		{"tsc && node --test dist", inFile, ""},
		{"jest\nnpm install", inFile, ""},
		{"jest && mocha", inFile, ""},
		{"jest $FLAGS", inFile, ""},
		{"turbo run test", inFile, ""},
	} {
		check := protocol.Check{Cwd: "web", Command: "npm test", Script: c.script}
		got, picks := only(shell.Launchers{launcher}, check, []protocol.TestResult{c.test})
		if picks != (c.want != "") || picks && got.Command != c.want {
			t.Errorf("%q: got %q, %v", c.script, got.Command, picks)
		}
	}
	got, _ := only(shell.Launchers{launcher}, protocol.Check{Cwd: "web", Command: "cross-env TZ=UTC jest"},
		[]protocol.TestResult{inFile})
	if got.Env["TZ"] != "UTC" {
		t.Errorf("the script's variable is lost: %v", got.Env)
	}
}

func TestAPatternPicksItsNameAndNoLongerOne(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`ab .*+?()[]{}|^$\'"é`)
	for range 500 {
		name := make([]rune, 1+random.IntN(12))
		for i := range name {
			name[i] = alphabet[random.IntN(len(alphabet))]
		}
		_, pattern := pick(".", []protocol.TestResult{{Name: string(name)}})
		if picks := regexp.MustCompile(pattern).MatchString; !picks(string(name)) || picks(string(name)+"x") {
			t.Fatalf("%q for %q", pattern, string(name))
		}
	}
}

func TestANameWithAZeroByteCanBePicked(t *testing.T) {
	if _, pattern := pick(".", []protocol.TestResult{{Name: "a\x00b"}}); pattern != `^ ?(a\x00b)$` {
		t.Errorf("got %q", pattern)
	}
}
