package golang

import (
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
)

var (
	//go:embed observer/go.sh
	goShim string
	//go:embed observer/hooks.go
	coverageHooks string
)

// follow puts a stand-in for go first on the PATH of a line that holds `go run`. Flags in GOFLAGS
// would reach the go commands that the program starts.
func follow(dir, line string, getenv func(string) string) (map[string]string, error) {
	runs := slices.ContainsFunc(shell.Commands(line), func(words []string) bool {
		at := slices.Index(words, "go")
		return at >= 0 && at+1 < len(words) && words[at+1] == "run"
	})
	installed := func(folder string) bool {
		_, err := exec.LookPath(filepath.Join(folder, "go"))
		return err == nil
	}
	bin, search := filepath.Join(dir, "bin"), getenv("PATH")
	if !runs || runtime.GOOS == "windows" || strings.Contains(bin, ":") ||
		!slices.ContainsFunc(filepath.SplitList(search), installed) {
		return nil, nil
	}
	_, hooks, _ := strings.Cut(coverageHooks, "\n") // The first line keeps it out of other builds.
	return map[string]string{"PATH": bin + ":" + search}, errors.Join(
		os.MkdirAll(bin, 0o700),
		os.WriteFile(filepath.Join(bin, "go"), []byte(goShim), 0o700),
		os.WriteFile(filepath.Join(dir, "hooks.go"), []byte(hooks), 0o600),
		os.WriteFile(filepath.Join(dir, "go-valued-flags"), []byte(valuedFlags), 0o600),
	)
}
