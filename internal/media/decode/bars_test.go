//go:build cgo

package decode

import (
	"math"
	"testing"
)

func TestFindingThePicture(t *testing.T) {
	const (
		sky    = "drawbox=h=54:color=black:thickness=fill"
		bonnet = "drawbox=y=ih-24:h=24:color=black:thickness=fill"
	)
	for _, c := range []struct {
		name, filters string
		bars          Bars
		width         int // of a frame, whose picture is 691 by 389
	}{
		{"plain", "null", Bars{}, 691},
		{"squeezed", "scale=240:180,setdar=16/9", Bars{}, 691},
		{"bars at the sides", "pad=420:180:50:0", Bars{Side: 50.0 / 420}, 907},
		{"bars all round, after a fade", "fade=in:0:6,pad=420:240:50:30", Bars{50.0 / 420, 30.0 / 240}, 907},
		{"a black sky", sky, Bars{}, 691},
		{"a black sky and a black bonnet", sky + "," + bonnet, Bars{}, 691},
		{"a pool of light", "geq='255*max(0,1-hypot(X/W-0.5,Y/H-0.5)*3)':128:128", Bars{}, 691},
		{"bars that go", "drawbox=color=black:thickness=20:enable='lt(t,1)'", Bars{}, 691},
		{"darkness", "drawbox=color=black:thickness=fill", Bars{}, 691},
	} {
		video := ffmpeg(t, "v.mp4", "-f lavfi -i testsrc2=size=320x180:rate=6:duration=2 -preset ultrafast -vf "+c.filters)
		info, _, err := Probe(t.Context(), Options{Input: video, FindPicture: true})
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(info.Bars.Side-c.bars.Side)+math.Abs(info.Bars.Top-c.bars.Top) > 0.01 ||
			math.Abs(float64(info.FrameWidth-c.width)) > 8 || math.Abs(info.Aspect()-16.0/9) > 0.03 {
			t.Errorf("%s: got %+v", c.name, info)
		}
	}
}

func TestBarsAreLookedForAllThroughALongVideo(t *testing.T) {
	for enable, barred := range map[string]bool{"1": true, "lt(t,50)": false} {
		video := ffmpeg(t, "v.mp4", pattern("rate=2:duration=60")+"-g 4 -vf drawbox=color=black:thickness=8:enable='"+enable+"'")
		if info, _, err := Probe(t.Context(), Options{Input: video, FindPicture: true}); err != nil || (info.Bars != Bars{}) != barred {
			t.Errorf("with bars while %s, got %+v, %v", enable, info.Bars, err)
		}
	}
}
