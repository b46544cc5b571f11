package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"roadstream/internal/pipeline"
	"roadstream/sink"
	"roadstream/test/rig"
)

const (
	keepFor   = 2 * time.Second
	keepBytes = 8 << 20 // the least that is allowed
)

// disturbedTry reports whether the try finished all the same.
func (h *history) disturbedTry() (finished bool) {
	// The moment is a share of the work, so that it falls alike on a busy machine and an idle one.
	due := time.Duration((0.1 + 0.9*h.random.Float64()) * float64(h.undisturbed(h.t, h.batch).work))
	linger := time.Duration(h.random.Int64N(int64(10 * time.Millisecond)))
	if h.slow {
		linger *= 150 // past the moment when cursors are first saved
	}
	rivalled, paused := h.random.IntN(5) == 0, h.random.IntN(3) == 0
	shared := pick(h.random, h.files)

	try := h.start()
	rig.Await(h.t, "the moment of the mishap", func() bool { return try.Exited() || workOf(try) >= due })
	if rivalled {
		h.secondWriter(try, shared)
	}
	time.Sleep(linger)
	if paused {
		h.t.Log("paused after", due, "of work")
		try.Signal(syscall.SIGINT)
	} else if !try.Exited() {
		h.t.Log("killed after", due, "of work")
		h.kills++
		try.Kill()
	}
	return h.judge(try)
}

// workOf returns the processor time that a process has used.
func workOf(p *rig.Process) time.Duration {
	const userTime, systemTime, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(rig.Content(fmt.Sprintf("/proc/%d/stat", p.PID())))
	if len(fields) <= systemTime {
		return 0
	}
	user, _ := strconv.Atoi(fields[userTime])
	system, _ := strconv.Atoi(fields[systemTime])
	return time.Duration(user+system) * tick
}

// secondWriter holds the first still, so that the two are sure to overlap.
func (h *history) secondWriter(first *rig.Process, shared string) {
	rig.Await(h.t, "the first writer to begin", func() bool { return first.Exited() || hasStateOpen(first) })
	first.Signal(syscall.SIGSTOP)
	defer first.Signal(syscall.SIGCONT)
	rig.Await(h.t, "the first writer to stop", func() bool {
		return first.Exited() || strings.Contains(rig.Content(fmt.Sprintf("/proc/%d/stat", first.PID())), ") T ")
	})
	if !hasStateOpen(first) {
		return
	}
	h.t.Log("a second writer of", shared)
	own := rig.File(h.t, "own.jsonl", "kept")
	second := rig.Start(h.t, slices.Concat([]string{"run", "--out", own, "--out", filepath.Join(h.folder, shared)}, h.lay(h.t, h.batch, h.t.TempDir()))...)
	second.Exits(1)
	if second.Says("is writing to it"); rig.Content(own) != "kept" {
		h.t.Error("the second writer changed a file before it was refused")
	}
}

func hasStateOpen(p *rig.Process) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.PID()))
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		path, _ := os.Readlink(descriptor)
		return strings.Contains(path, pipeline.StateSuffix)
	})
}

func (h *history) cutOutput() {
	path := filepath.Join(h.folder, sink.PathFor(pick(h.random, h.files), pick(h.random, h.batch.sources()).name))
	if log := path + "-wal"; rig.Content(log) != "" {
		path = log
	}
	parts := h.partsOf(path)
	h.cut(parts[max(len(parts)-1, 0):]) // a closed segment has reached the disk
}

// cutBroker cuts the newest block of the events, or of any other stream.
func (h *history) cutBroker() {
	stream := pick(h.random, []string{"ROAD_EVENTS", "ROAD_EVENTS", "ROAD_EVENTS", "ROAD_RAW", "ROAD_LABELLED", "KV_road_runs", "KV_road_checkpoints", "KV_road_cursors"})
	blocks, _ := filepath.Glob(filepath.Join(h.folder, "*"+pipeline.StateSuffix, "jetstream", "*", "streams", stream, "msgs", "*.blk"))
	slices.SortFunc(blocks, func(a, b string) int { return blockNumber(a) - blockNumber(b) })
	h.cut(blocks[max(len(blocks)-1, 0):])
}

func blockNumber(path string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(path), ".blk"))
	return number
}

func (h *history) cut(paths []string) {
	share := h.random.Float64()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size := int64(share * float64(info.Size()))
			h.t.Logf("cut %s from %d to %d bytes", strings.TrimPrefix(path, h.folder), info.Size(), size)
			rig.Must(h.t, os.Truncate(path, size))
		}
	}
}

func (h *history) editInputs() {
	h.batch = h.batch.edited(h.random)
	h.t.Log("the inputs are now", h.batch)
}

func (h *history) letEventsExpire() {
	if h.expires {
		h.t.Log("the events expire")
		time.Sleep(keepFor + keepFor/4)
	}
}
