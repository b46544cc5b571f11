package imports

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

const framesEach = 12 // one second

// camera fills cards with segments, each named for the second at which it begins.
type camera struct {
	*fleet
	video, model string
}

func newCamera(t *testing.T, outputs ...string) camera {
	return camera{newFleet(t, outputs...), rig.Content(rig.Video(t, "v.mp4", framesEach)), rig.Model(t)}
}

func segmentName(second int) string {
	return fmt.Sprintf("2026_0301_09%02d%02d_%03dF.MP4", second/60, second%60, second)
}

// card is mounted in a new place each time.
func (c camera) card(seconds ...int) []string {
	folder := c.TempDir()
	for _, second := range seconds {
		rig.Must(c, os.WriteFile(filepath.Join(folder, segmentName(second)), []byte(c.video), 0o600))
	}
	return []string{folder, "--model", c.model, "--size", rig.Tiny, "--threshold", rig.Threshold, "--timezone", "UTC"}
}

// saw fails unless a file's runs are sound, and have each frame of these segments once, and no others.
func (c camera) saw(glob string, seconds ...int) {
	c.Helper()
	events := c.events(glob)
	rig.Sound(c, events)
	var got, want []int64 // milliseconds into the hour
	for _, e := range rig.OfType(events, event.Frame) {
		got = append(got, e.Time/1000%3600_000)
	}
	for _, second := range seconds {
		for frame := range framesEach {
			want = append(want, int64(1000*second+1000*frame/framesEach))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.Fatalf("%s has frames at %v, want %v", glob, got, want)
	}
}

func TestACardThatGrowsAndLoops(t *testing.T) {
	c := newCamera(t, "e.sqlite")
	c.add(c.card(0, 1))
	today := c.card(1, 2, 300)
	rig.Must(t, os.WriteFile(filepath.Join(today[0], segmentName(301)), []byte(c.video[:len(c.video)/20]), 0o600))
	c.add(today).Says("last file is broken")
	c.saw("e.sqlite", 0, 1, 2, 300)

	again := c.add([]string{today[0], "--model", "there-is-none.onnx"})
	again.Says("nothing new")
	again.Says("cut short")
	c.add([]string{filepath.Join(today[0], segmentName(2))}).Says("nothing new")

	forgetful := c.plain(today)
	forgetful.Exits(1)
	forgetful.Says("add --append")
	c.saw("e.sqlite", 0, 1, 2, 300)
}

func TestLockedAndRenamedFilesAreNotImportedAgain(t *testing.T) {
	c := newCamera(t, "e.sqlite")
	withLocked := func(seconds ...int) []string {
		card := c.card(seconds...)
		rig.Must(t, os.Mkdir(card[0]+"/RO", 0o700), os.WriteFile(card[0]+"/RO/"+segmentName(1), []byte(c.video+"\x00\x00\x00\x08free"), 0o600))
		return card
	}
	c.add(withLocked(0, 1))
	c.add(withLocked()).Says("nothing new")
	c.add([]string{rig.File(t, "near-miss.mp4", c.video)}).Says("nothing new")
	c.saw("e.sqlite", 0, 1)
}

func TestAFileThatFailedIsNamedAndNotImportedAgain(t *testing.T) {
	c := newCamera(t, "e.jsonl")
	whole := rig.Content(rig.Video(t, "v.mp4", 36))
	input := append([]string{rig.File(t, "cut.mp4", whole[:len(whole)*2/3])}, c.card()[1:]...)
	c.start(input).Exits(1)
	c.add(input).Says("failed part way.*source=cut")
	c.has("e.jsonl", "cut failed")
}

func TestAnUnfinishedDriveOnAChangedCard(t *testing.T) {
	for name, test := range map[string]struct{ card, want []int }{
		"grown":                {[]int{0, 1, 2, 3}, []int{0, 1, 2, 3}},
		"start overwritten":    {[]int{1, 2}, []int{0, 1, 2}},
		"middle deleted since": {[]int{0, 2}, []int{0, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCamera(t, "e.jsonl")
			c.add(c.card(0, 1, 2))
			content := rig.Content(c.path("e.jsonl"))
			inThird := strings.Index(content, fmt.Sprintf(`"frame":%d,`, 2*framesEach+5))
			rig.Must(t, os.Truncate(c.path("e.jsonl"), int64(inThird)))
			c.add(c.card(test.card...), "--out", "e.sqlite")
			c.saw("e.jsonl", test.want...)
			c.add(c.card(test.card...)).Says("nothing new")
			c.saw("e.jsonl", test.want...)
		})
	}
}
