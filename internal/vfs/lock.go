package vfs

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// lockRetry is how often Acquire tries again.
const lockRetry = 2 * time.Millisecond

// Lock is an advisory lock on a file. It ends with Close or with its process.
type Lock = flock.Flock

// Acquire waits for an exclusive lock on a file, which it creates if need be.
func Acquire(ctx context.Context, path string) (*Lock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return lock, nil
}

// TryAcquire takes an exclusive lock on a file that exists, or gives nil if
// anyone holds a lock on it.
func TryAcquire(path string) (*Lock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	if ok, err := lock.TryLock(); !ok {
		return nil, err
	}
	return lock, nil
}

// TryShare takes a shared lock on a file that exists, or gives nil if someone
// holds an exclusive one. It needs no right to write.
func TryShare(path string) (*Lock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if ok, err := lock.TryRLock(); !ok {
		return nil, err
	}
	return lock, nil
}

// Windows neither removes nor moves what is open. There the lock is given up
// first, and the step fails if anyone has opened the file since.
const mustCloseFirst = runtime.GOOS == "windows"

// RemoveUnlocked removes a file unless anyone holds a lock on it, and reports
// whether it did.
func RemoveUnlocked(path string) bool {
	lock, _ := TryAcquire(path)
	if lock == nil {
		return false
	}
	return removeHolding(lock, path, Remove) == nil
}

// RemoveLocked deletes a folder in which the caller holds a lock, and ends that.
func RemoveLocked(lock *Lock, folder string) error { return removeHolding(lock, folder, RemoveAll) }

func removeHolding(lock *Lock, path string, remove func(string) error) error {
	defer lock.Close()
	if mustCloseFirst {
		if err := lock.Close(); err != nil {
			return err
		}
	}
	return remove(path)
}

// RenameLocked moves a folder in which the caller holds a lock.
func RenameLocked(lock *Lock, from, to string) error {
	if mustCloseFirst {
		if err := lock.Close(); err != nil {
			return err
		}
	}
	return Rename(from, to)
}
