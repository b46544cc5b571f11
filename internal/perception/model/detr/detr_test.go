//go:build cgo

package detr

import (
	"image/jpeg"
	"os"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/test/checkout"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	os.Exit(m.Run())
}

func open(t testing.TB) (*Detector, *inference.Session) {
	t.Helper()
	detector, err := Load(t.Context(), hub.Options{Progress: os.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	model, err := detector.Graph(layer.Options{ForCPU: true})
	if err != nil {
		t.Fatal(err)
	}
	session, err := inference.Open(model, inference.Options{Device: inference.CPU})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return detector, session
}

// photo reads a sample of Debian's opencv-doc package.
func photo(t testing.TB, name string) picture.RGB {
	t.Helper()
	file, err := os.Open(checkout.Path("out", "photos", name))
	if err != nil {
		t.Fatalf("%v: run make samples", err)
	}
	defer func() { _ = file.Close() }()
	decoded, err := jpeg.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	frame := picture.RGB{Width: decoded.Bounds().Dx(), Height: decoded.Bounds().Dy()}
	for y := range frame.Height {
		for x := range frame.Width {
			r, g, b, _ := decoded.At(x, y).RGBA()
			frame.Pix = append(frame.Pix, byte(r>>8), byte(g>>8), byte(b>>8))
		}
	}
	return frame
}

func blank(width, height int) picture.RGB {
	return picture.RGB{Width: width, Height: height, Pix: make([]byte, 3*width*height)}
}

func TestRealNetwork(t *testing.T) {
	rig.Slow(t)
	detector, graph := open(t)
	footballer := photo(t, "messi5.jpg")
	unread := picture.RGB{}
	clip := []picture.RGB{footballer, photo(t, "licenseplate_motion.jpg"), photo(t, "leuvenA.jpg"), blank(1, 1), footballer, unread}
	seen, err := detector.Detect(graph, clip, 5)
	if err != nil || len(seen) != 5 {
		t.Fatalf("%d frames, %v", len(seen), err)
	}

	// The place is model-labelled, from the picture.
	player := box{0.13, 0.18, 0.83, 0.98}
	if !slices.ContainsFunc(seen[0].Boxes, func(b wire.Box) bool { return b.Scores[labelset.MustIndex("Ped")] > 0.9 && boxOf(b).IoU(player) > 0.85 }) {
		t.Errorf("no footballer in %v", seen[0].Boxes)
	}
	if got := predicted(seen[1].Boxes); !slices.Equal(got, []string{"Car"}) {
		t.Errorf("the car is %v", got)
	}
	if got := predicted(slices.Concat(seen[2].Boxes, seen[3].Boxes)); got != nil {
		t.Errorf("an empty street and a black dot are %v", got)
	}
	if !slices.EqualFunc(seen[0].Boxes, seen[4].Boxes, func(a, b wire.Box) bool { return a.Corners == b.Corners && a.Agentness == b.Agentness }) {
		t.Error("the same frame gave different boxes after frames of other sizes")
	}

	if _, err := detector.Detect(graph, []picture.RGB{{Width: 4, Height: 4, Pix: make([]byte, 47)}}, 1); err == nil {
		t.Error("took a short frame")
	}
	if _, err := detector.Detect(graph, clip[:1], 2); err == nil {
		t.Error("answered for a frame that is not there")
	}
}

func TestFolderWithoutWeights(t *testing.T) {
	folder := t.TempDir()
	if _, err := Load(t.Context(), hub.Options{Folder: folder}); err == nil || !strings.Contains(err.Error(), folder) {
		t.Errorf("got %v", err)
	}
}
