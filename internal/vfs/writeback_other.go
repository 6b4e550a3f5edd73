//go:build !linux

package vfs

// startWriteBack does nothing where the system has no call for it.
func (o *Output) startWriteBack() {}
