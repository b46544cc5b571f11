// Package timing is the loop that bench and gpucheck share. It is apart because gpucheck must not link OpenCV.
package timing

import (
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Repeat calls answer from so many goroutines, each at least once, and counts the calls that begin in time.
func Repeat(answer func() error, inFlight int, limit time.Duration) (int, error) {
	var lanes errgroup.Group
	var answers atomic.Int64
	end := time.Now().Add(limit)
	for range inFlight {
		lanes.Go(func() error {
			for more := true; more; more = time.Now().Before(end) {
				if err := answer(); err != nil {
					return err
				}
				answers.Add(1)
			}
			return nil
		})
	}
	err := lanes.Wait()
	return int(answers.Load()), err
}
