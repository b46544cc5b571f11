package page_test

import (
	"path/filepath"
	"testing"

	"roadstream/test/rig"
)

func TestRenderedVideoPlays(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	video, events, drawn := filepath.Join(folder, "b.mp4"), filepath.Join(folder, "e.sqlite"), filepath.Join(folder, "drawn.mp4")
	rig.FFmpeg(t, "-f", "lavfi", "-i", "color=black:size=682x512:rate=12", "-frames:v", "24", "-pix_fmt", "yuv420p", video)
	rig.Run(t, "run", "--detections", rig.Dump(t, 24, 1, "a", "b"), "--out", events)
	rig.Run(t, "render", events, video, "--out", drawn)

	page := openTab(t, "file://"+rig.File(t, "v.html", `<video src="file://`+drawn+`" autoplay muted></video>`))
	page.await(`document.querySelector("video").ended`)
	// The last box is from 23 to 63 across, and 0 to 80 down.
	got := ask[[3]float64](page, `{
		const video = document.querySelector("video"), pen = new OffscreenCanvas(682, 512).getContext("2d");
		pen.drawImage(video, 0, 0);
		const brightest = (x, y) => Math.max(...pen.getImageData(x - 3, y, 7, 1).data.filter((_, i) => i % 4 < 3));
		[video.duration, brightest(63, 50), brightest(43, 50)]
	}`)
	if got[0] != 2 || got[1] < 80 || got[2] > 30 {
		t.Errorf("the duration, the box's edge and its inside are %v", got)
	}

	for want, arguments := range map[string][]string{
		"give --source":     {events, rig.Video(t, "c.mp4", 24)},
		"not of this video": {events, rig.Video(t, "b.mp4", 5)},
	} {
		before := rig.Content(drawn)
		p := rig.Start(t, append([]string{"render", "--out", drawn}, arguments...)...)
		p.Exits(1)
		if p.Says(want); rig.Content(drawn) != before {
			t.Error("a failure changed the output")
		}
	}
}
