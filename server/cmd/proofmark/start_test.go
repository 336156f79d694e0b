package main

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"proofmark/server/e2e/rig"
)

// Every import's start-up work runs on every hook. Allocations stand in for
// time here, since they do not depend on the machine's load.
func TestStartUpStaysSmall(t *testing.T) {
	p := rig.New(t, nil)
	p.Env = append(p.Env, "GODEBUG=inittrace=1")
	inits := regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes, (\d+) allocs`).
		FindAllStringSubmatch(p.Run("--version").Stderr, -1)
	total := 0
	for _, init := range inits {
		bytes, _ := strconv.Atoi(init[2])
		allocs, _ := strconv.Atoi(init[3])
		total += allocs
		if bytes > 1<<20 || strings.HasPrefix(init[1], "proofmark/") && allocs > 500 {
			t.Errorf("%s allocates %d times, %d bytes, before main starts", init[1], allocs, bytes)
		}
	}
	if total == 0 || total > 25_000 {
		t.Errorf("%d allocations before main starts", total)
	}
}

func TestAnOrdinaryToolCallStartsNoGit(t *testing.T) {
	p := rig.Copy(t, "testdata", "demo")
	p.Prompt("s", "go")
	stubs := t.TempDir()
	if err := os.WriteFile(stubs+"/git", []byte("#!/bin/sh\n: >"+stubs+"/called\nexit 128\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PATH="+stubs)
	shell := func(line string) bool {
		call := map[string]any{"tool_name": "Bash", "tool_use_id": line, "tool_input": map[string]any{"command": line}}
		p.Hook("s", "PreToolUse", call)
		p.Hook("s", "PostToolUse", call)
		_, err := os.Stat(stubs + "/called")
		return err == nil
	}
	p.Edit("s", "cart.go", "package shop\n")
	if shell("ls -l | wc -l") {
		t.Error("an edit or an ordinary command started git")
	}
	if !shell("go test ./...") {
		t.Error("a check took no snapshot")
	}
}
