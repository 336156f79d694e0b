//go:build unix

package android

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// standIn is an adb that runs a shell line, beside a listener that passes for its server.
func standIn(t *testing.T, line string) *adbProgram {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	t.Setenv("ANDROID_ADB_SERVER_PORT", strconv.Itoa(server.Addr().(*net.TCPAddr).Port))
	path := filepath.Join(t.TempDir(), "adb")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+line+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return &adbProgram{option: path}
}

func TestAnADBThatFloodsIsCutOff(t *testing.T) {
	if _, err := standIn(t, "exec yes").run(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "more than 32 MiB") {
		t.Error(err)
	}
}

func TestKeysCrashesAndRequestsAreBounded(t *testing.T) {
	if _, err := new(driver).key(t.Context(), keyArgs{Keys: make([]string, 101)}); err == nil ||
		!strings.Contains(err.Error(), "1 to 100 keys") {
		t.Error(err)
	}
	var log appLog
	var capture proxy
	for i := range 1001 {
		log.report("crashed")
		capture.note(fmt.Sprint("GET /", i))
	}
	if crashes := log.takeCrashes(); len(crashes) != 10 || len(capture.requests) != 1000 ||
		capture.requests[0] != "GET /1" || capture.dropped != 1 {
		t.Errorf("%d crashes, and %d requests from %q", len(crashes), len(capture.requests), capture.requests[0])
	}
}
