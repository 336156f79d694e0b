//go:build e2e

package php

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

const shopManifest = `{
  "description": "A shop", "extra": {"café": "<a/b> 🛒", "none": {}}, "config": {"platform": {"php": "8.0"}},
  "repositories": [{"packagist.org": false}, {"type": "package", "package": [
    {"name": "acme/money", "version": "1.0.0", "type": "metapackage"},
    {"name": "acme/fakes", "version": "1.0.0", "type": "metapackage"}]}],
  "require": {"acme/money": "^1.0"}, "require-dev": {"acme/fakes": "~1.0"},
  "autoload": {"psr-0": {"Old_": "old"}, "files": ["./a.php", "vendor/b.php"], "classmap": []},
  "autoload-dev": {"psr-4": {"Tests\\": "tests/"}}
}`

func TestE2EAVendorFolderIsComparedWithTheManifest(t *testing.T) {
	root := t.TempDir()
	t.Setenv("COMPOSER_HOME", t.TempDir())
	write := func(text string) {
		if err := os.WriteFile(filepath.Join(root, "composer.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	install := func(flags ...string) {
		write(shopManifest)
		cmd := exec.CommandContext(t.Context(), "composer", append([]string{"install", "-n"}, flags...)...)
		cmd.Dir = root
		if text, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
	}
	check := func(byAgent bool, before, after, want string) {
		t.Helper()
		write(strings.Replace(shopManifest, before, after, 1))
		got := staleVendor(toolchains.Pass{
			Root: root, Check: protocol.Check{Cwd: "."}, Files: os.DirFS(root), ByAgent: byAgent,
		})
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s to %s: got %q, want %q", before, after, got, want)
		}
	}
	install("--no-dev")
	check(true, "", "", "")
	install()
	check(true, `"A shop"`, `"", "scripts": {"test": "phpunit"}`, "")
	check(true, "^1.0", "^2.0", "proofmark verify")
	check(false, "^1.0", ">=1.0", "")
	check(false, "^1.0", "^2.0", "not versions that composer.json allows")
	check(false, "~1.0", "~1.1", "not versions that composer.json allows")
	check(false, `"acme/fakes": `, `"acme/absent": `, "acme/absent is not installed")
	check(false, `"acme/money": "^1.0"`, "", "no longer asks")
	check(false, `"./a.php"`, `"a.php", "c.php"`, "does not look in `./c.php`")
	check(false, `"./a.php",`, "", "looks in `./a.php`")
	check(false, `"Old_"`, `"Older_"`, "does not look in `./old`")
	check(false, `"tests/"`, `"spec/"`, "does not look in `./spec`")
	check(false, `"classmap": []`, `"classmap": ["lib"]`, "`lib`, which does not exist")

	if err := os.Remove(filepath.Join(root, "composer.lock")); err != nil {
		t.Fatal(err)
	}
	check(false, "", "", "")
	check(false, "^1.0", "^2.0", "not versions that composer.json allows")
	t.Setenv("PATH", t.TempDir())
	check(false, "", "", "Composer could not say")
}
