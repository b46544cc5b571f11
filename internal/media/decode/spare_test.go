//go:build cgo

package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"time"
)

const moving = "-f lavfi -i testsrc2=size=128x96:duration=4:rate="

func TestSkippingBFramesChangesNoSampledFrame(t *testing.T) {
	const x265 = " -c:v libx265 -preset ultrafast -x265-params log-level=none:bframes=3:b-adapt=0"
	for name, args := range map[string]string{
		"h264.mp4":    moving + "30000/1001 -x264-params b-adapt=0:open-gop=1:keyint=25",
		"h264.mkv":    moving + "60 -x264-params b-adapt=0:bframes=7",
		"hevc.mp4":    moving + "30" + x265,
		"layered.mp4": moving + "30" + x265 + ":temporal-layers=1",
		"uneven.mp4":  moving + "60 -vf select=not(mod(n\\,2))+not(mod(n\\,23)) -vsync vfr -x264-params b-adapt=0",
		"paused.mp4":  moving + "30 -vf select=not(between(n\\,61\\,80)) -vsync vfr -x264-params b-adapt=0",
	} {
		t.Run(name, func(t *testing.T) {
			path := ffmpeg(t, name, args)
			info, all := whole(t, small(path, 0))
			byNumber := map[int]Frame{}
			for _, f := range all {
				byNumber[f.Number] = f
			}
			options := small(path, 12)
			options.Origin = 60.02
			_, sampled := whole(t, options)
			for _, f := range sampled {
				if want := byNumber[f.Number]; math.Abs(f.Offset-want.Offset) > rounding || !bytes.Equal(f.Image, want.Image) ||
					f.Patched || (f.Missing == nil) != (want.Missing == nil) {
					t.Fatalf("frame %d at %v, after %+v, differs from the one at %v", f.Number, f.Offset, f.Missing, want.Offset)
				}
			}
			rate, want := info.FPS, 0
			sampler := newSampler(rate, 12)
			sampler.beginAt(options.Origin, rate)
			for _, f := range all {
				if sampler.takes(options.Origin+f.Offset) || f.Missing != nil {
					want++
				}
			}
			if len(sampled) != want {
				t.Errorf("%d frames were sampled, and not %d: %v", len(sampled), want, numbers(sampled))
			}
		})
	}
}

func TestFramesKeepTheirNumbersWhereTrimmedPiecesOverlap(t *testing.T) {
	uncut := ffmpeg(t, "a.mp4", "-f lavfi -i testsrc2=size=96x64:duration=6:rate=30 -x264-params b-adapt=0:keyint=90:scenecut=0")
	piece := "file '" + ffmpeg(t, "piece.mp4", "-ss 1 -i "+uncut+" -t 3.1 -c copy") + "'\n"
	path := ffmpeg(t, "joined.mp4", "-f concat -safe 0 -i "+write(t, t.TempDir(), "list", []byte(piece+piece))+" -c copy")
	_, all := whole(t, small(path, 0))
	_, sampled := whole(t, small(path, 12))
	if last := sampled[len(sampled)-1]; last.Number < len(all)-3 || !bytes.Equal(last.Image, all[last.Number-1].Image) {
		t.Errorf("the last of %d frames to be sampled is number %d", len(all), last.Number)
	}
}

func TestAnEditListMayEndAmongSkippedFrames(t *testing.T) {
	file := read(t, ffmpeg(t, "a.mp4", "-f lavfi -i testsrc2=size=96x64:duration=10:rate=30 -x264-params b-adapt=0:bframes=16:b-pyramid=0"))
	const toDuration = 12 // from the box's name
	binary.BigEndian.PutUint32(file[bytes.LastIndex(file, []byte("elst"))+toDuration:], 7900)
	if _, frames := whole(t, small(write(t, t.TempDir(), "cut.mp4", file), 1)); len(frames) != 8 {
		t.Errorf("the frames are %v", numbers(frames))
	}
}

func TestUnsampledBFramesAreNotDecoded(t *testing.T) {
	src, err := openFile(Options{Input: ffmpeg(t, "b.mp4", moving+"30 -x264-params b-adapt=0")})
	if err != nil {
		t.Fatal(err)
	}
	defer release(src)
	last, _ := src.step()
	src.(*video).spareUnsampled(newSampler(30, 12), 0)
	decoded := 1
	for frame, err := src.step(); err == nil; frame, err = src.step() {
		last, decoded = frame, decoded+1
	}
	if last.Number != 120 || decoded > 100 {
		t.Errorf("%d frames were decoded, and the last is number %d", decoded, last.Number)
	}
}

func TestFiltersAreSkippedOnlyWhereShrinkingHidesIt(t *testing.T) {
	path := ffmpeg(t, "large.mp4", "-f lavfi -i testsrc2=size=640x480:duration=1 -crf 30")
	for width, most := range map[int]float64{320: 0, 128: 2} {
		options := Options{Input: path, Width: width, Height: width * 3 / 4, Quality: 95}
		_, exact := whole(t, options)
		options.Approximate = true
		_, quick := whole(t, options)
		a, b := pixels(t, exact[24].Image).Pix, pixels(t, quick[24].Image).Pix
		var mean float64
		for i := range a {
			mean += math.Abs(float64(a[i])-float64(b[i])) / float64(len(a))
		}
		if mean > most || mean == 0 && most > 0 {
			t.Errorf("at a width of %d, pixels differ by %.2f levels", width, mean)
		}
	}
}

func TestSkippingBFramesHidesNoLoss(t *testing.T) { damageWhileSkipping(t, 1, 8) }

func TestSoakDamageWhileSkipping(t *testing.T) {
	if os.Getenv("ROADSTREAM_SOAK") == "" {
		t.Skip("make soak runs this")
	}
	damageWhileSkipping(t, uint64(time.Now().UnixNano()), 150)
}

func damageWhileSkipping(t *testing.T, seed uint64, rounds int) {
	t.Log("seed", seed)
	const rate, halfSecond = 30, 15
	// Only a plain MP4 keeps its frames' times away from the damage.
	for name, miscount := range map[string]float64{"plain.mp4": 1.5, "fragments.mp4": halfSecond, "a.mkv": halfSecond} {
		file := read(t, ffmpeg(t, name, pattern("rate=30:duration=6")+containers[name]+" -x264-params b-adapt=0 -threads 1"))
		random := rand.New(rand.NewPCG(seed, 0))
		for range rounds {
			damaged, from := bytes.Clone(file), len(file)/3+random.IntN(len(file)/2)
			to := min(from+1+random.IntN(len(file)>>(2+random.IntN(7))), len(file)*9/10)
			clear(damaged[from:to])
			frames, err := decodeAll(t, small(write(t, t.TempDir(), name, damaged), 12))
			last := 0
			for _, f := range frames {
				if f.Missing != nil && f.Missing.First-last < halfSecond {
					last = f.Missing.Last
				}
				if f.Number-last > halfSecond || math.Abs(f.Offset*rate+1-float64(f.Number)) >= miscount {
					t.Fatalf("%s, zeroed from %d to %d: frame %d at %v follows frame %d", name, from, to, f.Number, f.Offset, last)
				}
				last = f.Number
			}
			if errors.Is(err, io.EOF) && 6*rate-last >= halfSecond {
				t.Fatalf("%s, zeroed from %d to %d, ends in silence after frame %d", name, from, to, last)
			}
		}
	}
}
