package systemd

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"testing"
	"time"
)

func TestTheWatchdogIsPingedOnlyWhileAlive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notify")
	manager, err := net.ListenPacket("unixgram", path)
	if err != nil {
		t.Fatal(err)
	}
	defer manager.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "4000")
	t.Setenv("WATCHDOG_PID", "")

	ctx, cancel := context.WithCancel(t.Context())
	asked := 0
	stop := Supervise(ctx, func() error {
		if asked++; asked == 1 || asked == 4 {
			return nil
		}
		if asked == 6 {
			cancel()
		}
		return errors.New("stuck")
	})
	defer stop()
	_ = manager.SetDeadline(time.Now().Add(time.Minute))
	for _, want := range []string{"READY=1", "WATCHDOG=1", "WATCHDOG=1", "STOPPING=1"} {
		message := make([]byte, 64)
		if n, _, err := manager.ReadFrom(message); err != nil || string(message[:n]) != want {
			t.Fatalf("got %q, want %s: %v", message[:n], want, err)
		}
	}
}
