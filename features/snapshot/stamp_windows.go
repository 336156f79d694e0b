package snapshot

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// lstat does not follow a symlink.
func lstat(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{
		mode: info.Mode(), size: info.Size(), modified: info.ModTime().UnixNano(), changed: changeTime(path),
	}, nil
}

// changeTime is zero where the file system keeps none.
func changeTime(path string) int64 {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return 0
	}
	defer windows.CloseHandle(handle)
	var basic struct {
		_       [3]int64 // created, read, written
		changed windows.Filetime
		_       [2]uint32 // attributes, padding
	}
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)),
		uint32(unsafe.Sizeof(basic)))
	if err != nil || basic.changed == (windows.Filetime{}) {
		return 0
	}
	return basic.changed.Nanoseconds()
}
