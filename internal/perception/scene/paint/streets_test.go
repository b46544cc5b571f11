package paint_test

import (
	"image"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/scene/paint"
	"roadstream/test/rig"
)

// mask is a model's labels for a frame: 0 other, 1 road, 2 kerb and 3 marking.
type mask struct{ *image.Gray }

func readMask(t *testing.T, path string) mask {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	labels, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	return mask{labels.(*image.Gray)}
}

func (m mask) label(x, y float64) uint8 {
	return m.GrayAt(int(x*float64(m.Rect.Dx())/width), int(y*float64(m.Rect.Dy())/height)).Y
}

// view heads for the middle of the road's far end. It does not tell markings from the rest of the road.
func (m mask) view() paint.View {
	view := paint.View{IsRoad: func(x, y float64) bool { return m.label(x, y) != 0 }}
	for y := 0.4 * height; y < height && view.Horizon == 0; y++ {
		var sum, count float64
		for x := 0.3 * width; x < 0.7*width; x++ {
			if view.IsRoad(x, y) {
				sum, count = sum+x, count+1
			}
		}
		if count > 0.02*width {
			view.Horizon, view.Heading = y-0.01*height, sum/count
		}
	}
	return view
}

// painted counts a line's rows that are on the road, and those with a marking within about 20 cm.
func (m mask) painted(view paint.View, column func(row float64) float64) (marked, rows float64) {
	for y := view.Horizon + 0.02*height; y < height; y++ {
		x, near := column(y), 3+0.15*(y-view.Horizon)
		if math.IsNaN(x) || !view.IsRoad(x, y) {
			continue
		}
		rows++
		for aside := -near; aside <= near; aside++ {
			if m.label(x+aside, y) == 3 {
				marked++
				break
			}
		}
	}
	return marked, rows
}

// hasLine reports whether markings cover most of a straight line on one side, where our lane's would be.
func (m mask) hasLine(view paint.View, side float64) bool {
	for offset := 0.6; offset < 2.2; offset += 0.1 {
		marked, rows := m.painted(view, func(row float64) float64 { return view.Heading + side*offset*(row-view.Horizon) })
		if marked > 0.7*rows && marked > 0.08*height {
			return true
		}
	}
	return false
}

func TestSoakStreetsMarkings(t *testing.T) {
	rig.Soak(t)
	data := rig.Data(t, ".")
	videos, _ := filepath.Glob(filepath.Join(data, "streets/videos/*.mp4"))
	var frames, found, right, present, recalled float64
	for _, video := range videos {
		decode := exec.Command("ffmpeg", "-v", "error", "-i", video, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
		pixels, err := decode.Output()
		if err != nil {
			t.Fatal(err)
		}
		const size = 3 * width * height
		name := strings.TrimSuffix(filepath.Base(video), ".mp4")
		masks, _ := filepath.Glob(filepath.Join(data, "streets/masks", name, "*"))
		for _, path := range masks {
			frame, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(path), ".png"))
			var pictures []picture.RGB
			for i := range 8 {
				at := min(max(frame-1+3*(i-key), 0), len(pixels)/size-1)
				pictures = append(pictures, picture.RGB{Width: width, Height: height, Pix: pixels[at*size:][:size]})
			}
			m := readMask(t, path)
			view := m.view()
			lane := paint.Find(pictures, key, view)
			frames++
			for i, side := range []float64{-1, 1} {
				column := func(row float64) float64 {
					left, right := lane.At(row)
					return [2]float64{left, right}[i]
				}
				marked, rows := m.painted(view, column)
				isRight := marked > 0.2*rows // dashes cover a quarter of a line
				if !math.IsNaN(column(height)) {
					found++
				}
				if isRight {
					right++
				}
				if m.hasLine(view, side) {
					present++
					if isRight {
						recalled++
					}
				}
			}
		}
	}
	t.Logf("%.0f frames: %.0f of %.0f found lines lie on markings, and %.0f of the masks' %.0f lines are found",
		frames, right, found, recalled, present)
	if !(right/found >= 0.9 && recalled/present >= 0.6) {
		t.Error("want 90% and 60%")
	}
}
