package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/test/rig"
)

// The scenes that files are cut from.
const (
	moving   = "testsrc2=size=160x120:rate=10:duration=12"
	mirrored = moving + ",hflip"
	// struck differs from moving for a moment, and in one small place.
	struck   = moving + ",drawbox=70:70:10:16:white:fill:enable='between(t,2.6,2.9)'"
	standing = "smptebars=size=160x120:rate=10:duration=12,noise=alls=6:allf=t:all_seed="
	dark     = "color=0x080808:size=160x120:rate=10:duration=12,noise=alls=6:allf=t:all_seed="
)

type shot struct {
	name, scene  string
	first, count int // frames, from 0
}

// shoot encodes each file afresh, and with loss.
func shoot(t *testing.T, shots ...shot) (card string) {
	card = t.TempDir()
	var inputs, outputs []string
	for i, s := range shots {
		path := filepath.Join(card, s.name)
		rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		cut := fmt.Sprintf("%s,trim=start_frame=%d:end_frame=%d,setpts=PTS-STARTPTS", s.scene, s.first, s.first+s.count)
		inputs = append(inputs, "-f", "lavfi", "-i", cut)
		outputs = append(outputs, "-map", fmt.Sprint(i), "-r", "10", "-pix_fmt", "yuv420p", "-preset", "ultrafast", path)
	}
	rig.FFmpeg(t, append(inputs, outputs...)...)
	return card
}

// imported gives each source's frames, those of them that are locked, and its copies.
func imported(t *testing.T, card string, sources int) string {
	var all []string
	for _, source := range openAll(t, card, cardOptions(0), sources) {
		clips, frames, _ := playAll(t, source)
		var locked []int
		for _, frame := range frames {
			if frame.Locked {
				locked = append(locked, frame.At.Number)
			}
		}
		text := fmt.Sprint(len(frames))
		if len(locked) > 0 {
			text += fmt.Sprintf(" locked %d-%d", locked[0], locked[len(locked)-1])
		}
		for _, file := range clips[0].Footage.Files {
			text += strings.Repeat(" copy", len(file.Copies))
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestAFileIsACopyOnlyIfItsPicturesAre(t *testing.T) {
	const first, second, locked = "Movie/20260301_093000F.mp4", "Movie/20260301_093004F.mp4", "Movie/RO/20260301_093002F.mp4"
	const full, twin = "260301_093000_001_FH.MP4", "260301_093000_001_FL.MP4"
	for title, c := range map[string]struct {
		shots []shot
		want  string
	}{
		"an excerpt across a join, named early": {
			[]shot{{first, moving, 0, 40}, {second, moving, 40, 20}, {locked, moving, 27, 20}}, "60 locked 28-47 copy"},
		"other footage":             {[]shot{{first, moving, 0, 40}, {locked, mirrored, 20, 15}}, "15 locked 1-15; 40"},
		"a moment that differs":     {[]shot{{first, moving, 0, 40}, {locked, struck, 20, 15}}, "15 locked 1-15; 40"},
		"another day, standing":     {[]shot{{first, standing + "1", 0, 40}, {locked, standing + "2", 20, 15}}, "15 locked 1-15; 40"},
		"another night":             {[]shot{{first, dark + "1", 0, 40}, {locked, dark + "2", 20, 15}}, "15 locked 1-15; 40"},
		"half a second more":        {[]shot{{first, moving, 0, 40}, {locked, moving, 20, 25}}, "45 locked 21-45"},
		"an overlap, named early":   {[]shot{{first, moving, 0, 60}, {second, moving, 46, 30}}, "76"},
		"an overlap that is none":   {[]shot{{first, moving, 0, 60}, {second, mirrored, 40, 30}}, "60; 30"},
		"a name a second too early": {[]shot{{first, moving, 0, 50}, {second, moving, 50, 20}}, "70"},
		"a twin":                    {[]shot{{full, moving, 0, 70}, {twin, moving + ",scale=80:60", 0, 70}}, "70 copy"},
		"a twin of other footage":   {[]shot{{full, moving, 0, 20}, {twin, mirrored + ",scale=80:60", 0, 20}}, "20; 20"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			if got := imported(t, shoot(t, c.shots...), 1+strings.Count(c.want, ";")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTheWholeOneOfTwoCopiesIsImported(t *testing.T) {
	const name = "20260301_093000F.mp4"
	card := shoot(t, shot{"RO/" + name, moving + ",noise=alls=40:allf=t", 0, 60})
	content := []byte(rig.Content(filepath.Join(card, "RO", name)))
	if len(content) < 200<<10 {
		t.Fatalf("a hole in %d bytes would change the file's ID", len(content))
	}
	clear(content[70<<10 : 130<<10])
	rig.Must(t, os.WriteFile(filepath.Join(card, name), content, 0o666))
	if got := imported(t, card, 1); got != "60 locked 1-60" {
		t.Errorf("got %q", got)
	}
}
