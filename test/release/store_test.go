package release_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"roadstream/test/checkout"
	"roadstream/test/rig"
	"roadstream/tube"
)

// keepForever stops the broker from dropping a fixture's events as they age.
const keepForever = "--keep-for=876000h"

const watchRules = "rule Walking\n  agent pedestrian\n  when speed > 0.01\nrule Present\n  when x >= 0\n"

func TestStoreFixtures(t *testing.T) {
	if *store == "" {
		t.Skip("-store is not given")
	}
	rig.Must(t, os.MkdirAll(*store, 0o755))
	for name, fill := range map[string]func(site){
		"paused.zip": pauseReplay, "broker.zip": readHalf, "tube.zip": snapshotTubes,
		"events.zip": writeEachFormat, "import.zip": pauseImport, "card.zip": pauseCard,
	} {
		if _, err := os.Stat(filepath.Join(*store, name)); err == nil {
			continue // what a release stored is never replaced
		}
		s := newSite(t)
		fill(s)
		file, err := os.Create(filepath.Join(*store, name))
		rig.Must(t, err)
		archive := zip.NewWriter(file)
		rig.Must(t, archive.AddFS(os.DirFS(s.folder)), archive.Close(), file.Close())
	}
}

func (s site) write(name, content string) {
	rig.Must(s, os.WriteFile(s.path(name), []byte(content), 0o644))
}

func pauseReplay(s site) {
	const frames = 1000
	s.write("detections.txt", rig.Content(walk(s.T, "walk", frames)))
	s.write("watch.txt", watchRules)
	undisturbed := rig.Run(s, "run", "--detections", s.path("detections.txt"), "--watch", s.path("watch.txt"), "--out", "-")
	s.write("undisturbed.jsonl", undisturbed.Stdout.String())
	run := s.start(replay, keepForever)
	for len(s.events("events.jsonl")) < 20 && !run.Exited() {
		time.Sleep(time.Millisecond)
	}
	run.Signal(syscall.SIGINT)
	run.Says("paused before the end")
	run.Exits(1)
	if written := s.events("events.jsonl"); written[len(written)-1].Frame > frames/2 {
		s.Fatal("the replay paused too late; try again")
	}
}

// readHalf leaves a broker with two runs, of which every reader has had only the first.
func readHalf(s site) {
	broker, url := s.broker()
	publish := func(source string) {
		run := rig.Run(s, "run", "--detections", walk(s.T, source, 60), "--nats", url, keepForever, "--out", "-")
		s.write(source+".jsonl", run.Stdout.String())
	}
	publish("read")
	for _, reader := range [][]string{rotatingSink, printingSink, subscriber} {
		s.follow("read", reader, "--nats", url)
	}
	publish("unread")
	broker.Signal(syscall.SIGINT)
	broker.Exits(0)
}

func snapshotTubes(s site) {
	var linker tube.Linker
	for number := 1; number <= snapshotFrame; number++ {
		linker.Step(scene(number))
	}
	snapshot, err := linker.MarshalBinary()
	rig.Must(s, err)
	s.write("snapshot", string(snapshot))
	s.write("undisturbed.jsonl", linkAfterSnapshot(s.T, &linker))
}

// film puts a video on the card, with the name that a dashcam would give it at that hour.
func (s site) film(hour, frames int) (name string) {
	name = fmt.Sprintf("card/20260301_%02d0000_NF.mp4", hour)
	rig.Must(s, os.MkdirAll(s.path("card"), 0o755))
	rig.FFmpeg(s, "-f", "lavfi", "-i", "testsrc2=size=128x96:rate=12", "-frames:v", fmt.Sprint(frames),
		"-crf", "40", "-pix_fmt", "yuv420p", "-movflags", "faststart", s.path(name))
	return name
}

// writeEachFormat stores runs that between them have incidents, distances, times and positions.
func writeEachFormat(s site) {
	s.write("watch.txt", watchRules)
	video := "card/20260301_090000_NF.mp4"
	rig.Must(s, os.Mkdir(s.path("card"), 0o755))
	rig.FFmpeg(s, "-i", checkout.Path("out/vtest.avi"), "-t", "1.5", s.path(video))
	s.write(video+".gpx", `<gpx><trk><trkseg>
		<trkpt lat="51.5" lon="-0.1"><time>2026-03-01T09:00:00Z</time></trkpt>
		<trkpt lat="51.5002" lon="-0.1"><time>2026-03-01T09:00:02Z</time></trkpt></trkseg></trk></gpx>`)
	flags := []string{"--watch", "watch.txt", "--append"}
	for _, name := range eventFiles {
		flags = append(flags, "--out", name)
	}
	s.start([]string{"run", here + "card", "--timezone", "UTC", "--camera", "fixed", "--fov", "40"}, flags...).Exits(0)
	s.start([]string{"run", "--detections", walk(s.T, "walk", 60)}, flags...).Exits(0)
	s.write("incidents.jsonl", s.output("incidents", "events.sqlite", "--json"))
	rig.Must(s, os.RemoveAll(s.path("card")))
}

// pauseImport stops in the second of three videos, while the webhook has taken nothing.
func pauseImport(s site) {
	s.write("watch.txt", watchRules)
	s.write("detections.txt", rig.Content(walk(s.T, "a", 60))+rig.Content(walk(s.T, "b", 1500))+rig.Content(walk(s.T, "c", 60)))
	s.write("undisturbed.jsonl", s.output("run", "--detections", "detections.txt", "--watch", "watch.txt", "--out", "-"))
	s.webhook(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	s.pauseOnceStored(s.start(dumpImport, keepForever), "b")
}

// pauseCard stops in the last of three drives. The second one is damaged.
func pauseCard(s site) {
	s.film(9, 24)
	cut := s.film(10, 48)
	whole := rig.Content(s.path(cut))
	s.write(cut, whole[:len(whole)*2/3])
	s.film(11, lastDriveFrames)
	s.pauseOnceStored(s.start(cardImport, "--model", rig.Model(s), keepForever), "2026-03-01_11")
}

func (s site) pauseOnceStored(run *rig.Process, source string) {
	rig.Await(s, "events of "+source, func() bool {
		stored, _ := rig.Command("events", s.path("fleet.sqlite"), "--type", "frame").Output()
		return bytes.Contains(stored, []byte(`"source":"`+source))
	})
	run.Signal(syscall.SIGINT)
	run.Exits(1)
	if stored := s.stored("fleet.sqlite"); stored[len(stored)-1].EndsRun() {
		s.Fatal("the import paused too late; try again")
	}
}
