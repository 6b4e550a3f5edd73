package machine

import "golang.org/x/sys/unix"

func isWritableDisk(folder string) bool {
	var fs unix.Statfs_t
	if unix.Statfs(folder, &fs) != nil || unix.Access(folder, unix.W_OK) != nil {
		return false
	}
	kind := uint32(fs.Type)
	return kind != unix.TMPFS_MAGIC && kind != unix.RAMFS_MAGIC
}
