//go:build unix

package process

import "syscall"

// LowerPriority makes a detached process, and all that it starts, give way to the user's other work.
func LowerPriority() error {
	// On Linux each thread has its own priority, and only setting the group's covers them all.
	return syscall.Setpriority(syscall.PRIO_PGRP, 0, 5)
}
