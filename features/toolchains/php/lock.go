package php

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"proofmark/features/toolchains/discover"
)

// contentHash returns the digest of a composer.json that Composer records in the lock file which it makes from it.
// It covers only the keys that bear on dependencies. A wrong digest costs no more than a question to Composer.
func contentHash(text string) string {
	var all map[string]json.RawMessage
	var config struct{ Platform json.RawMessage }
	if discover.DecodeJSON([]byte(text), &all) != nil {
		return ""
	}
	_ = json.Unmarshal(all["config"], &config) // There may be none.
	maps.DeleteFunc(all, func(key string, _ json.RawMessage) bool {
		return !slices.Contains(strings.Fields("name version require require-dev conflict replace provide "+
			"minimum-stability prefer-stable repositories extra"), key)
	})
	if config.Platform != nil {
		all["config"] = fmt.Appendf(nil, `{"platform":%s}`, config.Platform)
	}
	var compact, encoded bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(all) // It came from JSON.
	// PHP escapes slashes and all but ASCII, and writes an empty map as a list.
	asPHP := strings.NewReplacer(`\\`, `\\`, `\/`, `\/`, "/", `\/`, "{}", "[]", "\n", "").Replace(compact.String())
	for _, unit := range utf16.Encode([]rune(asPHP)) {
		if unit < 0x80 {
			encoded.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&encoded, `\u%04x`, unit)
		}
	}
	sum := md5.Sum(encoded.Bytes())
	return hex.EncodeToString(sum[:])
}

// composerAccepts asks Composer whether the packages of a lock file meet what a manifest asks for. Composer
// is given copies of the two and no network, and runs no plugin or script.
func composerAccepts(manifest, lock string) (bool, error) {
	const limit = 20 * time.Second
	dir, err := os.MkdirTemp("", "proofmark-composer-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	// Its repositories may be folders that the copy cannot find, and its settings may turn the lock file off.
	var wanted map[string]json.RawMessage
	if err := discover.DecodeJSON([]byte(manifest), &wanted); err != nil {
		return false, err
	}
	delete(wanted, "repositories")
	delete(wanted, "config")
	text, _ := json.Marshal(wanted) // It came from JSON.
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "composer.json"), text, 0o600),
		os.WriteFile(filepath.Join(dir, "composer.lock"), []byte(lock), 0o600)); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "composer", "install", "--dry-run", "--no-plugins", "--no-scripts",
		"--no-interaction", "--ignore-platform-reqs")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "COMPOSER=composer.json", "COMPOSER_DISABLE_NETWORK=1")
	err = cmd.Run()
	// Composer exits with 2 for packages that conflict, and with 4 for a requirement that the lock file does not meet.
	if code := cmd.ProcessState.ExitCode(); code == 2 || code == 4 {
		return false, nil
	}
	return err == nil, err
}

// lockOf writes the list of installed packages as a lock file, for a project that keeps none.
func lockOf(installed string) string {
	var list struct{ Packages json.RawMessage }
	_ = discover.DecodeJSON([]byte(installed), &list) // Composer rejects the result if this fails.
	return `{"minimum-stability": "dev", "packages-dev": [], "packages": ` + string(list.Packages) + "}"
}
