package process

import "os/exec"

// CancelWithChildren changes nothing on Windows, where the end of the context kills the helper alone.
func CancelWithChildren(*exec.Cmd) {}
