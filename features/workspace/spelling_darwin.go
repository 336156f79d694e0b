package workspace

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// storedSpelling returns a folder's path as the disk spells it. macOS takes any case, and
// accents composed or not, and following links changes neither. A file's path stays as it is.
func storedSpelling(dir string) string {
	fd, err := unix.Open(dir, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return dir
	}
	defer unix.Close(fd)
	// The call takes the buffer's address as a number, so it must not move.
	var pinner runtime.Pinner
	path := new([unix.PathMax]byte)
	pinner.Pin(path)
	defer pinner.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(path)))); err != nil {
		return dir
	}
	return unix.ByteSliceToString(path[:])
}
