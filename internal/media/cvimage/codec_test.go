//go:build cgo

package cvimage

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"roadstream/internal/media/picture"
)

func encoded(t *testing.T, m image.Image) map[string][]byte {
	t.Helper()
	var j, p bytes.Buffer
	if err := jpeg.Encode(&j, m, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	if err := png.Encode(&p, m); err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{"jpeg": j.Bytes(), "png": p.Bytes()}
}

func filled(m draw.Image, c color.Color) image.Image {
	draw.Draw(m, m.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	return m
}

func TestDecodeGivesRGB(t *testing.T) {
	bounds, orange := image.Rect(0, 0, 33, 17), color.RGBA{250, 120, 10, 255}
	var wg sync.WaitGroup
	for m, want := range map[image.Image][3]int{
		filled(image.NewRGBA(bounds), orange):         {250, 120, 10},
		filled(image.NewRGBA64(bounds), orange):       {250, 120, 10},
		filled(image.NewGray(bounds), color.Gray{90}): {90, 90, 90},
	} {
		for format, data := range encoded(t, m) {
			wg.Go(func() {
				p, err := Decode(data)
				if err != nil || p.Width != 33 || p.Height != 17 || len(p.Pix) != 33*17*3 {
					t.Errorf("%T as %s: %d×%d, %v", m, format, p.Width, p.Height, err)
				}
				for i, v := range p.Pix {
					if d := int(v) - want[i%3]; d < -2 || d > 2 {
						t.Errorf("%T as %s: byte %d is %d, want %d", m, format, i, v, want[i%3])
						return
					}
				}
			})
		}
	}
	wg.Wait()
}

func TestDecodeGivesOpenCVsPixels(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 67, 35))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	data := encoded(t, noise)["jpeg"]
	p, err := Decode(data)
	m, matErr := DecodeMat(data)
	if err != nil || matErr != nil {
		t.Fatal(err, matErr)
	}
	defer m.Close()
	for i, bgr := range m.ToBytes() {
		if rgb := p.Pix[i+2-2*(i%3)]; rgb != bgr {
			t.Fatalf("byte %d is %d, and OpenCV's is %d", i, rgb, bgr)
		}
	}
}

func TestDecodeRefusesEveryPrefix(t *testing.T) {
	for format, data := range encoded(t, image.NewGray(image.Rect(0, 0, 16, 16))) {
		for n := range len(data) - 4 { // a PNG ends with a checksum of nothing
			if _, err := Decode(data[:n]); err == nil {
				t.Fatalf("%d bytes of a %s of %d decoded", n, format, len(data))
			}
		}
	}
}

func TestDecodeRefusesMoreThan8K(t *testing.T) {
	for format, data := range encoded(t, image.NewGray(image.Rect(0, 0, 9000, 1))) {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), "8K") {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestDecodeSurvivesDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for format, data := range encoded(t, filled(image.NewRGBA(image.Rect(0, 0, 16, 16)), color.White)) {
		for range 50 {
			damaged := bytes.Clone(data)
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			if p, err := Decode(damaged); err == nil && (p.Width == 0 || len(p.Pix) != 3*p.Width*p.Height) {
				t.Fatalf("%s: %d×%d in %d bytes", format, p.Width, p.Height, len(p.Pix))
			}
		}
	}
}

func TestResizeAveragesAreas(t *testing.T) {
	// Bilinear sampling would see only the middle pixel.
	p := picture.RGB{Width: 3, Height: 1, Pix: []byte{90, 0, 3, 0, 30, 3, 0, 0, 3}}
	if got := Resize(p, 1, 1); got.Width != 1 || got.Height != 1 || !bytes.Equal(got.Pix, []byte{30, 10, 3}) {
		t.Errorf("got %+v", got)
	}
}
