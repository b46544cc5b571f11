package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
)

// damagedFolder, in the state folder, keeps what was set aside.
const damagedFolder = "damaged"

// damage sets aside the files of a stream or a consumer that the server can neither recover nor make
// again, so that the client's next try succeeds. It waits for that failure, since making a stream
// again often saves its messages.
type damage struct {
	server *server.Server
	config *server.Options
	fail   context.CancelCauseFunc

	mutex       sync.Mutex
	moved       map[string]bool // a second failure there may be a late word of the first
	reported    map[string]bool
	lostStreams atomic.Bool
}

func newDamage(s *server.Server, config *server.Options, fail context.CancelCauseFunc) *damage {
	return &damage{server: s, config: config, fail: fail, moved: map[string]bool{}, reported: map[string]bool{}}
}

func (d *damage) path(names ...string) string {
	return filepath.Join(d.config.StoreDir, server.JetStreamStoreDir, filepath.Join(names...))
}

// checkFolders comes before the server starts, which it cannot with a file in place of one of these.
func (d *damage) checkFolders() {
	const account = server.DEFAULT_GLOBAL_ACCOUNT
	for _, path := range []string{d.path(), d.path(account), d.path(account, "streams")} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && d.setAside(path, "it is not a folder") {
			d.lostStreams.Store(true)
		}
	}
}

// notice reads one of the server's warnings, which is the only place where it gives the cause.
func (d *damage) notice(format string, v []any) {
	word := func(i int) string { return fmt.Sprint(v[i]) }
	switch format {
	case "  Missing stream metafile for %q", "  Missing stream checksum file %q",
		"  Stream metafile %q: checksums do not match %q vs %q":
		// The messages come back when the stream is made again. Its consumers would be past any that are lost.
		for _, name := range []string{server.JetStreamMetaFile, server.JetStreamMetaFileSum, "obs"} {
			if folder := filepath.Dir(word(0)); !exists(filepath.Join(folder, server.JetStreamMetaFileKey)) {
				d.setAside(filepath.Join(folder, name), "the stream's description cannot be read")
			}
		}
	case "    Missing consumer metafile %q", "    Missing consumer checksum for %q",
		"    Error unmarshalling consumer metafile %q: %v":
		d.setAside(filepath.Dir(word(0)), "the consumer's description cannot be read")
	case "Stream create failed for '%s > %s': %v":
		if d.setAside(d.path(word(0), "streams", word(1)), word(2)) {
			d.lostStreams.Store(true)
		}
	case "Consumer create failed for '%s > %s > %s': %v":
		for _, path := range d.failedConsumers(word(0), word(1), word(2)) {
			d.setAside(path, word(3))
		}
	}
}

// failedConsumers returns their folders. The server names only a durable one, so any other is among
// those that it does not have running.
func (d *damage) failedConsumers(account, stream, durable string) (paths []string) {
	folder := d.path(account, "streams", stream, "obs")
	if durable != "" {
		return []string{filepath.Join(folder, durable)}
	}
	entries, _ := os.ReadDir(folder)
	detail, err := d.server.JszAccount(&server.JSzOptions{Account: account, Streams: true, Consumer: true})
	if err != nil {
		return nil
	}
	running := map[string]bool{}
	for _, s := range detail.Streams {
		for _, consumer := range s.Consumer {
			running[filepath.Join(s.Name, consumer.Name)] = true
		}
	}
	for _, entry := range entries {
		if !running[filepath.Join(stream, entry.Name())] {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// notDamage matches the causes that lie in the machine or the configuration, with the files perhaps sound.
var notDamage = regexp.MustCompile(`(?i)permission denied|not permitted|not writable|read-only|too many open files|allocate memory|` +
	`no space left|disk quota|file too large`)

// setAside reports whether it moved a file or folder. In a cluster it moves none, since the server's
// peers count on what it has acknowledged.
func (d *damage) setAside(path, cause string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !exists(path) || d.moved[path] || clustered(d.config) {
		return false
	}
	encrypted := exists(filepath.Join(path, server.JetStreamMetaFileKey)) // a wrong key looks like damage
	if encrypted || notDamage.MatchString(cause) {
		d.giveUp(path, fmt.Errorf("cannot use %s: %s", path, cause))
		return false
	}
	var aside string
	for number := 1; aside == "" || exists(aside); number++ {
		aside = filepath.Join(d.config.StoreDir, damagedFolder, fmt.Sprintf("%s-%d", filepath.Base(path), number))
	}
	err := os.MkdirAll(filepath.Dir(aside), 0o750)
	if err == nil {
		err = os.Rename(path, aside)
	}
	if err != nil {
		d.giveUp(path, fmt.Errorf("%s is damaged (%s), and cannot be set aside: %w", path, cause, err))
		return false
	}
	d.moved[path] = true
	slog.Warn("a part of the broker's state is damaged; it is kept under a new name, and an empty one takes its place",
		"part", path, "kept", aside, "damage", cause)
	return true
}

// giveUp stops a broker that serves only its own process. Any other may have clients that it can still serve.
func (d *damage) giveUp(path string, err error) {
	if d.config.DontListen {
		d.fail(err)
	} else if !d.reported[path] {
		d.reported[path] = true
		slog.Error("broker: " + err.Error())
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// LostStreams reports whether any stream has been set aside as damaged since the start.
func (b *Broker) LostStreams() bool { return b.damage.lostStreams.Load() }

// RemoveState removes the folder of a broker that has stopped, all but what was ever set aside there.
func (b *Broker) RemoveState() error {
	if !exists(filepath.Join(b.state, damagedFolder)) {
		return os.RemoveAll(b.state)
	}
	return errors.Join(os.RemoveAll(b.damage.path()), os.Remove(b.lock.Path()))
}
