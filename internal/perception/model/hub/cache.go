package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// entry is a file's place in the cache, laid out and locked as huggingface_hub does it.
type entry struct {
	file     File
	blob     string // the content, named by its digest
	snapshot string // a link to the blob, under the file's revision and name
	lock     string
}

func cacheEntry(file File) (entry, error) {
	root, err := cacheRoot()
	if err != nil {
		return entry{}, fmt.Errorf("no folder to cache %s in: %w; set HF_HOME", file, err)
	}
	repo := "models--" + strings.ReplaceAll(file.Repo, "/", "--")
	return entry{
		file:     file,
		blob:     filepath.Join(root, repo, "blobs", file.SHA256),
		snapshot: filepath.Join(root, repo, "snapshots", file.Revision, file.Name),
		lock:     filepath.Join(root, ".locks", repo, file.SHA256+".lock"),
	}, nil
}

func cacheRoot() (string, error) {
	if root := os.Getenv("HF_HUB_CACHE"); root != "" {
		return expandHome(root)
	}
	if home := os.Getenv("HF_HOME"); home != "" {
		return expandHome(filepath.Join(home, "hub"))
	}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return expandHome(filepath.Join(cache, "huggingface", "hub"))
	}
	return expandHome("~/.cache/huggingface/hub")
}

func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

func (e entry) advice() string {
	return fmt.Sprintf("save %s as %s", e.file.publicURL(), e.snapshot)
}

func (e entry) unwritable(err error) error {
	return fmt.Errorf("cannot cache %s: %w; set HF_HOME to a writable folder", e.file, err)
}

// fill makes the snapshot lead to a sound blob.
func (e entry) fill(ctx context.Context, options Options) error {
	for _, path := range []string{e.lock, e.blob, e.snapshot} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return e.unwritable(err)
		}
	}
	lock := flock.New(e.lock, flock.SetPermissions(0o664))
	defer func() { _ = lock.Close() }()
	if err := e.acquire(ctx, lock, options.Progress); err != nil {
		return e.unwritable(err)
	}
	if e.file.verify(e.snapshot) == nil {
		return nil // whoever held the lock fetched it
	}
	if e.file.verify(e.blob) != nil {
		if err := e.fillBlob(ctx, options); err != nil {
			return fmt.Errorf("cannot download %s: %w; try again, set HF_ENDPOINT to a mirror, or %s", e.file, err, e.advice())
		}
	}
	// The snapshot is replaced in one step, since readers take no lock.
	if err := renameio.Symlink(filepath.Join("..", "..", "blobs", e.file.SHA256), e.snapshot); err != nil {
		return e.unwritable(err)
	}
	return nil
}

// acquire waits for the lock, which the kernel frees if its holder dies.
func (e entry) acquire(ctx context.Context, lock *flock.Flock, progress io.Writer) error {
	const retryEvery, remindEvery = 100 * time.Millisecond, 30 * time.Second
	for reminded := (time.Time{}); ; {
		if locked, err := lock.TryLock(); locked || err != nil {
			return err
		}
		if time.Since(reminded) > remindEvery {
			reminded = time.Now()
			_, _ = fmt.Fprintf(progress, "waiting for another process to download %s\n", e.file)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

// fillBlob gives the blob its name only once it is whole and checked.
func (e entry) fillBlob(ctx context.Context, options Options) error {
	partial, err := os.Create(e.blob + ".incomplete")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if err := errors.Join(download(ctx, partial, e.file, options), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), e.blob)
}
