package terminal

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlySomeLinesRunTheProject(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "greet.sh"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]bool{
		"sh greet.sh": true, "echo Ada | NAME=x bash 'greet.sh'": true, "timeout 5 ./greet.sh": true,
		"go run ./cmd/greet": true,
		"echo hi":            false, "cat greet.sh": false, "echo sh greet.sh": false, "sh -c true": false,
		"/bin/ls": false,
		"make":    true, "npm start -- --help": true, "cargo -q run": true, "go build -o app . && ./app": true,
		"go build ./... && echo ok": false, "cargo check": false, "docker ps": false, "dotnet build .": false,
		"make --help": false, "sh -n greet.sh; echo fine": false, "php -l greet.sh": false,
		"go version": false, "": false,
	} {
		if got := runsProject(root, root, line); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}
