package deploy_test

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/test/rig"
)

const counterBits = 16

// publishCounter starts a camera whose every frame shows its own number, as black and white bars.
func publishCounter(t *testing.T, url string) {
	bars := fmt.Sprintf("color=size=128x96:rate=12,geq=cb=128:cr=128:lum='16+219*mod(floor(N/pow(2,floor(X*%d/W))),2)'", counterBits)
	rig.StartCommand(t, exec.Command("ffmpeg", "-v", "error", "-nostdin", "-re", "-f", "lavfi", "-i", bars, "-pix_fmt", "yuv420p",
		"-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "24", "-f", "rtsp", "-rtsp_transport", "tcp", url))
}

func counterIn(t *testing.T, jpeg []byte) (number int) {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(jpeg))
	rig.Must(t, err)
	size := picture.Bounds().Size()
	for bit := range counterBits {
		if _, green, _, _ := picture.At((2*bit+1)*size.X/(2*counterBits), size.Y/2).RGBA(); green > 0x8000 {
			number |= 1 << bit
		}
	}
	return number
}

// imagesSeen returns the pictures that went to the detector, by frame number.
func imagesSeen(t *testing.T, clips *nats.Subscription) map[int][]byte {
	images := map[int][]byte{}
	for {
		message, err := clips.NextMsg(100 * time.Millisecond)
		if err != nil {
			return images
		}
		clip, err := wire.Unmarshal(message.Data)
		rig.Must(t, err)
		for i, frame := range clip.Frames[:min(len(clip.Frames), len(clip.Images))] {
			images[frame.At.Number] = clip.Images[i]
		}
	}
}

func TestAnEventsTimeFindsItsFootage(t *testing.T) {
	t.Parallel()
	recipe, playback := filepath.Join(rig.Root(), "examples", "recording"), freeAddress(t)
	ports := strings.NewReplacer("rtspAddress: 127.0.0.1:8554\n", "", "127.0.0.1:9996", playback)
	recorder := rig.MediaMTX(t, ports.Replace(rig.Content(filepath.Join(recipe, "mediamtx.yml"))))
	publishCounter(t, recorder.URL("front"))

	_, url := rig.Broker(t)
	watcher := connect(t, url)
	clips, err := watcher.SubscribeSync("road.clips.front")
	rig.Must(t, err, watcher.Flush())
	out := filepath.Join(t.TempDir(), "events.jsonl")
	run := rig.Start(t, "run", "front="+recorder.URL("front"), "--nats", url, "--out", out,
		"--model", rig.Model(t), "--size", "128x32", "--max-lag", "1m")
	var frames []*event.Event
	rig.Await(t, "five seconds of events", func() bool {
		frames = rig.OfType(rig.Events(t, out), event.Frame)
		return len(frames) >= 60
	})
	images := imagesSeen(t, clips)
	run.Kill()

	// The camera has a key frame every two seconds, so most of these moments lie between two.
	var misses []int
	for i := 31; i < 60; i += 7 {
		misses = append(misses, firstFrameAt(t, recipe, playback, frames[i].Time)-counterIn(t, images[frames[i].Frame]))
	}
	t.Logf("the footage begins this many frames after the event's own: %v", misses)
	const slack = 6 // half a second, as the recorder and roadstream each read the clock when a busy machine lets them
	if slices.Min(misses) < -slack || slices.Max(misses) > slack {
		t.Error("that is not the same moment")
	}
}

func firstFrameAt(t *testing.T, recipe, playback string, micros int64) int {
	t.Helper()
	var video []byte
	rig.Await(t, "the recording to reach the event", func() bool {
		fetch := exec.Command(filepath.Join(recipe, "footage"), "front", fmt.Sprint(micros), "0", "1")
		fetch.Env = append(os.Environ(), "PLAYBACK=http://"+playback)
		var err error
		video, err = fetch.Output()
		return err == nil && time.Since(time.UnixMicro(micros)) > 2*time.Second
	})
	first := filepath.Join(t.TempDir(), "first.jpg")
	rig.FFmpeg(t, "-i", rig.File(t, "footage.mp4", string(video)), "-frames:v", "1", first)
	return counterIn(t, []byte(rig.Content(first)))
}
