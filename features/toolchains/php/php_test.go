package php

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
		{"php vendor/bin/phpunit", `<phpunit stopOnFailure="false"/>`, true},
		{"php artisan test", "", true},
		{"phpunit", `<phpunit stopOnFailure="true"/>`, false},
		{"phpunit --stop-on-error", "", false},
		{"phpunit -c other.xml", "", false},
		{"pest --bail", "", false},
		{"phpunit && phpcs", "", false},
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, "phpunit.xml"), []byte(c.settings), 0o600); err != nil {
			t.Fatal(err)
		}
		check := protocol.Check{Command: c.command, Cwd: ".", Env: map[string]string{"HOME": root}}
		run := toolchains.Pass{Root: root, Check: check, Files: os.DirFS(root)}
		if got := (toolchains.Set{Toolchain()}).RanEverything(run); got != c.want {
			t.Errorf("%s with %q: got %v", c.command, c.settings, got)
		}
	}
}
