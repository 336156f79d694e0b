//go:build unix

package probe

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAProgramOfPSIsKnownDespiteItsTitleOrASpace(t *testing.T) {
	node := filepath.Join(t.TempDir(), "Application Support", "node")
	if os.Mkdir(filepath.Dir(node), 0o700) != nil || os.WriteFile(node, nil, 0o700) != nil {
		t.Fatal("cannot write", node)
	}
	all := parsePS("7 1 next-server (v15.1.0)\n8 1 " + node + " app.js\n")
	nameProgramsOfPS(all, "")
	equal(t, all[1], Process{PID: 8, Parent: 1, Program: node, Args: []string{node, "app.js"}})
	nameProgramsOfPS(all, "    7 node            \n    8 node\n")
	equal(t, []string{all[0].Program, all[1].Program}, []string{"node", node})
}

func TestDockerDesktopsMountsLeadToTheHost(t *testing.T) {
	for source, want := range map[string]string{
		"/host_mnt/Users/ada/shop": "/Users/ada/shop", "/run/desktop/mnt/host/c/shop": "c:/shop",
		"/host_mnt/c/shop": "c:/shop", "/srv/shop": "/srv/shop",
	} {
		equal(t, hostPath(source), want)
	}
}
