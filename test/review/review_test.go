// Package review_test asks the real binary for what the page asks it.
package review_test

import (
	"archive/zip"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type server struct {
	*rig.Process
	t   *testing.T
	url string
}

func serve(t *testing.T, arguments ...string) server {
	p := rig.Start(t, append(arguments, "--serve", ":0")...)
	return server{p, t, p.Says(`url="(http://127\.0\.0\.1:\S+)"`)}
}

func (s server) get(route string, headers ...string) (int, string) {
	s.t.Helper()
	request, err := http.NewRequest(http.MethodGet, rig.Route(s.url, route), nil)
	rig.Must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	rig.Must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	rig.Must(s.t, err)
	return response.StatusCode, string(body)
}

func ask[T any](s server, route string) (answer T) {
	s.t.Helper()
	status, body := s.get(route)
	if err := json.Unmarshal([]byte(body), &answer); err != nil || status != http.StatusOK {
		s.t.Fatalf("%s answers %d: %s", route, status, body)
	}
	return answer
}

type (
	library struct {
		Drives []struct{ ID, State string }
	}
	frames struct{ Frames []any }
	part   struct{ URL, Problem string }
	news   struct {
		State   string
		Skipped []string
		Sources []struct{ Name string }
	}
)

func detecting(t *testing.T, arguments ...string) []string {
	return append(append([]string{"run"}, arguments...), "--model", rig.Model(t), "--size", rig.Small, "--threshold", "0.999", "--threads", "1")
}

func TestARunAndThenItsFile(t *testing.T) {
	video, out := rig.Video(t, "drive.mp4", 16), filepath.Join(t.TempDir(), "fleet.sqlite")
	plays := func(s server) (drive string) {
		t.Helper()
		drive = "?drive=" + ask[library](s, "drives").Drives[0].ID
		if got := ask[frames](s, "frames"+drive+"&from=0&to=1"); len(got.Frames) != 12 {
			t.Errorf("a second has %d frames", len(got.Frames))
		}
		if status, body := s.get(ask[part](s, "part"+drive+"&plays=h264").URL, "Range", "bytes=100-199"); status != http.StatusPartialContent || body != rig.Content(video)[100:200] {
			t.Errorf("a range of the video answers %d: %.100q", status, body)
		}
		if _, body := s.get(ask[part](s, "part"+drive+"&plays=h264&convert=1").URL); !strings.Contains(body, "avc1") || body == rig.Content(video) {
			t.Errorf("the converted video is %.100q", body)
		}
		if _, body := s.get("still" + drive + "&offset=0.5"); !strings.HasPrefix(body, "\xff\xd8") {
			t.Errorf("the still is %.100q", body)
		}
		return drive
	}
	run := serve(t, detecting(t, video, rig.File(t, "broken.mp4", "not a video"), "--out", out)...)
	run.Says("the page stays up")
	drive := plays(run)
	if got := ask[news](run, "news"); got.State != "finished" || len(got.Skipped) != 1 || !strings.Contains(got.Skipped[0], "broken.mp4") {
		t.Errorf("the news is %+v", got)
	}
	run.Kill()

	moved := filepath.Join(t.TempDir(), "March", "drive.mp4")
	rig.Must(t, os.Mkdir(filepath.Dir(moved), 0o777), os.Rename(video, moved))
	video = moved
	if got := ask[part](serve(t, "review", out), "part"+drive); got.URL != "" || !strings.Contains(got.Problem, "--footage") {
		t.Errorf("without its footage, the part is %+v", got)
	}
	review := serve(t, "review", out, "--footage", filepath.Dir(filepath.Dir(moved)))
	plays(review)
	for route, want := range map[string]int{
		"video" + drive + "&file=1": 404, "video" + drive + "&file=-1": 400, "video" + drive + "&file=" + moved: 400, "piece" + drive + "&piece=9": 404,
		"video?drive=" + moved: 404, "timeline": 404, "still" + drive + "&offset=NaN": 400, "frames" + drive + "&to=61": 400, "events?next=x": 400,
	} {
		if status, body := review.get(route); status != want {
			t.Errorf("%s answers %d, want %d: %.100s", route, status, want, body)
		}
	}
	for _, header := range [][]string{{"Host", "another.example"}, {"Sec-Fetch-Site", "cross-site"}} {
		if status, _ := review.get("video"+drive, header...); status != http.StatusForbidden {
			t.Errorf("with %q, the video answers %d", header, status)
		}
	}
	if got := review.Stdout.String(); got != review.url+"\n" {
		t.Errorf("it prints %q", got)
	}
	review.Signal(syscall.SIGINT)
	review.Exits(0)
}

func TestAReleasedDumpRunOpensWithoutVideo(t *testing.T) {
	archive, err := zip.OpenReader(filepath.Join(rig.Root(), "test/release/testdata/v1/paused.zip"))
	rig.Must(t, err)
	defer archive.Close()
	released, err := fs.ReadFile(archive, "undisturbed.jsonl")
	rig.Must(t, err)
	review := serve(t, "review", rig.File(t, "v1.jsonl", string(released)))
	drive := "?drive=" + ask[library](review, "drives").Drives[0].ID
	timeline := ask[struct{ Tubes, Incidents []any }](review, "timeline"+drive)
	if len(ask[frames](review, "frames"+drive+"&to=60").Frames) == 0 || len(timeline.Tubes) == 0 || len(timeline.Incidents) == 0 {
		t.Error("it lacks its boxes, its tubes or its violations")
	}
	if got := ask[part](review, "part"+drive); got.URL != "" || got.Problem == "" {
		t.Errorf("the part is %+v", got)
	}
}

func TestASharedBrokerAndACleanStop(t *testing.T) {
	_, broker := rig.Broker(t)
	video := rig.Video(t, "ours.mp4", 2400)
	run := serve(t, detecting(t, video, "--live", "--fps", "1", "--nats", broker)...)
	rig.Await(t, "our source", func() bool { return len(ask[news](run, "news").Sources) > 0 })

	connection, err := nats.Connect(broker)
	rig.Must(t, err)
	defer connection.Close()
	previews, err := connection.SubscribeSync("road.preview.theirs")
	rig.Must(t, err, connection.Flush())
	rig.Start(t, "ingest", "theirs="+video, "--live", "--size", rig.Small, "--nats", broker)
	for range 9 { // so the first clip's have reached the page too
		_, err := previews.NextMsg(rig.Patience)
		rig.Must(t, err)
	}
	if got := ask[news](run, "news").Sources; len(got) != 1 || got[0].Name != "ours" {
		t.Errorf("the sources are %v", got)
	}

	run.Signal(syscall.SIGINT)
	for state := "running"; state != "stopped"; {
		if state = ask[news](run, "news").State; state != "running" && state != "stopped" {
			t.Fatalf("Ctrl-C shows as %q", state)
		}
	}
}
