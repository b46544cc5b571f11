//go:build cgo

package imported

import (
	"image"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/rules"
	"roadstream/test/checkout"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	os.Exit(m.Run())
}

type box = geom.Box[float32]

// The small models take 128×128, which makes 16² + 8² + 4² cells.
const side, cells = 128, 336

func field(to []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), value)
}

// save writes a graph, with metadata as pairs of key and value.
func save(t *testing.T, g *onnx.Graph, metadata ...string) string {
	content := g.Encode().Bytes
	for pair := range slices.Chunk(metadata, 2) {
		content = field(content, 14, field(field(nil, 1, []byte(pair[0])), 2, []byte(pair[1])))
	}
	return rig.File(t, "model.onnx", string(content))
}

// rowsOf makes a table whose rows all begin as background does.
func rowsOf(rows, columns int, background ...float32) table {
	t := table{rows, columns, make([]float32, rows*columns)}
	for i := range rows {
		copy(t.row(i), background)
	}
	return t
}

func (t table) with(row int, values ...float32) table {
	copy(t.row(row), values)
	return t
}

// yolo always answers with the same table.
func yolo(kind onnx.Type, batch int, answer table) *onnx.Graph {
	g := onnx.New("yolo")
	g.Input("images", kind, batch, 3, side, side)
	g.Output("output", g.Cast(g.Floats(slices.Repeat(answer.values, batch), batch, answer.rows, answer.columns), kind), kind)
	return g
}

// transformer has three queries. Only the first finds something, in the middle of the picture.
func transformer(logits table, mask ...onnx.Dim) *onnx.Graph {
	g := onnx.New("transformer")
	g.Input("pixel_values", onnx.Float, "batch", "channels", "height", "width")
	if mask != nil {
		g.Input("pixel_mask", onnx.Int64, mask...)
	}
	g.Output("pred_boxes", g.Floats(rowsOf(3, 4, 0.5, 0.5, 0.25, 0.5).values, 1, 3, 4), onnx.Float)
	g.Output("logits", g.Floats(logits.values, 1, 3, logits.columns), onnx.Float)
	return g
}

// withWeight adds a weight that no node reads.
func withWeight(t *testing.T, path, name string, length int) string {
	tensor := protowire.AppendVarint([]byte{1 << 3}, uint64(length))
	tensor = field(field(append(tensor, 2<<3, byte(onnx.Float)), 8, []byte(name)), 9, make([]byte, 4*length))
	content := []byte(rig.Content(path))
	for at := 0; ; {
		number, _, size := protowire.ConsumeField(content[at:])
		if number == 7 {
			graph, _ := protowire.ConsumeBytes(content[at+1:])
			return rig.File(t, "model.onnx", string(field(content[:at:at], 7, field(graph, 5, tensor))))
		}
		at += size
	}
}

// rfDETR is as Roboflow exports it, and finds what transformer does.
func rfDETR(logits table) *onnx.Graph {
	g := onnx.New("rf")
	g.Input("input", onnx.Float, 1, 3, side, side)
	g.Output("dets", g.Floats(rowsOf(3, 4, 0.5, 0.5, 0.25, 0.5).values, 1, 3, 4), onnx.Float)
	g.Output("labels", g.Floats(logits.values, 1, 3, logits.columns), onnx.Float)
	return g
}

// ranked is as D-FINE's authors export it: it scales its boxes by the width and the height that it is told.
func ranked(class int) *onnx.Graph {
	g := onnx.New("ranked")
	g.Input("images", onnx.Float, "N", 3, side, 2*side)
	size := g.Cast(g.Input("orig_target_sizes", onnx.Int64, "N", 2), onnx.Float)
	g.Output("labels", g.Ints([]int{class, 0}, 1, 2), onnx.Int64)
	corners := g.Floats([]float32{0.375, 0.25, 0.625, 0.75, 0, 0, 0.1, 0.1}, 1, 2, 4)
	g.Output("boxes", g.Mul(corners, g.Concat(1, size, size)), onnx.Float)
	g.Output("scores", g.Floats([]float32{0.95, 0.01}, 1, 2), onnx.Float)
	return g
}

func logits(columns, found int, noObject float32) table {
	t := table{3, columns, slices.Repeat([]float32{-9}, 3*columns)}
	t.row(0)[found], t.row(1)[columns-1], t.row(2)[columns-1] = 9, noObject, noObject
	return t
}

func filled(width, height int, colour ...byte) picture.RGB {
	return picture.RGB{Width: width, Height: height, Pix: slices.Repeat(colour, width*height)}
}

// spy notes the first input of a run.
type spy struct {
	*inference.Session
	fed inference.Tensor
}

func (s *spy) Run(inputs ...inference.Tensor) ([]inference.Tensor, error) {
	s.fed = inputs[0]
	return s.Session.Run(inputs...)
}

func start(t *testing.T, path, classes string) (*Detector, *spy) {
	t.Helper()
	d, err := Load(path, classes)
	rig.Must(t, err)
	model, err := d.Graph(layer.Options{})
	rig.Must(t, err)
	session, err := inference.Open(model, inference.Options{Device: inference.CPU, Threads: 1})
	rig.Must(t, err)
	t.Cleanup(session.Close)
	return d, &spy{Session: session}
}

func see(t *testing.T, d *Detector, graph *spy, frame picture.RGB) []wire.Box {
	t.Helper()
	found, err := d.Detect(graph, []picture.RGB{frame}, 1)
	rig.Must(t, err)
	return found[0].Boxes
}

func expectOne(t *testing.T, boxes []wire.Box, agent string, want box) {
	t.Helper()
	if len(boxes) != 1 || rules.Name(boxes[0].Agent()) != agent || boxes[0].Agentness < 0.9 || want.IoU(boxes[0].Corners) < 0.99 {
		t.Errorf("got %v, want one %s at %v", boxes, agent, want)
	}
}

func TestLayouts(t *testing.T) {
	// Each YOLO finds a car from (48, 40) to (64, 56), and most find it twice.
	decoded := func(rows int) table {
		return rowsOf(rows, 7, 120, 120, 8, 8).with(3, 56, 48, 16, 16, 0.95, 0, 0.95).with(4, 57, 48, 16, 16, 0.8, 0, 0.8)
	}
	raw := rowsOf(cells, 7).with(256+2*8+3, 0.5, 1, 0, 0, 0.95, 0, 0.95) // at stride 16, row 2 and column 3
	columns := func(classes int) table {
		t := rowsOf(cells, 4+classes, 120, 120, 8, 8).with(3, 56, 48, 16, 16).with(4, 57, 48, 16, 16)
		t.row(3)[4+min(2, classes-1)], t.row(4)[4+min(2, classes-1)] = 0.9, 0.8
		return t.transposed()
	}
	suppressed := rowsOf(300, 6).with(0, 48, 40, 64, 56, 0.9, 2).with(1, 0, 40, 30, 90, 0.9, 16)

	type places struct{ wide, upright box }
	fromCorner := places{box{0.375, 0.625, 0.5, 0.875}, box{0.75, 0.3125, 1, 0.4375}}
	fromCentre := places{box{0.375, 0.125, 0.5, 0.375}, box{0.25, 0.3125, 0.5, 0.4375}}
	middle := places{box{0.375, 0.25, 0.625, 0.75}, box{0.375, 0.25, 0.625, 0.75}}
	// The frame is orange. These are the three planes at the input's centre, or just before it.
	bgr, unit, normalised := []float32{0, 51, 255}, []float32{1, 0.2, 0}, []float32{2.249, -1.143, -1.804}
	fixed, own := image.Pt(side, side), image.Pt(200, 400)
	having := func(weight string, classes int) string {
		return withWeight(t, save(t, transformer(logits(classes, min(3, classes-1), -5))), weight, 1)
	}
	const roboflow = `{"class_names": ["dog", "car"], "class_id_to_name": {"0": "dog", "1": "car"}}`

	for name, c := range map[string]struct {
		path, classes, family string
		places
		planes []float32
		size   image.Point // for the upright frame
	}{
		"raw YOLOX":        {save(t, yolo(onnx.Float, 1, raw)), "dog,car", "YOLOX", fromCorner, bgr, fixed},
		"decoded YOLOX":    {save(t, yolo(onnx.Float, 1, decoded(cells))), "dog,car", "YOLOX", fromCorner, bgr, fixed},
		"v5":               {save(t, yolo(onnx.Float, 1, decoded(3*cells)), "names", "['dog', 'car']"), "", "YOLOv5", fromCentre, unit, fixed},
		"v5 of one class":  {save(t, yolo(onnx.Float, 1, rowsOf(3*cells, 6, 120, 120, 8, 8).with(3, 56, 48, 16, 16, 0.95, 0.95))), "car", "YOLOv5", fromCentre, unit, fixed},
		"v8 on COCO":       {save(t, yolo(onnx.Float, 1, columns(80))), "", "YOLOv8", fromCentre, unit, fixed},
		"v8 in a batch":    {save(t, yolo(onnx.Float, 4, columns(2)), "names", `{0: "driver's seat", 1: 'Car'}`), "", "YOLOv8", fromCentre, unit, fixed},
		"v8 in float16":    {save(t, yolo(onnx.Half, 1, columns(1)), "names", "{0: 'item'}"), "car", "YOLOv8", fromCentre, nil, fixed},
		"own suppression":  {save(t, yolo(onnx.Float, 1, suppressed)), "", "YOLO with", fromCentre, unit, fixed},
		"DETR":             {save(t, transformer(logits(92, 3, 9))), "", "DETR", middle, normalised, own},
		"DETR with a mask": {save(t, transformer(logits(3, 1, 9), "batch", 64, 64)), "dog,car", "DETR", middle, normalised, own},
		"RT-DETR":          {save(t, transformer(logits(80, 2, -5), "batch", "height", "width")), "", "RT-DETR", middle, unit, usualSize},
		"Deformable DETR":  {save(t, transformer(logits(91, 3, -5))), "", "Conditional", middle, normalised, own},

		"tuned, from transformers 4": {having("model.backbone.conv_encoder.model.conv1.weight", 2), "dog,car", "Conditional", middle, normalised, own},
		"tuned Conditional DETR":     {having("model.input_projection.weight", 2), "dog,car", "Conditional", middle, normalised, own},
		"tuned Deformable DETR":      {having("model.input_proj.0.0.weight", 80), strings.Repeat("dog,", 3) + "car" + strings.Repeat(",dog", 76), "Conditional", middle, normalised, own},
		"tuned RT-DETR":              {having("model.encoder_input_proj.0.0.weight", 2), "dog,car", "RT-DETR", middle, unit, usualSize},
		"RT-DETR with COCO's ids":    {having("model.enc_score_head.bias", 91), "", "RT-DETR", middle, unit, usualSize},
		"own RF-DETR":                {save(t, rfDETR(logits(91, 3, -5))), "", "RF-DETR", middle, normalised, fixed},
		"own RF-DETR, tuned":         {save(t, rfDETR(logits(3, 1, -5)), "rfdetr_inference", roboflow), "", "RF-DETR", middle, normalised, fixed},
		"own D-FINE":                 {save(t, ranked(2)), "", "RT-DETR", middle, unit, image.Pt(2*side, side)},
	} {
		t.Run(name, func(t *testing.T) {
			d, graph := start(t, c.path, c.classes)
			if !strings.HasPrefix(d.Name(), c.family) {
				t.Errorf("taken for %s", d.Name())
			}
			expectOne(t, see(t, d, graph, filled(400, 200, 255, 51, 0)), "Car", c.wide)
			expectOne(t, see(t, d, graph, filled(200, 400, 255, 51, 0)), "Car", c.upright)
			if got := image.Pt(graph.fed.Shape[3], graph.fed.Shape[2]); got != c.size {
				t.Fatalf("fed %v, want %v", got, c.size)
			}
			for p, want := range c.planes {
				plane := graph.fed.Floats()[p*c.size.X*c.size.Y:]
				if got := plane[c.size.Y/2*c.size.X+c.size.X/2-1]; math.Abs(float64(got-want)) > 0.001 {
					t.Errorf("plane %d is %v, want %v", p, got, want)
				}
			}
		})
	}
}

// This YOLOX really looks: it finds a person in each cell of stride 32 that is redder than it is blue.
func TestOpenSizeIsTheFramesOwn(t *testing.T) {
	g := onnx.New("yolox")
	x := g.Input("images", onnx.Float, "batch", 3, "height", "width")
	red := g.Relu(g.Sub(g.Slice(x, 1, 2, 3), g.Slice(x, 1, 0, 1)))
	var levels []onnx.Value
	for _, stride := range []int{8, 16, 32} {
		mean := g.Op("AveragePool", onnx.Attrs{"kernel_shape": []int{stride, stride}, "strides": []int{stride, stride}}, red)
		objectness := g.Floats([]float32{0, 0, 0, 0, float32(stride/32) / 255, 0}, 6)
		levels = append(levels, g.Mul(g.Reshape(mean, 1, -1, 1), objectness))
	}
	g.Output("output", g.Add(g.Concat(1, levels...), g.Floats([]float32{0.5, 0.5, 0, 0, 0, 1}, 6)), onnx.Float)
	d, graph := start(t, save(t, g), "pedestrian")

	for _, c := range [][4]int{{200, 100, 224, 128}, {100, 200, 128, 224}} {
		frame := filled(c[0], c[1], 0, 0, 0)
		for i := range 32 * 32 {
			frame.Pix[3*((32+i/32)*frame.Width+64+i%32)] = 255
		}
		expectOne(t, see(t, d, graph, frame), "Ped", box{64, 32, 96, 64}.Scaled(1/float32(c[0]), 1/float32(c[1])))
		if planes := graph.fed.Floats(); !slices.Equal(graph.fed.Shape, []int{1, 3, c[3], c[2]}) || planes[len(planes)-1] != 114 {
			t.Errorf("%v: fed %v, padded with %v", c, graph.fed.Shape, planes[len(planes)-1])
		}
	}
}

func TestCentredPictureIsDrawnWhereItsBoxesAreRead(t *testing.T) {
	at := input{size: image.Pt(4, 4), stride: 2}.place(filled(8, 4, 0, 0, 0), centred)
	got := bgrBytes.planes(filled(4, 2, 0, 0, 9), at)[:16]
	if want := []float32{114, 114, 114, 114, 9, 9, 9, 9, 9, 9, 9, 9, 114, 114, 114, 114}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSuppressionMayLeaveNothing(t *testing.T) {
	g := onnx.New("empty")
	g.Input("images", onnx.Float, 1, 3, side, side)
	g.Output("output", g.Slice(g.Floats(make([]float32, 6), 1, 1, 6), 1, 0, 0), onnx.Float)
	d, graph := start(t, save(t, g), "")
	if boxes := see(t, d, graph, filled(1, 900, 0, 0, 0)); len(boxes) > 0 {
		t.Errorf("got %v", boxes)
	}
}

func TestRefusals(t *testing.T) {
	simple := func(input string, kind onnx.Type, dims ...onnx.Dim) string {
		g := onnx.New("other")
		g.Output("scores", g.Reshape(g.Input(input, kind, dims...), 1, -1), kind, 1, "n")
		return save(t, g)
	}
	three := save(t, yolo(onnx.Float, 1, rowsOf(cells, 8)))
	whole := rig.Content(three)
	huge := func(declared ...onnx.Dim) string {
		g := onnx.New("huge")
		g.Input("images", onnx.Float, 1, 3, side, side)
		g.Output("output", g.Op("ConstantOfShape", nil, g.List(1, 84, 5e6)), onnx.Float, declared...)
		return save(t, g)
	}
	for _, c := range []struct{ path, classes, want string }{
		{"absent.onnx", "", "model absent.onnx: no such file"},
		{rig.File(t, "page.onnx", "<html>Not Found</html>"), "", "not an ONNX model"},
		{rig.File(t, "half.onnx", whole[:len(whole)/2]), "", "cut short"},
		{simple("image", onnx.Float, "n", 3, 8, 8), "", "it takes image (float32 ?×3×8×8), and gives scores (float32 1×?)"},
		{simple("image", onnx.Float, 1, 8, 8, 3), "", "batch×3×height×width; it takes image (float32 1×8×8×3)"},
		{simple("frames", onnx.Uint8, 8, 8, 8, 3), "", "give the checkpoint"},
		{save(t, yolo(onnx.Float, 1, rowsOf(50, 9))), "", "[1 50 9], is in no known layout"},
		{save(t, yolo(onnx.Float, 1, rowsOf(300, 6, 0.5, 0.5, 0.2, 0.2))), "", "no known layout"},
		{save(t, yolo(onnx.Float, 1, rowsOf(cells, 85, 99, 99, 8, 8, 1))), "", "no known layout"},
		{save(t, yolo(onnx.Float, 1, rowsOf(56, cells)), "author", "Ultralytics", "task", "pose"), "", `its task is "pose"`},
		{huge(1, 84, int(5e6)), "", "[1 84 5000000] is too large"},
		{huge(), "", "is smaller than requested bytes"},
		{simple("image", onnx.Float, 9999, 3, "height", "width"), "", "[9999 3 640 640] is too large"},
		{save(t, transformer(logits(92, 3, 9), 1, 1<<40, 1<<40)), "", "is too large"},
		{withWeight(t, save(t, ranked(2)), "model.decoder.dec_score_head.5.bias", 366), "", "366 classes, and no names"},
		{save(t, rfDETR(logits(3, 1, -5))), "dog,car", `call any that is unused "none"`},
		{three, "", "3 classes, and no names"},
		{three, "car,bus", "2 names (car, bus), but the model has 3"},
		{three, "cat,dog,bicycle", "none of its classes (cat, dog, bicycle) is a road user"},
		{three, "absent.txt", "absent.txt: no such file"},
		{three, rig.File(t, "config.json", `{"model_type": "detr"}`), `"id2label"`},
	} {
		if _, err := Load(c.path, c.classes); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}

	d, graph := start(t, save(t, yolo(onnx.Float, 1, rowsOf(9, 6, 0, 0, 9, 9, 0.9, 2))), "car,bus")
	if _, err := d.Detect(graph, []picture.RGB{filled(9, 9, 0, 0, 0)}, 1); err == nil || !strings.Contains(err.Error(), "class 2") {
		t.Errorf("a class without a name gave %v", err)
	}
}

func TestDigestFollowsTheClasses(t *testing.T) {
	path := save(t, yolo(onnx.Float, 1, rowsOf(cells, 7)))
	digest := func(classes string) string { d, _ := start(t, path, classes); return d.Digest() }
	if first := digest("car,bus"); first == digest("bus,car") || first != digest("Car, Bus") {
		t.Error("the digest must change when the classes' meaning does, and only then")
	}
}

func TestRealModels(t *testing.T) {
	for name, family := range map[string]string{"yolox_nano": "YOLOX", "yolox_nano_any_size": "YOLOX", "yolo11n_int8": "YOLOv8"} {
		d, graph := start(t, rig.Data(t, "../models/"+name+".onnx"), "")
		footballer, err := cvimage.Decode([]byte(rig.Content(checkout.Path("out", "photos", "messi5.jpg"))))
		rig.Must(t, err)
		boxes, player := see(t, d, graph, footballer), box{0.13, 0.18, 0.83, 0.98} // model-labelled
		found := slices.ContainsFunc(boxes, func(b wire.Box) bool {
			return rules.Name(b.Agent()) == "Ped" && b.Agentness > 0.7 && player.IoU(b.Corners) > 0.8
		})
		if !found || !strings.HasPrefix(d.Name(), family) {
			t.Errorf("%s, taken for %s, found %v", name, d.Name(), boxes)
		}
	}
}
