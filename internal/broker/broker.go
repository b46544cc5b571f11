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
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"roadstream/internal/pack"
)

// Options say where a broker keeps its streams and who can reach it.
type Options struct {
	State  string // a folder, made if need be
	Listen string // host:port; empty keeps the broker inside this process
}

// Broker is a running server.
type Broker struct {
	server *server.Server
	lock   *flock.Flock
	fault  context.Context //nolint:containedctx // a one-time signal that carries its cause
}

// Start returns once the broker has recovered its streams and takes connections.
func Start(opts Options) (*Broker, error) {
	config := &server.Options{
		JetStream:  true,
		StoreDir:   opts.State,
		MaxPayload: pack.MaxBytes,
		DontListen: opts.Listen == "",
		NoSigs:     true,
		// A stream's limit is set aside from this, so the real disk would refuse limits that it never meets.
		JetStreamMaxStore: 1 << 60,
	}
	if opts.Listen != "" {
		var err error
		if config.Host, config.Port, err = splitAddress(opts.Listen); err != nil {
			return nil, err
		}
	}
	lock, err := lockState(opts.State)
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(config)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	fault, fail := context.WithCancelCause(context.Background())
	s.SetLogger(logger{fail, opts.State}, false, false)
	b := &Broker{server: s, lock: lock, fault: fault}
	s.Start()
	for fault.Err() == nil {
		if s.ReadyForConnections(100 * time.Millisecond) {
			return b, nil
		}
	}
	b.Stop()
	return nil, context.Cause(fault)
}

func splitAddress(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.Atoi(digits)
	}
	if err != nil {
		return "", 0, fmt.Errorf("cannot listen on %q: write it as HOST:PORT, such as 127.0.0.1:4222", address)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	return host, port, nil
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

// Wait returns nil when ctx ends, or the fault that leaves the broker unable to go on.
func (b *Broker) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-b.fault.Done():
		return context.Cause(b.fault)
	}
}

// Stop flushes the streams and frees the state folder.
func (b *Broker) Stop() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
	_ = b.lock.Unlock() // the lock dies with the process in any case
}

// logger passes on what an operator needs of the server's log, and catches its fatal errors.
type logger struct {
	fail  context.CancelCauseFunc
	state string
}

func (l logger) Fatalf(format string, v ...any) {
	l.fail(errors.New("broker: " + fmt.Sprintf(format, v...)))
}

// storageFault matches the server's word that it has stopped storing. It has no other way to say so.
var storageFault = regexp.MustCompile(`(?i)critical write error|will be DISABLED|no space left|disk quota`)

func (l logger) Errorf(format string, v ...any) {
	message := fmt.Sprintf(format, v...)
	if storageFault.MatchString(message) {
		l.fail(fmt.Errorf("cannot write to %s; free some space and start again, and nothing will be lost (%s)", l.state, message))
		return
	}
	slog.Error("broker: " + message)
}

func (logger) Warnf(format string, v ...any)   { slog.Debug("broker: " + fmt.Sprintf(format, v...)) }
func (logger) Noticef(format string, v ...any) { slog.Debug("broker: " + fmt.Sprintf(format, v...)) }
func (logger) Debugf(string, ...any)           {}
func (logger) Tracef(string, ...any)           {}
