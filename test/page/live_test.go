package page_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"roadstream/test/rig"
)

func TestAFinishedRun(t *testing.T) {
	t.Parallel()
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
	page.shows("#queue .vehicle", name)
	page.press("#item .whole")
	page.shows("#drive-page .alarm", "<b>Keep left</b>")
	page.shows("#drive-page .overlay", "do not name their footage")
	page.press(".back")

	// A source that has ended still plays its last frames, one by one.
	page.run(`window.played = new Set(); new MutationObserver(changes => played.add(changes[0].target.dataset.frame))
		.observe(document.querySelector(".card canvas"), {attributeFilter: ["data-frame"]})`)
	page.press("nav [href='#live']")
	page.await(`played.has("9")`)
	if played := ask[int](page, "played.size"); played != 9 {
		t.Errorf("%d of the 9 frames were shown", played)
	}
	page.shows(".card .name", name)
	page.shows(".seen", "#2 car, moving away, own lane")
	page.shows(".overlay", "No video")

	page.do(chromedp.MouseClickXY(page.point(".card canvas", 150.0/682, 200.0/512)))
	for _, said := range []string{"#1 pedestrian, stopped, pavement", "braking 0.60", "never both pedestrian and braking"} {
		page.shows(".inspector", said)
	}

	page.do(chromedp.KeyEvent(kb.Escape))
	page.await(`$(".inspector").hidden`)

	page.shows(".feed", "#1 appeared: pedestrian, stopped, pavement")
	page.shows(".feed .violation", "#2 breaks “<b>Keep left</b>”")
	page.do(chromedp.SendKeys(".search", "car ended"))
	page.await(`document.querySelectorAll(".feed li").length === 1`)
	page.shows(".feed", "#2 ended: car")

	page.do(chromedp.EmulateViewport(360, 700))
	page.await(`innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
	if ask[bool](page, `document.title !== "(1) roadstream" || $("img[onerror], b") !== null`) {
		t.Error("a source's name was taken for markup")
	}
	page.keptToItself()

	request, _ := http.NewRequest(http.MethodGet, rig.Route(url, "news"), nil)
	request.Host = "another.example"
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	if rig.Must(t, response.Body.Close()); response.StatusCode != http.StatusForbidden {
		t.Errorf("under another site's name, the page answers %s", response.Status)
	}
	run.Signal(syscall.SIGINT)
	page.shows("#notice", "roadstream was stopped")
	run.Exits(0)
}

func TestVideoIsInStepAndThePageReconnects(t *testing.T) {
	t.Parallel()
	// The top left of each frame is as bright as four times its number.
	video := filepath.Join(t.TempDir(), "counter.mp4")
	rig.FFmpeg(t, "-f", "lavfi", "-i", "color=size=128x96:rate=12,format=gbrp,geq=r=4*(N+1):g=4*(N+1):b=4*(N+1)", "-frames:v", "48", "-pix_fmt", "yuv420p", "-crf", "5", video)

	broker, url := rig.Broker(t)
	sink := rig.Start(t, "sink", "--nats", url, "--serve", ":0")
	page := openTab(t, sink.Says(address)+"#live")
	page.shows("#state", "Connected")
	page.shows("#empty", "No source yet")

	ask[int](page, `window.seen = []; setInterval(() => {
		const canvas = document.querySelector("canvas");
		if (canvas?.dataset.frame) seen.push([+canvas.dataset.frame, canvas.getContext("2d").getImageData(3, 3, 1, 1).data[1]]);
	}, 30)`)
	run := rig.Start(t, "run", video, "--live", "--max-lag", "1m", "--nats", url, "--model", rig.Model(t), "--size", rig.Small, "--threshold", "0.999", "--threads", "1")
	page.await(`/Rate\n[\d.]+ \/s\nLag\n[\d.]+ s\nGaps\n0/.test($(".card .figures")?.innerText) || document.querySelector(".card .state")?.innerText === "Finished"`)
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
	rig.Start(t, "sink", "--nats", url, "--serve", sink.Says(`page url="http://([^/]+)`))
	page.shows("#state", "Connected")
	page.shows(".feed", "Source finished")
	if rows := ask[int](page, `document.querySelectorAll(".feed li").length`); rows != 5 {
		t.Errorf("the feed has %d rows, want one each for online, the camera, its blindness, the end of that, and finished", rows)
	}
	broker.Kill()
	page.shows("#state", "No broker")
}

func TestAStalledCameraAndARestart(t *testing.T) {
	t.Parallel()
	broker, url := rig.Broker(t)
	sink := rig.Start(t, "sink", "--nats", url, "--serve", ":0")
	page := openTab(t, sink.Says(address)+"#live")
	page.shows("#state", "Connected")
	video := filepath.Join(t.TempDir(), "door.mp4") // which outlasts any wait
	rig.FFmpeg(t, "-f", "lavfi", "-i", "color=size=64x48:rate=6", "-t", "200", "-pix_fmt", "yuv420p", "-preset", "ultrafast", video)
	run := rig.Start(t, "run", video, "--live", "--fps", "6", "--max-lag", "1m", "--nats", url, "--model", rig.Model(t), "--size", rig.Small, "--threshold", "0.999", "--threads", "1")
	page.await(`/Rate\n[\d.]+ \/s/.test($(".card .figures")?.innerText)`)
	page.shows(".source", "door")

	run.Signal(syscall.SIGSTOP)
	page.await(`$(".card .state").innerText === "Stalled"`)
	page.shows(".card .figures", "Rate\n–")
	if ask[bool](page, `$(".card .state").dataset.tone === "good" || $(".card .overlay").hidden`) {
		t.Error("a source that has stopped still looks well")
	}
	run.Kill()

	sink.Signal(syscall.SIGINT)
	sink.Wait()
	broker.Kill()
	page.shows("#state", "Stopped")

	_, empty := rig.Broker(t)
	rig.Start(t, "sink", "--nats", empty, "--serve", sink.Says(`page url="http://([^/]+)`))
	page.shows("#empty", "No source yet")
	page.await(`!$(".source").innerText.includes("door") && !$(".feed li")`)
}
