//go:build cgo

package roadway

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"testing"

	"roadstream/internal/clip/geom"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/nn/inference"
	"roadstream/test/checkout"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	os.Exit(m.Run())
}

var cpu = inference.Options{Device: inference.CPU}

func open(t testing.TB) *Model {
	t.Helper()
	model, err := Open(t.Context(), hub.Options{Progress: os.Stderr}, cpu)
	rig.Must(t, err)
	t.Cleanup(model.Close)
	return model
}

// openFloat loads the graph that a GPU is given.
func openFloat(t testing.TB) *Model {
	t.Helper()
	path, err := hub.Fetch(t.Context(), published, hub.Options{})
	rig.Must(t, err)
	backbone, err := checkpoint.Load(path)
	rig.Must(t, err)
	head, err := checkpoint.Decode(shipped)
	rig.Must(t, err)
	session, err := inference.Open(build(backbone, head, false), cpu)
	rig.Must(t, err)
	t.Cleanup(session.Close)
	return &Model{session: session}
}

func read(t testing.TB, path string) picture.RGB {
	t.Helper()
	encoded, err := os.ReadFile(path)
	rig.Must(t, err)
	p, err := cvimage.Decode(encoded)
	rig.Must(t, err)
	return p
}

func find(t testing.TB, model *Model, p picture.RGB) *Mask {
	t.Helper()
	mask, err := model.Find(p)
	rig.Must(t, err)
	return mask
}

func TestAMaskIsReadBetweenItsCells(t *testing.T) {
	mask := Mask{rows: 2, columns: 2, top: 0.2, cells: []float32{1, 0, 1, 1}}
	for _, c := range []struct{ x, y, want float64 }{
		{0.25, 0.1, 0}, {0.25, 0.4, 1}, {0.75, 0.4, 0}, {0.5, 0.4, 0.5}, {0.5, 0.6, 0.75}, {1, 0.2, 0}, {-1, 2, 1},
	} {
		if got := mask.At(c.x, c.y); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("At(%v, %v) = %v, want %v", c.x, c.y, got, c.want)
		}
	}
	if on, off := mask.Under(geom.Box[float64]{0.8, 0.3, 0.9, 0.9}), mask.Under(geom.Box[float64]{0.8, 0.1, 0.9, 0.3}); on < 0.99 || off > 0.01 {
		t.Errorf("boxes with their feet on and off the road have %v and %v", on, off)
	}
}

func TestAFolderWithoutTheBackbone(t *testing.T) {
	if _, err := Open(t.Context(), hub.Options{Folder: t.TempDir()}, cpu); !errors.Is(err, ErrNoBackbone) {
		t.Errorf("got %v, want ErrNoBackbone", err)
	}
}

func TestPicturesOfAnyShape(t *testing.T) {
	model := open(t)
	for _, size := range [][2]int{{1, 1}, {691, 209}, {389, 691}, {4000, 1}, {1, 4000}} {
		mask := find(t, model, picture.RGB{Width: size[0], Height: size[1], Pix: make([]byte, 3*size[0]*size[1])})
		if p := mask.At(1, 1); len(mask.cells) != mask.rows*mask.columns || len(mask.cells) > patches*Cells*Cells || !(p >= 0 && p <= 1) {
			t.Errorf("%v gives %d cells for %d×%d, and %v in the corner", size, len(mask.cells), mask.rows, mask.columns, p)
		}
	}
}

func TestALaneBetweenHousesInBothPrecisions(t *testing.T) {
	rig.Slow(t)
	photo := read(t, checkout.Path("out", "photos", "leuvenA.jpg"))
	quantised, exact := find(t, open(t), photo), find(t, openFloat(t), photo)
	for _, mask := range []*Mask{quantised, exact} {
		if lane, left, right := mask.At(0.35, 0.88), mask.At(0.1, 0.5), mask.At(0.85, 0.75); lane < 0.5 || left > 0.1 || right > 0.1 {
			t.Errorf("the lane has %.2f, and the walls %.2f and %.2f", lane, left, right)
		}
	}
	difference := 0.0
	for i, p := range exact.cells {
		difference += math.Abs(float64(p-quantised.cells[i])) / float64(len(exact.cells))
	}
	if difference > 0.03 {
		t.Errorf("int8 moves a cell by %.3f on average", difference)
	}
}

func TestSoakCamVid(t *testing.T) {
	rig.Soak(t)
	content, err := os.ReadFile(rig.Data(t, "camvid/people.json"))
	rig.Must(t, err)
	var stills map[string][]struct {
		Agent, Ground string
		Box           geom.Box[float64]
	}
	rig.Must(t, json.Unmarshal(content, &stills))
	const road, unknown = 1, 255
	model := open(t)
	var pixels, pedestrians rig.Tally
	for name, people := range stills {
		mask, truth := find(t, model, read(t, rig.Data(t, "camvid/"+name+".jpg"))), read(t, rig.Data(t, "camvid/"+name+".png"))
		for i := range truth.Width * truth.Height {
			x, y := float64(i%truth.Width)+0.5, float64(i/truth.Width)+0.5
			if class := truth.Pix[3*i]; class != unknown {
				pixels.Add(class == road, mask.At(x/float64(truth.Width), y/float64(truth.Height)) > 0.5)
			}
		}
		for _, person := range people {
			if person.Agent == "Ped" {
				pedestrians.Add(person.Ground == "road", mask.Under(person.Box) > 0.5)
			}
		}
	}
	iou := pixels.TruePositives / (pixels.TruePositives + pixels.FalsePositives + pixels.FalseNegatives)
	t.Logf("road IoU %.3f; pedestrians on the road: %v", iou, &pedestrians)
	if !(iou >= 0.85 && pedestrians.Balanced() >= 0.8) {
		t.Error("want an IoU of 0.85 and a balanced accuracy of 0.8")
	}
}

func BenchmarkFind(b *testing.B) {
	p := picture.RGB{Width: 691, Height: 389, Pix: make([]byte, 3*691*389)}
	for name, model := range map[string]*Model{"int8": open(b), "float32": openFloat(b)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				find(b, model, p)
			}
		})
	}
}
