package output

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrClaimed says that a file belongs to another writer.
var ErrClaimed = errors.New("another roadstream command, or another --out, is writing to it")

// Claims are the files that belong to one writer, until it releases them or dies.
//
// A claim is a lock on one byte of the file's folder, which the file's name chooses. So it makes no
// file, and holds while the file is absent, closed or being replaced.
type Claims struct{ folders map[string]*os.File }

// Add claims a file, however its path is spelled, and makes its folder if need be.
func (c *Claims) Add(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	folder, name := filepath.Split(Resolve(path))
	if c.folders[folder] == nil {
		opened, err := os.Open(folder)
		if err != nil {
			return err
		}
		if c.folders == nil {
			c.folders = map[string]*os.File{}
		}
		c.folders[folder] = opened
	}
	// A folder takes only shared locks. So each writer takes one, and then looks for a rival's.
	opened := c.folders[folder]
	lock(opened, name, unix.F_OFD_SETLK, unix.F_RDLCK)
	if lock(opened, name, unix.F_OFD_GETLK, unix.F_WRLCK) != unix.F_UNLCK {
		lock(opened, name, unix.F_OFD_SETLK, unix.F_UNLCK)
		return fmt.Errorf("cannot write %s: %w", path, ErrClaimed)
	}
	return nil
}

// IsClaimed reports whether anyone has claimed a file.
func IsClaimed(path string) bool {
	folder, name := filepath.Split(Resolve(path))
	opened, err := os.Open(folder)
	if err != nil {
		return false
	}
	defer opened.Close()
	return lock(opened, name, unix.F_OFD_GETLK, unix.F_WRLCK) != unix.F_UNLCK
}

func lock(folder *os.File, name string, command int, kind int16) (found int16) {
	digest := sha256.Sum256([]byte(name))
	request := unix.Flock_t{Type: kind, Start: int64(binary.BigEndian.Uint64(digest[:]) >> 2), Len: 1}
	if unix.FcntlFlock(folder.Fd(), command, &request) != nil {
		return unix.F_UNLCK // the file system has no locks
	}
	return request.Type
}

// Release gives up every claim.
func (c *Claims) Release() {
	for _, folder := range c.folders {
		// Closing is not enough while a child that is just starting shares the descriptor.
		_ = unix.FcntlFlock(folder.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
		_ = folder.Close() // it was only read
	}
	c.folders = nil
}
