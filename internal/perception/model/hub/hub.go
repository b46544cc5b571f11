// Package hub fetches pinned files from the Hugging Face hub, into the cache that the hub's own clients use.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File is one exact file of a model repository.
type File struct {
	Repo     string // owner/name
	Revision string // a commit hash
	Name     string // at the top of the repository
	SHA256   string // in lower-case hex
	Size     int64
}

// Options adjust Fetch.
type Options struct {
	Folder   string        // holds the file, in place of the cache and the hub
	Progress io.Writer     // where a download reports; nil is silent
	Stall    time.Duration // the longest wait for the next byte; a minute by default
	Pause    time.Duration // before the first retry, and doubled for each next; a second by default
}

// Fetch returns the path of a copy of file whose digest it has checked, downloading it if the cache has none.
// It honours HF_HUB_CACHE, HF_HOME, HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE.
// Processes that ask at once share one download.
func Fetch(ctx context.Context, file File, options Options) (string, error) {
	if options.Folder != "" {
		path := filepath.Join(options.Folder, file.Name)
		if err := file.verify(path); err != nil {
			return "", fmt.Errorf("%w; get it from %s", err, file.publicURL())
		}
		return path, nil
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	options.Stall, options.Pause = cmp.Or(options.Stall, time.Minute), cmp.Or(options.Pause, time.Second)

	entry, err := cacheEntry(file)
	if err != nil {
		return "", err
	}
	if file.verify(entry.snapshot) == nil {
		return entry.snapshot, nil
	}
	if offline() {
		return "", fmt.Errorf("HF_HUB_OFFLINE is set and the cache has no sound copy of %s: unset it, or %s",
			file, entry.advice())
	}
	if err := entry.fill(ctx, options); err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", err
	}
	return entry.snapshot, nil
}

func (f File) String() string { return f.Repo + "/" + f.Name }

func (f File) urlPath() string { return "/" + f.Repo + "/resolve/" + f.Revision + "/" + f.Name }

const publicEndpoint = "https://huggingface.co"

// publicURL is the address to show people: HF_ENDPOINT may hold credentials.
func (f File) publicURL() string { return publicEndpoint + f.urlPath() }

func (f File) url() string {
	return strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), publicEndpoint), "/") + f.urlPath()
}

func offline() bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE")))
}

func (f File) verify(path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	digest := sha256.New()
	if _, err := io.Copy(digest, io.LimitReader(content, f.Size+1)); err != nil {
		return err
	}
	if err := f.checkDigest(digest); err != nil {
		return fmt.Errorf("%s is not %s: %w", path, f, err)
	}
	return nil
}

func (f File) checkDigest(digest hash.Hash) error {
	if hex.EncodeToString(digest.Sum(nil)) != f.SHA256 {
		return fmt.Errorf("wrong SHA-256 (want %s)", f.SHA256)
	}
	return nil
}
