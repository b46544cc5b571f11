package imports

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

// twoFiles returns a card of one drive, and its files' paths.
func twoFiles(c camera, first, second string) (card []string, paths [2]string) {
	card = append(c.card(), "--fps", "3")
	for i, content := range []string{first, second} {
		paths[i] = filepath.Join(card[0], segmentName(2*i))
		rig.Must(c, os.WriteFile(paths[i], []byte(content), 0o600))
	}
	return card, paths
}

// hasTwoFilesOnce takes 3 frames a second.
func (c camera) hasTwoFilesOnce() {
	c.Helper()
	events := c.events("e.sqlite")
	rig.Sound(c, events)
	if frames, ends := rig.OfType(events, event.Frame), rig.Where(events, (*event.Event).EndsRun); len(frames) != 12 || len(ends) != 1 {
		c.Fatalf("there are %d frames in %d runs", len(frames), len(ends))
	}
}

func TestAGoodCopyTakesThePlaceOfABadOneAndNeverTheReverse(t *testing.T) {
	first, second := rig.Noise(t, 1), rig.Noise(t, 2)
	for name, bad := range map[string][2]string{"a hole": {rig.Holed(first), second}, "cut short": {first, second[:len(second)/2]}} {
		t.Run(name, func(t *testing.T) {
			c := newCamera(t, "e.sqlite")
			badCard, _ := twoFiles(c, bad[0], bad[1])
			goodCard, _ := twoFiles(c, first, second)
			c.start(badCard).Wait()
			c.add(badCard).Says("nothing new")
			c.add(goodCard)
			c.hasTwoFilesOnce()
			c.add(badCard).Says("nothing new")
			c.start(badCard, "--redo").Wait()
			if frames := rig.OfType(c.events("e.sqlite"), event.Frame); len(frames) != 12 {
				t.Errorf("--redo on the bad copy leaves %d frames", len(frames))
			}
		})
	}
}

func TestAReadErrorIsNotLaidToTheFootage(t *testing.T) {
	first, second := rig.Noise(t, 1), rig.Noise(t, 2)
	for name, where := range map[string][2]int{
		"in a middle file": {0, len(first) / 3}, "in the last file": {1, len(first) / 3}, "in a header": {1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCamera(t, "e.sqlite")
			card, paths := twoFiles(c, first, second)
			c.env = rig.ReadErrors(t, paths[where[0]], where[1])
			c.start(card).Exits(1)
			for _, e := range rig.OfType(c.events("e.sqlite"), event.Status) {
				if e.Cause != "" && e.Cause != event.Unreadable {
					t.Errorf("got %+v", e)
				}
			}
			c.env = nil
			c.add(card)
			if frames := rig.OfType(c.events("e.sqlite"), event.Frame); len(frames) != 12 {
				t.Errorf("there are %d frames", len(frames))
			}
		})
	}
}

func TestACorrectionIsNamedAndRedoneInPlace(t *testing.T) {
	c := newCamera(t, "e.sqlite")
	card := c.card(0, 1)
	c.add(card, "--fov", "90")
	const track = `<gpx><trk><trkseg><trkpt lat="51" lon="0"><time>2026-03-01T09:00:00Z</time></trkpt>` +
		`<trkpt lat="51.0002" lon="0"><time>2026-03-01T09:00:02Z</time></trkpt></trkseg></trk></gpx>`
	rig.Must(t, os.WriteFile(filepath.Join(card[0], "phone.gpx"), []byte(track), 0o600))
	corrected := append(card, "--fov", "120", "--traffic", "left")
	c.add(corrected).Says(`--redo imports it again.*then="--fov 90; no --traffic; no GPS`)
	c.add(corrected, "--redo")
	c.saw("e.sqlite", 0, 1)
	if setup := c.events("e.sqlite")[0].Setup; setup.Settings["fov"] != "120" || !setup.GPS {
		t.Errorf("the setup is %+v", setup)
	}
	if log := c.add(corrected).Stderr.String(); strings.Contains(log, "WRN") {
		t.Errorf("the same settings raise a warning:\n%s", log)
	}
}

func TestFootageIsImportedAgainOnceTheRoadModelIsThere(t *testing.T) {
	rig.Slow(t)
	c := newCamera(t, "e.sqlite")
	card := append(c.card(0)[:1], "--model", rig.Data(t, "../models/yolox_nano.onnx"), "--size", rig.Small)
	c.env = []string{"HF_HUB_OFFLINE=1", "HF_HUB_CACHE=" + t.TempDir()}
	blind := c.start(card, "--watch", rig.File(t, "watch.txt", "rule In our lane\n  location VehLane\n"))
	blind.Exits(1)
	blind.Says("no watch rule can flag anything.*VehLane")
	c.add(card, "--safety")
	c.add(card, "--safety").Says("lacked the road model")
	c.env = nil
	c.add(card, "--safety")
	for _, rule := range c.has("e.sqlite", c.events("e.sqlite")[0].Source+" finished")[0].Setup.Watch {
		if rule.Blind {
			t.Errorf("%s is still blind", rule.Name)
		}
	}
}

func TestAWorseCopyIsTriedOnceAndAGarbledOneGivesWay(t *testing.T) {
	c := newCamera(t, "e.sqlite")
	first, second := rig.Noise(t, 1), rig.Noise(t, 2)
	garbled := []byte(first)
	clear(garbled[len(first)/2+3000:][:200])
	card, _ := twoFiles(c, string(garbled), second[:len(second)*2/3])
	c.add(card, "--safety")
	worse, _ := twoFiles(c, string(garbled), second[:len(second)/3])
	c.add(worse, "--safety")
	c.add(worse).Says("nothing new")

	good, _ := twoFiles(c, first, second[:len(second)*2/3])
	unwatched := c.start(good)
	unwatched.Exits(1)
	unwatched.Says("would erase the incidents")
	c.add(good, "--safety")
	flawed := 0
	for _, end := range rig.Where(c.events("e.sqlite"), (*event.Event).EndsRun) {
		flawed += len(end.Flawed)
	}
	if frames := rig.OfType(c.events("e.sqlite"), event.Frame); flawed != 1 || len(frames) != 10 {
		t.Errorf("there are %d frames, and %d flawed files", len(frames), flawed)
	}
}

func TestAGoodAndAShortCopyInOneImportAreStoredOnce(t *testing.T) {
	c := newCamera(t, "e.sqlite")
	first, second := rig.Noise(t, 1), rig.Noise(t, 2)
	good, _ := twoFiles(c, first, second)
	short := filepath.Join(t.TempDir(), segmentName(2))
	rig.Must(t, os.WriteFile(short, []byte(second[:len(second)/2]), 0o600))
	c.start(append([]string{short}, good...)).Exits(1)
	c.hasTwoFilesOnce()
}
