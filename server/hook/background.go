package hook

import (
	"os"
	"os/exec"

	"proofmark/drivers/process"
)

// startBackground leaves a workspace's missing checks to a process that nobody waits for.
func startBackground(root string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "-C", root, "settle")
	// Windows will not delete a folder that a process stands in.
	cmd.Dir = os.TempDir()
	return process.Detach(cmd)
}
