package broker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/output"
	"roadstream/internal/support/wait"
)

// syncEvery is how long a write waits for others to share its sync. Each sync costs the disk some 20 kB.
const syncEvery = 2 * time.Second

// syncer makes the server's files durable, in groups. The server itself can only sync each message, which
// wears out a card, or sync now and then without saying when. It writes a message to its file before any
// client sees it, so a sync that begins later covers that message.
type syncer struct {
	folder string
	fail   context.CancelCauseFunc

	mutex   sync.Mutex
	synced  map[string]version // by path
	covered time.Time          // all that was written before this is durable
	wrote   time.Time          // when a sync last had anything to do
	next    chan struct{}      // closed by the next sync
}

type version struct {
	size     int64
	modified int64
}

func newSyncer(folder string, fail context.CancelCauseFunc) *syncer {
	return &syncer{folder: folder, fail: fail, next: make(chan struct{})}
}

// serve answers bus.Sync, and syncs what nobody asks for, until ctx ends.
func (s *syncer) serve(ctx context.Context, conn *nats.Conn) error {
	_, err := conn.Subscribe(bus.SyncSubject, func(request *nats.Msg) {
		asked := time.Now()
		go func() {
			if len(request.Data) == 0 || s.await(ctx, asked, string(request.Data) == string(bus.Now)) == nil {
				_ = request.Respond(nil) // the client asks again
			}
		}()
	})
	if err != nil {
		return err
	}
	go func() {
		for s.await(ctx, time.Now(), false) == nil && wait.For(ctx, syncEvery) == nil {
		}
	}()
	return conn.Flush()
}

// await returns once all that was written before a moment is durable.
func (s *syncer) await(ctx context.Context, moment time.Time, urgent bool) error {
	for ctx.Err() == nil {
		next, due, err := s.syncIfDue(moment, urgent)
		if err != nil {
			s.fail(fmt.Errorf("cannot write to %s: %w", s.folder, err))
		}
		if next == nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-next:
		case <-time.After(due):
		}
	}
	return ctx.Err()
}

// syncIfDue returns what to wait for, or nil if the moment is covered.
func (s *syncer) syncIfDue(moment time.Time, urgent bool) (next <-chan struct{}, due time.Duration, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.covered.After(moment) {
		return nil, 0, nil
	}
	began, versions := time.Now(), s.versions()
	for path, now := range versions {
		if s.synced[path] == now {
			continue
		}
		if due := syncEvery - began.Sub(s.wrote); due > 0 && !urgent && s.wrote != began {
			return s.next, due, nil
		}
		s.wrote = began
		if err := output.Sync(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, 0, err
		}
	}
	close(s.next)
	s.synced, s.covered, s.next = versions, began, make(chan struct{})
	return nil, 0, nil
}

// versions lists the folders, messages and descriptions of the streams. It leaves tube's snapshots to the
// kernel: they are large, soon replaced, and a run can be ended without one.
func (s *syncer) versions() map[string]version {
	versions := map[string]version{}
	snapshots := filepath.Join(bus.Snapshots.Config().Name, "msgs")
	// The final separator follows a link. A file that has just gone needs no sync.
	_ = filepath.WalkDir(s.folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (strings.HasSuffix(path, snapshots) || path == filepath.Join(s.folder, damagedFolder)):
			return filepath.SkipDir
		case entry.IsDir(), filepath.Ext(path) == ".blk", strings.HasPrefix(entry.Name(), "meta."):
			if info, err := entry.Info(); err == nil {
				versions[path] = version{info.Size(), info.ModTime().UnixNano()}
			}
		}
		return nil
	})
	return versions
}
