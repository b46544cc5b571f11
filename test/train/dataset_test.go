// Package train_test trains heads with the real binary, and uses what it writes.
package train_test

import (
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"roadstream/internal/perception/model/seeded"
	"roadstream/rules"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type object = map[string]any

// dataset gathers annotations in ROAD's layout.
type dataset struct {
	folder string
	videos map[string]object
}

func newDataset(t testing.TB) dataset { return dataset{t.TempDir(), map[string]object{}} }

var groupKeys = [3]string{"agent", "action", "loc"}

func (d dataset) add(video, split string, frame int, track string, box [4]float64, labels ...string) {
	if d.videos[video] == nil {
		d.videos[video] = object{"split_ids": []string{split}, "frames": map[int]object{}}
	}
	frames := d.videos[video]["frames"].(map[int]object)
	if frames[frame] == nil {
		frames[frame] = object{"annotated": 1, "annos": object{}}
	}
	annotation := object{"box": box, "tube_uid": track}
	for _, name := range labels {
		label, _ := rules.Index(name)
		key := groupKeys[rules.GroupOf(label)] + "_ids"
		ids, _ := annotation[key].([]int)
		annotation[key] = append(ids, label-[3]int{0, 10, 29}[rules.GroupOf(label)])
	}
	frames[frame]["annos"].(object)[track] = annotation
}

func (d dataset) annotations() string { return filepath.Join(d.folder, "road_trainval_v1.0.json") }

func (d dataset) save(t testing.TB) {
	file := object{"db": d.videos}
	for label := range rules.NumLabels {
		key := "all_" + groupKeys[rules.GroupOf(label)] + "_labels"
		names, _ := file[key].([]string)
		file[key] = append(names, rules.Name(label))
	}
	content, err := json.Marshal(file)
	rig.Must(t, err, os.WriteFile(d.annotations(), content, 0o600))
}

// swatches are the generated agents. A colour says all that there is to know of one.
var swatches = []struct {
	colour        color.RGBA
	width, height int
	labels        []string
}{
	{color.RGBA{230, 30, 30, 255}, 22, 46, []string{"Ped", "Stop", "Pav"}},
	{color.RGBA{30, 220, 40, 255}, 46, 22, []string{"Car", "MovAway", "VehLane"}},
	{color.RGBA{40, 60, 240, 255}, 32, 32, []string{"TL", "Red"}},
}

// paint makes videos in which two swatches move to new anchors every eight frames. With blur, each is
// mixed with up to that share of another's colour, so that a model has cause to doubt.
func paint(t testing.TB, clips map[string]int, blur float64) dataset {
	const width, height = 128, 96
	d, random := newDataset(t), rand.New(rand.NewPCG(1, 2))
	for _, split := range []string{"train_1", "val_1", "test"} {
		folder := filepath.Join(d.folder, "rgb-images", split)
		rig.Must(t, os.MkdirAll(folder, 0o700))
		for clip := range clips[split] {
			picture := image.NewRGBA(image.Rect(0, 0, width, height))
			draw.Draw(picture, picture.Rect, image.NewUniform(color.Gray{uint8(100 + random.IntN(40))}), image.Point{}, draw.Src)
			for half := range 2 {
				s, other, share := swatches[random.IntN(3)], swatches[random.IntN(3)].colour, blur*random.Float64()
				mix := func(a, b uint8) uint8 { return uint8(float64(a)*(1-share) + float64(b)*share) }
				at := image.Rect(0, 0, s.width, s.height).Add(image.Pt(28+56*half+8*random.IntN(3)-s.width/2, 28+8*random.IntN(6)-s.height/2))
				draw.Draw(picture, at, image.NewUniform(color.RGBA{mix(s.colour.R, other.R), mix(s.colour.G, other.G), mix(s.colour.B, other.B), 255}), image.Point{}, draw.Src)
				box := [4]float64{float64(at.Min.X) / width, float64(at.Min.Y) / height, float64(at.Max.X) / width, float64(at.Max.Y) / height}
				for frame := range 8 {
					d.add(split, split, 8*clip+frame+1, fmt.Sprint(clip, "-", half), box, s.labels...)
				}
			}
			for frame := range 8 {
				file, err := os.Create(filepath.Join(folder, fmt.Sprintf("%05d.png", 8*clip+frame+1)))
				rig.Must(t, err, png.Encode(file, picture), file.Close())
			}
		}
	}
	d.save(t)
	return d
}

// frozen is a slim seeded network whose boxes are its anchors, since that layer is not trained.
func frozen(t testing.TB) string {
	weights, path := seeded.Network{Slim: true}.Weights(), filepath.Join(t.TempDir(), "seeded.safetensors")
	for _, name := range []string{"reg_heads.6.weight", "reg_heads.6.bias", "cls_heads.6.weight"} {
		clear(weights[name].Data)
	}
	for i := range weights["cls_heads.6.bias"].Data {
		weights["cls_heads.6.bias"].Data[i] = -3
	}
	rig.Must(t, weights.Save(path))
	return path
}

// walkers makes annotations alone: pedestrians who stand, or cross either way.
func walkers(t testing.TB, videos int) dataset {
	d, random := newDataset(t), rand.New(rand.NewPCG(3, 4))
	for video := range videos {
		for track := range 9 {
			x, y, height := 0.45+0.1*random.Float64(), 0.3+0.2*random.Float64(), 0.15+0.1*random.Float64()
			for frame := 1; frame <= 24; frame++ {
				x += float64(track%3-1) * height * 0.75 / 12
				d.add(fmt.Sprint("v", video), "all", frame, fmt.Sprint(track), [4]float64{x - height/7, y, x + height/7, y + height},
					"Ped", []string{"XingFmRht", "Stop", "XingFmLft"}[track%3], []string{"VehLane", "Pav", "VehLane"}[track%3])
			}
		}
	}
	d.save(t)
	return d
}
