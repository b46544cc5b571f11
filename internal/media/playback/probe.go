package playback

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"roadstream/event"
)

// containers are the formats that hold their own pictures. A playlist would lead FFmpeg to other files.
const containers = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,ivf,dv,dhav,gif,apng,rm,wtv,yuv4mpegpipe," +
	"h263,h264,hevc,av1,obu,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe"

// ErrNotVideo is the error for footage that is some other kind of file.
var ErrNotVideo = errors.New("this is not a video that can be shown")

// A probe is what ffprobe says of a file's first video track.
type probe struct {
	Codec    string     `json:"codec_name"`
	Pixels   string     `json:"pix_fmt"`
	Start    float64    `json:"start_time,string"`
	SideData []sideData `json:"side_data_list"`

	path, container string
	seconds         float64
	tracks          int
}

type sideData struct {
	Matrix string `json:"displaymatrix"`
}

// probe finds a file, and fails unless it is a video or a folder of frames.
func (p *Player) probe(ctx context.Context, file event.File) (probe, error) {
	path, err := p.finder.Find(file)
	if err != nil {
		return probe{}, err
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return probe{}, err
	}
	known, isKnown := p.probes.Load(file.ID)
	found, _ := known.(probe)
	if !isKnown {
		if found, err = runProbe(ctx, path); err != nil {
			return found, err
		}
		p.probes.Store(file.ID, found)
	}
	found.path = path
	return found, nil
}

func runProbe(ctx context.Context, path string) (found probe, err error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	text, err := exec.CommandContext(ctx, "ffprobe", "-v", "quiet", "-protocol_whitelist", "file", "-format_whitelist", containers, "-select_streams", "V",
		"-show_entries", "format=format_name,duration:stream=codec_name,pix_fmt,start_time:stream_side_data=displaymatrix", "-of", "json", "file:"+path).Output()
	if err != nil && (ctx.Err() != nil || !errors.As(err, new(*exec.ExitError))) {
		return found, explainTool(err, []byte("ffprobe on "+path))
	}
	var said struct {
		Streams []probe
		Format  struct {
			Name    string  `json:"format_name"`
			Seconds float64 `json:"duration,string"`
		}
	}
	if err != nil || json.Unmarshal(text, &said) != nil || len(said.Streams) == 0 {
		return found, fmt.Errorf("%w: %s", ErrNotVideo, path)
	}
	found = said.Streams[0]
	found.container, found.seconds, found.tracks = said.Format.Name, said.Format.Seconds, len(said.Streams)
	return found, nil
}

func (p probe) mediaType() string {
	switch {
	case strings.HasPrefix(p.container, "mov,"):
		return "video/mp4"
	case strings.HasPrefix(p.container, "matroska,") && slices.Contains([]string{"vp8", "vp9", "av1"}, p.Codec):
		return "video/webm"
	}
	return ""
}

// playsAsItIs reports whether every browser that has the codec shows the picture that the run saw,
// at the same time. They differ on which track to play, on mirrored video, on pixels that are not square,
// and on video that starts late.
func (p probe) playsAsItIs(setup *event.Setup, file event.File) bool {
	const lateStart = 0.1
	sameClock := math.Abs(p.Start) <= lateStart && math.Abs(p.seconds-file.Skip-file.Duration) < 1
	turned := slices.ContainsFunc(p.SideData, func(data sideData) bool { return data.Matrix != "" })
	reshaped := turned || setup.UpsideDown || setup.PixelAspect != 0
	return p.mediaType() != "" && p.tracks == 1 && sameClock && !reshaped && (p.Pixels == "yuv420p" || p.Pixels == "yuvj420p")
}
