package process

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// dockPath is all the PATH that macOS gives a program started from the Dock or the Finder.
	dockPath = "/usr/bin:/bin:/usr/sbin:/sbin"
	// loginLimit bounds a shell whose start-up files hang.
	loginLimit = 5 * time.Second
)

// UseLoginPath gives a process that was started from the Dock the PATH of the user's
// terminal, where the project's tools are. It starts a shell, so it is called only
// when a tool is about to be looked for. Any other PATH is somebody's choice, and stays.
var UseLoginPath = sync.OnceFunc(func() {
	if os.Getenv("PATH") == dockPath {
		_ = os.Setenv("PATH", cmp.Or(loginPath(cmp.Or(os.Getenv("SHELL"), "/bin/zsh")), dockPath)) // The name is valid.
	}
})

// loginPath asks an interactive shell, since version managers set themselves up only in those. It is "" on failure.
func loginPath(shell string) string {
	// Start-up files may print anything. printenv gives colons in fish too.
	const mark = "proofmark-path"
	var out strings.Builder
	cmd := exec.Command(shell, "-l", "-i", "-c", "echo "+mark+"; printenv PATH")
	// In the project's folder, a shell's hooks could act on the project's files.
	cmd.Dir, cmd.Stdout = cmp.Or(os.Getenv("HOME"), "/"), &out
	tree, err := Start(cmd)
	if err != nil {
		return ""
	}
	defer time.AfterFunc(loginLimit, tree.End).Stop()
	tree.Wait()
	_, after, _ := strings.Cut(out.String(), mark+"\n")
	path, _, _ := strings.Cut(after, "\n")
	return path
}
