package vfs

import "golang.org/x/sys/unix"

// startWriteBack has the disk begin on what was written, so that Sync has less to wait for.
func (o *Output) startWriteBack() {
	_ = unix.SyncFileRange(int(o.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // advice: Sync reports any failure
}
