package incidents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/test/rig"
)

// card has a drive's two files, which overlap by a second. The blue of each frame is three times its index in the drive.
func card(t *testing.T) (folder string, files []event.File) {
	folder = t.TempDir()
	for i, file := range []event.File{{FirstFrame: 1, Duration: 4}, {FirstFrame: 41, Offset: 4, Skip: 1, Duration: 4}} {
		file.Path = filepath.Join(folder, fmt.Sprint(i, ".mp4"))
		rig.FFmpeg(t, "-f", "lavfi", "-i", fmt.Sprintf("color=size=16x16:rate=10:duration=%g,format=gbrp,geq=r=0:g=0:b=3*(N+%g),scale=640:360",
			file.Skip+file.Duration, 10*(file.Offset-file.Skip)), "-pix_fmt", "yuv420p", "-preset", "ultrafast", "-g", "10", file.Path)
		var err error
		file.ID, err = footage.ID(file.Path)
		rig.Must(t, err)
		files = append(files, file)
	}
	return folder, files
}

// colours returns one pixel of each frame.
func colours(t *testing.T, path string, x, y int) (all [][3]int) {
	t.Helper()
	raw := filepath.Join(t.TempDir(), "pixels.rgb")
	rig.FFmpeg(t, "-i", path, "-vf", fmt.Sprintf("format=rgb24,crop=1:1:%d:%d", x, y), "-f", "rawvideo", raw)
	for bytes := rig.Content(raw); bytes != ""; bytes = bytes[3:] {
		all = append(all, [3]int{int(bytes[0]), int(bytes[1]), int(bytes[2])})
	}
	return all
}

// shows fails the test unless a file has the drive's frames from one index to another.
func shows(t *testing.T, path string, first, last int) {
	t.Helper()
	got := colours(t, path, 10, 350)
	for i, colour := range got {
		if off := colour[2] - 3*(first+i); off < -9 || off > 9 {
			t.Fatalf("frame %d of %s has the blue %d, want %d", i, path, colour[2], 3*(first+i))
		}
	}
	if len(got) != last-first+1 {
		t.Errorf("%s has %d frames, want %d", path, len(got), last-first+1)
	}
}

func isRed(colour [3]int) bool { return colour[0] > colour[1]+50 }

func TestClipsCrossAJoinAndMarkTheirAgent(t *testing.T) {
	_, files := card(t)
	for _, name := range []string{"e.sqlite", "e.jsonl"} {
		folder := filepath.Join(t.TempDir(), "new")
		row := rowsOf(t, rig.Run(t, "incidents", save(t, name, drive(files...)), "--json", "--clips", folder, "--agent", "Ped"))[0]
		if !strings.HasPrefix(row.Clip, filepath.Join(folder, "1-1-é_00h00m03s_too-close-by-far_tube1_")) {
			t.Errorf("the clip is %s", row.Clip)
		}
		shows(t, row.Still, 38, 38)
		shows(t, row.Clip, 15, 65)
		for _, path := range []string{row.Still, row.Clip} {
			if own, other := colours(t, path, 255, 300)[0], colours(t, path, 511, 300)[0]; !isRed(own) || isRed(other) {
				t.Errorf("in %s, the agent's box is %v, and the other's %v", path, own, other)
			}
		}
	}
}

func TestFootageThatHasMovedOrChanged(t *testing.T) {
	folder, files := card(t)
	events, moved, clips := save(t, "e.jsonl", drive(files...)), t.TempDir(), t.TempDir()
	rig.Must(t, os.Rename(folder, filepath.Join(moved, "card")))
	p := rig.Start(t, "incidents", events, "--clips", clips)
	p.Exits(1)
	p.Says("is missing: there is no " + files[0].Path + ".*--footage")

	drawn := filepath.Join(clips, "drawn.mp4")
	rig.Run(t, "render", events, "--footage", moved, "--out", drawn)
	shows(t, drawn, 0, 79)

	rig.Must(t, os.WriteFile(filepath.Join(moved, "card", "0.mp4"), []byte("recorded over"), 0o666))
	p = rig.Start(t, "incidents", events, "--clips", clips, "--footage", moved, "--json")
	p.Exits(1)
	p.Says("has changed since the run: .*0.mp4")
	p.Says("1 of the 2 incidents")
	rows := rowsOf(t, p)
	if rows[0].Still != "" || rows[0].Clip != "" {
		t.Errorf("changed footage was drawn on: %+v", rows[0])
	}
	shows(t, rows[1].Clip, 50, 79)
}

func TestClipsAreBlurredOnRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stripes.mp4")
	rig.FFmpeg(t, "-f", "lavfi", "-i", "color=size=640x2:rate=10:duration=3,format=gray,geq=lum='255*lt(mod(X,8),4)',scale=640:360",
		"-pix_fmt", "yuv420p", "-preset", "ultrafast", path)
	id, err := footage.ID(path)
	rig.Must(t, err)
	events := save(t, "e.sqlite", drive(event.File{Path: path, ID: id, FirstFrame: 21, Offset: 2, Duration: 3}))
	row := rowsOf(t, rig.Run(t, "incidents", events, "--json", "--clips", t.TempDir(), "--blur", "--agent", "Ped"))[0]
	for _, path := range []string{row.Still, row.Clip} {
		head, legs := colours(t, path, 289, 220), colours(t, path, 289, 318) // on a white stripe
		for i := range head {
			if head[i][1] > 170 || legs[i][1] < 220 {
				t.Fatalf("in frame %d of %s, the head is %v and the legs are %v", i, path, head[i], legs[i])
			}
		}
	}
}
