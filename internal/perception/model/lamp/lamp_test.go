//go:build cgo

package lamp

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
)

var whole = [4]float32{0, 0, 1, 1}

func said(frame picture.RGB) int {
	scores := Read(frame, whole)
	return slices.IndexFunc(scores[:], func(score float32) bool { return score > 0.5 })
}

func TestOnlyALampInItsPlaceCounts(t *testing.T) {
	dark, yellow, red, green := []byte{25, 25, 30}, []byte{235, 180, 20}, []byte{250, 60, 70}, []byte{40, 230, 200}
	for name, c := range map[string]struct {
		thirds [3][]byte
		want   int
	}{
		"red": {[3][]byte{red, dark, dark}, Red}, "amber": {[3][]byte{dark, yellow, dark}, Amber}, "green": {[3][]byte{dark, dark, green}, Green},
		"red in a yellow housing": {[3][]byte{red, yellow, yellow}, Red}, "a yellow back": {[3][]byte{yellow, yellow, yellow}, -1},
		"unlit": {[3][]byte{dark, dark, dark}, -1}, "a red car behind": {[3][]byte{dark, dark, red}, -1},
	} {
		upright, sideways := picture.RGB{Width: 6, Height: 18}, picture.RGB{Width: 18, Height: 6}
		for i := range 6 * 18 {
			upright.Pix, sideways.Pix = append(upright.Pix, c.thirds[i/36]...), append(sideways.Pix, c.thirds[i%18/6]...)
		}
		if said(upright) != c.want || said(sideways) != c.want {
			t.Errorf("%s: got %d upright and %d sideways, want %d", name, said(upright), said(sideways), c.want)
		}
		if got := Read(upright, [4]float32{0.9, 0.9, 2, 0.5}); got != [Colours]float32{} {
			t.Errorf("an empty box scores %v", got)
		}
	}
}

var crops = flag.String("crops", "", "a folder with red/, yellow/ and green/ JPEGs of single lights")

func TestRealLights(t *testing.T) {
	if *crops == "" {
		t.Skip("there is no -crops folder of real lights")
	}
	const height = 20 // as a near light is in a network's frame
	var truths, answers, right [Colours]float64
	for colour, folder := range []string{"red", "yellow", "green"} {
		paths, _ := filepath.Glob(filepath.Join(*crops, folder, "*.jpg"))
		for _, path := range paths {
			file, _ := os.ReadFile(path)
			crop, err := cvimage.Decode(file)
			if err != nil {
				t.Fatal(err)
			}
			truths[colour]++
			if got := said(cvimage.Resize(crop, crop.Width*height/crop.Height, height)); got >= 0 {
				if answers[got]++; got == colour {
					right[got]++
				}
			}
		}
	}
	for colour, name := range []string{"Red", "Amber", "Green"} {
		t.Logf("%s: %.0f lights, precision %.1f, recall %.1f", name, truths[colour], 100*right[colour]/answers[colour], 100*right[colour]/truths[colour])
		if !(right[colour] > 0.9*answers[colour]) {
			t.Errorf("%s is too often wrong", name)
		}
	}
}
