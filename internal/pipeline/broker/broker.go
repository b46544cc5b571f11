// Package broker is the embedded NATS server, set up as the stages need it.
package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/wait"
)

// Broker is a running server.
type Broker struct {
	server *server.Server
	state  string
	lock   *flock.Flock
	damage *damage
	fault  context.Context //nolint:containedctx // a one-time signal that carries its cause
	stop   context.CancelFunc
}

// Start returns once the broker has recovered its streams and takes connections.
func Start(opts Options) (_ *Broker, err error) {
	config, err := opts.serverOptions()
	if err != nil {
		return nil, err
	}
	state := config.StoreDir
	fault, fail := context.WithCancelCause(context.Background())
	running, stop := context.WithCancel(fault)
	defer func() {
		if err != nil {
			stop()
		}
	}()
	syncer, grouped := newSyncer(state, fail), opts.chooseSync(config)
	if grouped {
		if err := startUplink(running, config.LeafNode.Remotes, syncer); err != nil {
			return nil, err
		}
	}
	s, err := server.NewServer(config)
	if err == nil && !opts.Insecure {
		err = refuseExposure(config)
	}
	if err != nil {
		return nil, err
	}
	lock, err := lockState(state)
	if err != nil {
		return nil, err
	}
	b := &Broker{server: s, state: state, lock: lock, damage: newDamage(s, config, fail), fault: fault, stop: stop}
	s.SetLogger(logger{fail, state, b.damage}, false, false)
	b.damage.checkFolders()
	if !opts.Replay && !clustered(config) {
		b.dropQueues()
	}
	if grouped { // what a broker that was killed has left, as clients may come before Sync is answered
		_ = syncer.await(running, time.Now(), true) // a failure is the broker's fault
	}
	s.Start()
	for fault.Err() == nil && !s.ReadyForConnections(100*time.Millisecond) {
	}
	if err = b.Fault(); err == nil && grouped {
		err = b.serveSyncs(running, syncer, opts)
	}
	if err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

// dropQueues removes any that are on the disk, so that they are made again in memory. Ingest sends again
// whatever they held.
func (b *Broker) dropQueues() {
	accounts, _ := os.ReadDir(b.damage.path())
	for _, account := range accounts {
		for _, queue := range []bus.Stream{bus.Clips, bus.Detections, bus.Labelled} {
			_ = os.RemoveAll(b.damage.path(account.Name(), "streams", queue.String())) // one that stays still works
		}
	}
}

func (b *Broker) serveSyncs(ctx context.Context, syncer *syncer, opts Options) error {
	conn, err := nats.Connect("", nats.InProcessServer(b), nats.UserInfo(opts.User, opts.Password), nats.Timeout(time.Minute))
	if err != nil {
		return fmt.Errorf("the broker cannot connect to itself: %w", err)
	}
	context.AfterFunc(ctx, conn.Close)
	return syncer.serve(ctx, conn)
}

func lockState(folder string) (*flock.Flock, error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return nil, fmt.Errorf("cannot make the state folder: %w", err)
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w", err)
	}
	if !held {
		return nil, fmt.Errorf("another roadstream is using %s", folder)
	}
	return lock, nil
}

// URL returns the address that clients connect to.
func (b *Broker) URL() string { return b.server.ClientURL() }

// InProcessConn connects a client without a socket.
func (b *Broker) InProcessConn() (net.Conn, error) { return b.server.InProcessConn() }

// State returns the folder that holds the streams.
func (b *Broker) State() string { return b.state }

// Ready reports whether the broker can store messages, which in a cluster takes a leader.
func (b *Broker) Ready() bool {
	return b.Fault() == nil && b.server.JetStreamEnabled() && b.server.JetStreamIsCurrent()
}

// Fault returns what has left the broker unable to go on, or nil.
func (b *Broker) Fault() error { return context.Cause(b.fault) }

// Bind returns a context that also ends at the broker's Fault.
func (b *Broker) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	return wait.Bind(ctx, b.fault)
}

// Stop flushes the streams and frees the state folder.
func (b *Broker) Stop() {
	b.stop()
	b.server.Shutdown()
	b.server.WaitForShutdown()
	_ = b.lock.Unlock() // the lock dies with the process in any case
}

// logger passes on what an operator needs of the server's log, and catches its fatal errors.
type logger struct {
	fail   context.CancelCauseFunc
	state  string
	damage *damage
}

func (l logger) Fatalf(format string, v ...any) {
	l.fail(errors.New("broker: " + fmt.Sprintf(format, v...)))
}

var (
	// storageFault matches the server's word that it has stopped storing. It has no other way to say so.
	storageFault = regexp.MustCompile(`(?i)critical write error|will be DISABLED|no space left|disk quota|file too large`)
	// aboutPeer matches a line about a connection, which may quote whatever a stranger sent.
	aboutPeer = regexp.MustCompile(` - \wid(_ws)?:\d+`)
)

func (l logger) report(level slog.Level, message string) {
	if storageFault.MatchString(message) && !aboutPeer.MatchString(message) {
		l.fail(fmt.Errorf("cannot write to %s; free some space and start again, and nothing will be lost (%s)", l.state, message))
		return
	}
	slog.Log(context.Background(), level, "broker: "+message)
}

func (l logger) Warnf(format string, v ...any) {
	l.report(slog.LevelDebug, fmt.Sprintf(format, v...))
	l.damage.notice(format, v)
}

func (l logger) Errorf(format string, v ...any) { l.report(slog.LevelError, fmt.Sprintf(format, v...)) }
func (logger) Noticef(format string, v ...any)  { slog.Debug("broker: " + fmt.Sprintf(format, v...)) }
func (logger) Debugf(string, ...any)            {}
func (logger) Tracef(string, ...any)            {}
