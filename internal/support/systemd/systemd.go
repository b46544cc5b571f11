// Package systemd tells a service manager how the process is, as sd_notify(3) specifies.
package systemd

import (
	"context"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync"
	"time"
)

// pingsPerTimeout leaves room for a ping or two that are missed.
const pingsPerTimeout = 4

// Supervise says that the process is ready, and pings the watchdog whenever alive gives nil. It says that the
// process is stopping when ctx ends or stop is called. Without a service manager, it does nothing.
func Supervise(ctx context.Context, alive func() error) (stop func()) {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return func() {}
	}
	notify(socket, "READY=1")
	ctx, cancel := context.WithCancel(ctx)
	var pinging sync.WaitGroup
	pinging.Go(func() {
		defer notify(socket, "STOPPING=1")
		for ticks := time.Tick(watchdogTimeout() / pingsPerTimeout); ; { // nil without a watchdog
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if err := alive(); err != nil {
				slog.Warn("the rig is stuck; the watchdog restarts it if this lasts", "error", err)
			} else {
				notify(socket, "WATCHDOG=1")
			}
		}
	})
	return func() {
		cancel()
		pinging.Wait()
	}
}

// watchdogTimeout is 0 unless a watchdog is set for this process.
func watchdogTimeout() time.Duration {
	if pid := os.Getenv("WATCHDOG_PID"); pid != "" && pid != strconv.Itoa(os.Getpid()) {
		return 0
	}
	microseconds, _ := strconv.Atoi(os.Getenv("WATCHDOG_USEC"))
	return time.Duration(microseconds) * time.Microsecond
}

// notify connects each time, since the manager may have been restarted.
func notify(socket, state string) {
	manager, err := net.Dial("unixgram", socket)
	if err == nil {
		defer manager.Close()
		_ = manager.SetDeadline(time.Now().Add(time.Second))
		_, err = manager.Write([]byte(state))
	}
	if err != nil {
		slog.Warn("cannot reach the service manager", "error", err)
	}
}
