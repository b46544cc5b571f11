package decode

import (
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// AtOnce is how many files are worth decoding side by side. FFmpeg's own threads can be counted on to fill
// two cores, but not many more, since each frame waits for the one before. They take up to 0.6 GB for a file.
func AtOnce() int { return max(min(runtime.GOMAXPROCS(0)/2, int(Memory()/2e9)), 1) }

// Memory is the machine's bytes, or the container's if that has fewer.
func Memory() int64 {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // it fails only on a bad pointer
	bytes := int64(machine.Totalram) * int64(machine.Unit)
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			bytes = min(bytes, limit)
		}
	}
	return bytes
}
