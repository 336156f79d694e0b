package process

import "golang.org/x/sys/windows"

// LowerPriority makes a detached process, and all that it starts, give way to the user's other work.
func LowerPriority() error {
	return windows.SetPriorityClass(windows.CurrentProcess(), windows.BELOW_NORMAL_PRIORITY_CLASS)
}
