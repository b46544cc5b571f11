package footage

import (
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"
)

// Digest identifies a file by all its bytes. A folder goes by its files' names, sizes and times, since
// ROAD's frames would take minutes to read.
func Digest(path string) (string, error) {
	input, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer input.Close()
	hash := sha256.New()
	if entries, notFolder := os.ReadDir(path); notFolder == nil {
		for _, entry := range entries {
			// The run's own output and state may be here too, and they change.
			if info, err := entry.Info(); err == nil && strings.HasPrefix(mime.TypeByExtension(filepath.Ext(entry.Name())), "image/") {
				fmt.Fprintln(hash, entry.Name(), info.Size(), info.ModTime().UnixNano())
			}
		}
	} else if _, err := io.Copy(hash, input); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
