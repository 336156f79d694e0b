package node

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proofmark/features/judge"
)

// syntaxLimit bounds the parsing of the files that one run imported.
const syntaxLimit = time.Minute

// withoutUnparsed removes from each process's lists the files that it tried to load but that do not parse.
func withoutUnparsed(ctx context.Context, dir string, processes []process) []process {
	var doubted []string
	var node string
	for _, p := range processes {
		if len(p.files["node"]) > 0 {
			doubted, node = append(doubted, p.files["doubt"]...), p.files["node"][0]
		}
	}
	refused := unparsable(ctx, node, dir, slices.Compact(slices.Sorted(slices.Values(doubted))))
	for _, p := range processes {
		unparsed := func(file string) bool {
			is := func(kind string) bool { return slices.Contains(p.files[kind], file) }
			// A file that a require hook failed to compile may still have been loaded later with import.
			failed := slices.ContainsFunc(p.files["unparsed"], func(given string) bool {
				// tsx gives esbuild the name a.ts for a.mts.
				return strings.TrimSuffix(given, filepath.Ext(given)) == strings.TrimSuffix(file, filepath.Ext(file))
			}) || is("uncompiled") && !is("doubt") || slices.Contains(refused, file) && is("doubt")
			// A fixture may be broken on purpose, to test that it is rejected.
			return failed && !judge.InFolder(filepath.ToSlash(file), "fixtures", "__fixtures__", "testdata")
		}
		for _, kind := range []string{"load", "open"} {
			if len(p.files[kind]) > 0 {
				p.files[kind] = slices.DeleteFunc(p.files[kind], unparsed)
			}
		}
	}
	return processes
}

// unparsable asks the check's own Node which of the files it cannot parse. If Node gives no answer, it returns all.
func unparsable(ctx context.Context, node, dir string, files []string) (refused []string) {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, syntaxLimit)
	defer cancel()
	list, _ := json.Marshal(files) // Strings always encode.
	cmd := exec.CommandContext(ctx, node, "--experimental-vm-modules", filepath.Join(dir, "syntax.cjs"))
	// The second variable keeps an Electron from opening a window.
	cmd.Stdin, cmd.Env = bytes.NewReader(list), append(os.Environ(), "NODE_OPTIONS=", "ELECTRON_RUN_AS_NODE=1")
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &refused) != nil {
		return files
	}
	return refused
}
