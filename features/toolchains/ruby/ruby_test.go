package ruby

import (
	"os"
	"path/filepath"
	"testing"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

func TestWhetherARunRanEverythingAfterAFailure(t *testing.T) {
	for _, c := range []struct {
		command, settings string
		want              bool
	}{
		{"bundle exec rspec", "", true},
		{"ruby bin/rails test", "", true},
		{"bundle exec rspec", "--fail-fast", false},
		{"rspec --fail-fast=3", "", false},
		{"bin/rails test -f", "", false},
		{"rake test", "", false},
		{"rspec && rubocop", "", false},
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, ".rspec"), []byte(c.settings), 0o600); err != nil {
			t.Fatal(err)
		}
		check := protocol.Check{Command: c.command, Cwd: ".", Env: map[string]string{"HOME": root}}
		run := toolchains.Pass{Root: root, Check: check, Files: os.DirFS(root)}
		if got := (toolchains.Set{Toolchain()}).RanEverything(run); got != c.want {
			t.Errorf("%s with %q: got %v", c.command, c.settings, got)
		}
	}
}
