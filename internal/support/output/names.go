package output

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// MaxName is the length in bytes of the longest name that a file can have.
const MaxName = 255

// WithSuffix names a file that goes beside another. A name that would be too long is cut, and told
// from others by its digest.
func WithSuffix(path, suffix string) string {
	folder, name := filepath.Split(path)
	if len(name+suffix) <= MaxName {
		return path + suffix
	}
	suffix = fmt.Sprintf("-%.8x%s", sha256.Sum256([]byte(name)), suffix)
	return folder + strings.ToValidUTF8(name[:MaxName-len(suffix)], "") + suffix
}

// Resolve returns the absolute path that a path leads to through any links, though no file may be there yet.
func Resolve(path string) string {
	const maxLinks = 40 // as in Linux
	path, _ = filepath.Abs(path)
	for range maxLinks {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(folder, filepath.Base(path))
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(path), link)
		}
		path = link
	}
	return path
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}
