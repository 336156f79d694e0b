package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// StartInConsole is Start for a command from Shell that runs in a pseudoconsole, which os/exec cannot pass on.
func StartInConsole(cmd *exec.Cmd, console windows.Handle) (*Tree, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	members, err := startInJob(cmd, func() error { return createInConsole(cmd, console) })
	if err != nil {
		return nil, err
	}
	return watch(cmd.Process.Pid, members, func() *os.ProcessState {
		state, _ := cmd.Process.Wait() // No state gives the code -1.
		return state
	}), nil
}

// createInConsole starts cmd suspended. It gets no process group of its own, which would make it deaf to Ctrl+C.
func createInConsole(cmd *exec.Cmd, console windows.Handle) error {
	attributes, err := windows.NewProcThreadAttributeList(1)
	if err != nil {
		return err
	}
	defer attributes.Delete()
	// This attribute's value is the handle itself, not its address.
	value := *(*unsafe.Pointer)(unsafe.Pointer(&console))
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, value,
		unsafe.Sizeof(console)); err != nil {
		return err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	// Empty standard handles become the console's. Without the flag, the program would get Proofmark's pipes.
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES

	var texts [3]*uint16
	for i, text := range []string{cmd.Path, cmd.SysProcAttr.CmdLine, cmd.Dir} {
		if texts[i], err = windows.UTF16PtrFromString(text); err != nil {
			return fmt.Errorf("%q holds a NUL", text)
		}
	}
	env := utf16.Encode([]rune(strings.Join(cmd.Environ(), "\x00") + "\x00\x00"))
	const flags = windows.CREATE_SUSPENDED | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	var created windows.ProcessInformation
	if err := windows.CreateProcess(texts[0], texts[1], nil, nil, false, flags, &env[0], texts[2], &startup.StartupInfo,
		&created); err != nil {
		return err
	}
	defer windows.CloseHandle(created.Process)
	defer windows.CloseHandle(created.Thread)
	if cmd.Process, err = os.FindProcess(int(created.ProcessId)); err != nil {
		_ = windows.TerminateProcess(created.Process, 1)
	}
	return err
}
