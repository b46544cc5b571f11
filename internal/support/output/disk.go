package output

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Sync makes a file durable, or the names in a folder. It does nothing where that cannot be asked for: in some
// file systems, and in a folder that may be written and not read.
func Sync(path string) error {
	file, err := os.Open(path)
	if err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// FreeBytes is the room on a folder's disk. Some file systems do not say.
func FreeBytes(folder string) (free int64, known bool) {
	var disk syscall.Statfs_t
	known = syscall.Statfs(folder, &disk) == nil && disk.Blocks > 0
	return int64(disk.Bavail) * int64(disk.Bsize), known //nolint:unconvert // on 32 bits
}
