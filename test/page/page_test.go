package page_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"roadstream/test/rig"
)

const address = `serving the live page url=(\S+)`

func TestAFinishedRun(t *testing.T) {
	const name = `<img src=x onerror="document.title='broken'">`
	// A pedestrian who is said to brake, and a car.
	line := func(frame, x int, scores map[int]string) string {
		fields := make([]string, 41)
		for i := range fields {
			if fields[i] = scores[i]; fields[i] == "" {
				fields[i] = "0.01"
			}
		}
		return fmt.Sprintf("\"%s\",%05d.jpg,%d,100,%d,300,0.9,%s,\n", strings.ReplaceAll(name, `"`, `""`), frame, x, x+100, strings.Join(fields, ","))
	}
	var dump string
	for frame := 1; frame <= 9; frame++ {
		dump += line(frame, 100, map[int]string{0: "0.9", 16: "0.6", 17: "0.9", 34: "0.9"}) + line(frame, 400, map[int]string{1: "0.9", 13: "0.9", 29: "0.9"})
	}
	out := filepath.Join(t.TempDir(), "e.jsonl")
	run := rig.Start(t, "run", "--detections", rig.File(t, "d.txt", dump), "--serve", ":0", "--out", out,
		"--watch", rig.File(t, "rules.txt", "rule <b>Keep left</b>\nwhen x > 0.5"))
	url := run.Says(address)
	run.Says("the page stays up")
	rig.Sound(t, rig.Events(t, out))

	page := openTab(t, url)
	page.shows("#notice", "The run has ended")
	page.shows(".name", name)
	page.shows(".seen", "#2 car, moving away, own lane")
	page.shows(".overlay", "No video")

	at := ask[[2]float64](page, `(r => [r.x + r.width * 150/682, r.y + r.height * 200/512])(document.querySelector("canvas").getBoundingClientRect())`)
	page.do(chromedp.MouseClickXY(at[0], at[1]))
	for _, said := range []string{"#1 pedestrian, stopped, pavement", "braking 0.60", "never both pedestrian and braking"} {
		page.shows(".inspector", said)
	}

	page.shows("#feed", "#1 appeared: pedestrian, stopped, pavement")
	page.shows("#feed .violation", "#2 breaks “<b>Keep left</b>”")
	page.do(chromedp.SendKeys("#search", "car ended"))
	page.await(`document.querySelectorAll("#feed li").length === 1`)
	page.shows("#feed", "#2 ended: car")

	page.do(chromedp.EmulateViewport(360, 700))
	page.await(`innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
	if ask[bool](page, `document.title !== "roadstream" || document.images.length > 1`) {
		t.Error("a source's name was taken for markup")
	}
	if outside := ask[[]string](page, `performance.getEntriesByType("resource").map(r => r.name).filter(n => !n.startsWith(location.origin))`); len(outside) > 0 {
		t.Errorf("the page asked for %q", outside)
	}

	request, _ := http.NewRequest(http.MethodGet, url+"/news", nil)
	request.Host = "another.example"
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	if rig.Must(t, response.Body.Close()); response.StatusCode != http.StatusForbidden {
		t.Errorf("under another site's name, the page answers %s", response.Status)
	}
	run.Signal(syscall.SIGINT)
	run.Exits(0)
}

func TestVideoIsInStepAndThePageReconnects(t *testing.T) {
	// The top left of each frame is as bright as four times its number.
	video := filepath.Join(t.TempDir(), "counter.mp4")
	rig.FFmpeg(t, "-f", "lavfi", "-i", "color=size=128x96:rate=12,format=gbrp,geq=r=4*(N+1):g=4*(N+1):b=4*(N+1)", "-frames:v", "48", "-pix_fmt", "yuv420p", "-crf", "5", video)

	broker, url := rig.Broker(t)
	sink := rig.Start(t, "sink", "--nats", url, "--serve", ":0")
	page := openTab(t, sink.Says(address))
	page.shows("#state", "Connected")
	page.shows("#empty", "No source yet")

	ask[int](page, `window.seen = []; setInterval(() => {
		const canvas = document.querySelector("canvas");
		if (canvas?.dataset.frame) seen.push([+canvas.dataset.frame, canvas.getContext("2d").getImageData(3, 3, 1, 1).data[1]]);
	}, 30)`)
	run := rig.Start(t, "run", video, "--live", "--max-lag", "1m", "--nats", url, "--model", rig.Model(t), "--size", rig.Small, "--threshold", "0.999", "--threads", "1")
	page.await(`/Rate\n[\d.]+ \/s\nLag\n[\d.]+ s\nGaps\n0/.test(document.querySelector(".figures")?.innerText) || document.querySelector(".card .state")?.innerText === "Finished"`)
	run.Exits(0)
	page.shows(".card .state", "Finished")
	page.await(`seen.at(-1)?.[0] === 48`)
	for _, shot := range ask[[][2]int](page, "seen") {
		if off := shot[1] - 4*shot[0]; off < -3 || off > 2 {
			t.Fatalf("the boxes of frame %d are on a picture of brightness %d", shot[0], shot[1])
		}
	}

	sink.Kill()
	page.shows("#notice", "out of reach")
	rig.Start(t, "sink", "--nats", url, "--serve", strings.TrimPrefix(sink.Says(address), "http://"))
	page.shows("#state", "Connected")
	page.shows("#feed", "Source finished")
	if rows := ask[int](page, `document.querySelectorAll("#feed li").length`); rows != 2 {
		t.Errorf("the feed has %d rows, want online and finished once each", rows)
	}
	broker.Kill()
	page.shows("#state", "No broker")
}

func TestRenderedVideoPlays(t *testing.T) {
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
