package ingest_test

import (
	"testing"
	"time"

	"roadstream/ingest"
	"roadstream/internal/source/gps"
	"roadstream/test/rig"
)

func TestEveryLiveSourceHasThePositionFromGPSD(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	daemon := rig.NewGPSD(t)
	daemon.Play(t, "$GPRMC,093000.00,A,5130.0000,N,00006.0000,W,20.0,0.0,010326,,,A*73\r\n"+
		"$GPRMC,093000.10,A,5130.0000,N,00006.0000,W,20.0,0.0,010326,,,A*72\r\n")
	receiver, err := gps.NewReceiver("gpsd://"+daemon.Address, 0)
	rig.Must(t, err)
	video := rig.Video(t, "v.mp4", 3)
	options := ingest.Options{Stride: 6, Width: 32, Height: 24, Quality: 90, Live: true, MaxLag: time.Hour, Receiver: receiver}
	sources, _, err := ingest.Open(t.Context(), []string{"front=" + video, "rear=" + video}, options)
	rig.Must(t, err)
	rig.Await(t, "a fix", func() bool { return receiver.At(time.Now().Add(-time.Second)) != nil })
	located, described := 0, 0
	for _, source := range sources {
		for clip := range source.Clips(t.Context(), 0) {
			if clip.Footage != nil && clip.Footage.GPS {
				described++
			}
			for _, frame := range clip.Frames {
				if at := frame.At.Position; at != nil && at.Lon == -0.1 && at.Speed == 10.29 {
					located++
				}
			}
		}
	}
	if located != 6 || described != 2 {
		t.Errorf("%d of 6 frames have the position, and %d of 2 setups say so", located, described)
	}
}
