package pipeline

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"roadstream/internal/support/wait"
)

// garbageRoom is how much the heap may grow between collections.
const garbageRoom = 64 << 20

// steadyGarbage replaces Go's rule of doubling, until ctx ends. That rule would collect a small heap
// hundreds of times a second, and would double a broker's caches, which are plain bytes and cheap to pass over.
func steadyGarbage(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(100)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 0; ctx.Err() == nil; _ = wait.For(ctx, 250*time.Millisecond) {
		metrics.Read(live)
		if next := int(min(max(100*garbageRoom/(1+live[0].Value.Uint64()), 20), 400)); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}
