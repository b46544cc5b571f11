//go:build cgo

package decode

import (
	"fmt"
	"testing"
)

// zscale, which shares no code with the decoder's conversion, encodes the colours.
func TestColoursSurviveAnyEncoding(t *testing.T) {
	colours := [][3]int{{255, 80, 0}, {24, 24, 24}, {40, 160, 200}, {235, 235, 235}}
	var stripes string
	for i, c := range colours {
		stripes += fmt.Sprintf(",drawbox=x=%d:w=64:t=fill:c=0x%02x%02x%02x", 64*i, c[0], c[1], c[2])
	}
	const wide = "m=2020_ncl:p=2020:r=limited:npl=203"
	for name, c := range map[string]struct{ to, format string }{
		"BT.601":      {"m=170m:r=limited", "yuv420p"},
		"BT.709":      {"m=709:r=limited", "yuv420p"},
		"full BT.709": {"m=709:r=full", "yuv420p"},
		"deep BT.709": {"m=709:r=full", "yuv422p10le"},
		"P3":          {"m=709:r=limited:p=smpte432", "yuv420p10le"},
		"BT.2020":     {wide, "yuv420p10le"},
		"HLG":         {wide + ":t=arib-std-b67", "yuv420p10le"},
		"PQ":          {wide + ":t=smpte2084", "yuv420p10le"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := ffmpeg(t, "a.mkv", "-filter_threads 1 -f lavfi -i color=size=256x64:d=0.04,format=rgb24"+stripes+
				" -vf format=gbrp,zscale=pin=709:tin=iec61966-2-1:p=709:t=iec61966-2-1:"+c.to+",format="+c.format+" -c:v ffv1")
			// A shrunk JPEG has a path of its own.
			for _, o := range []Options{{Width: 128, Height: 32, Quality: 98}, {Width: 128, Height: 32}, {Width: 256, Height: 64}} {
				o.Input = path
				_, frames := whole(t, o)
				p := pixels(t, frames[0].Image)
				for i, want := range colours {
					got := p.Pix[3*(p.Width*(p.Height/2)+p.Width*(2*i+1)/8):][:3]
					for k := range got {
						if off := int(got[k]) - want[k]; off < -6 || off > 6 {
							t.Errorf("at width %d and quality %d, %v became %v", o.Width, o.Quality, want, got)
							break
						}
					}
				}
			}
		})
	}
}
