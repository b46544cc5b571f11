// Package bench measures the product's own stages on this machine, and says how many cameras that comes to.
package bench

import (
	"runtime"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"roadstream/internal/media/decode"
)

// Machine is what was measured on.
type Machine struct {
	Processor string `json:"processor"`
	Cores     int    `json:"cores"` // that this process may use
}

// ThisMachine describes the machine.
func ThisMachine() Machine {
	machine := Machine{Processor: runtime.GOARCH, Cores: runtime.GOMAXPROCS(0)}
	if system, err := procfs.NewDefaultFS(); err == nil {
		if all, _ := system.CPUInfo(); len(all) > 0 && all[0].ModelName != "" {
			machine.Processor = all[0].ModelName
		}
	}
	return machine
}

// Speed is how quickly some frames were dealt with.
type Speed struct {
	Frames          int     `json:"frames"`
	FramesPerSecond float64 `json:"frames_per_second"`
	// CPUPerFrame is summed over the cores. Other load on the machine changes it least.
	CPUPerFrame float64 `json:"cpu_seconds_per_frame"`
}

// timed runs work, which returns how many frames it dealt with.
func timed(work func() (frames int, err error)) (Speed, error) {
	decode.StopIdle()
	began, used := time.Now(), processorTime()
	frames, err := work()
	decode.StopIdle()
	return Speed{
		Frames:          frames,
		FramesPerSecond: float64(frames) / time.Since(began).Seconds(),
		CPUPerFrame:     (processorTime() - used).Seconds() / float64(frames),
	}, err
}

// processorTime counts this process, and those of its children that have ended.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // fails only on an unknown who
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// peakMemory is the most bytes that this process has had resident, or 0 without /proc.
func peakMemory() uint64 {
	self, err := procfs.Self()
	if err != nil {
		return 0
	}
	status, _ := self.NewStatus()
	return status.VmHWM
}
