//go:build cgo

package decode

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"gocv.io/x/gocv"

	"roadstream/internal/media/address"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
)

// A source yields its frames in order. Stepping and fetching are apart, so
// that a frame which is not wanted costs as little as it can.
type source interface {
	// describe gives the source's rate, length, pixels' shape and whether it is endless, and how to turn it upright.
	describe() (Info, orientation)
	// step moves to the next frame, which has no Image yet. It returns io.EOF after the last.
	step() (Frame, error)
	// fetch takes hold of the current frame. Its result does the rest of the
	// work, on any goroutine, and gives BGR pixels that the caller closes. They
	// will be resized to the given size, if it is not 0, which a source may do itself.
	fetch(width, height int) func() (gocv.Mat, error)
}

// openReader picks the way to read frames by the form of the input.
func openReader(o Options) (source, error) {
	switch {
	case address.IsURL(o.Input):
		return openNetwork(o)
	case address.IsDevice(o.Input):
		return openDevice(o.Input)
	}
	stat, err := os.Stat(o.Input)
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case stat.IsDir():
		return openFolder(o)
	case !stat.Mode().IsRegular():
		return nil, errors.New("not a video file or a folder of frames")
	case stat.Size() == 0:
		return nil, errors.New("the file is empty")
	}
	return openFile(o)
}

// withoutPath leaves naming the input to the parent.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// A pending message waits for the work on it to finish.
type pending func() (message, error)

// stream sends the source's Info and then its frames. While one frame is decoded, a few before it are
// resized and encoded. After an error, or any source but a sound file or a folder, the process is to end.
func stream(r request, send func(message)) (clean bool, err error) {
	o := r.Options
	src, err := openReader(o)
	if err != nil {
		return false, err
	}
	if v, isVideo := src.(*video); isVideo && o.NoPlaylist && v.track.isPlaylist() {
		return false, errors.New("it is a playlist, and only the files that the events name are shown")
	}
	queue := make(chan pending, 4)
	go func() {
		err := produce(src, o, r.Probe, queue)
		queue <- func() (message, error) { return message{}, err }
	}()
	for {
		m, err := (<-queue)()
		if errors.Is(err, io.EOF) {
			return release(src), nil
		} else if err != nil {
			return false, err
		}
		send(m)
	}
}

// release reports whether a source has left nothing open.
func release(src source) bool {
	if v, isVideo := src.(*video); isVideo && v.file != nil {
		v.close()
		return true
	}
	_, isFolder := src.(*folder)
	return isFolder
}

// produce queues messages until the source ends, and returns why it did.
func produce(src source, o Options, probe bool, queue chan<- pending) error {
	frame, err := src.step()
	if errors.Is(err, io.EOF) {
		return errors.New("no frame in it can be decoded")
	} else if err != nil {
		return err
	}
	busy := func() { queue <- func() (message, error) { return message{}, nil } }
	info, shape, err := measure(src, o, probe, busy)
	if err != nil {
		return err
	}
	first := message{Info: &info}
	if v, isVideo := src.(*video); isVideo {
		first.Found = &finding{Header: v.header}
		if probe && o.Count {
			v.count(&info)
		}
	}
	queue <- func() (message, error) { return first, nil }
	if probe {
		return io.EOF
	}

	sampler := newSampler(info.FPS, o.FPS)
	sampler.beginAt(o.Origin, info.FPS)
	if s, seeks := src.(seeker); seeks && o.From > frame.Offset {
		s.seek(o.From)
	} else if v, isVideo := src.(*video); isVideo {
		v.spareUnsampled(sampler, o.Origin)
	}
	var held *holder
	if o.Approximate {
		held = new(holder)
	}
	sampled, lastSent, packets := 0, time.Now(), packetsOf(src, o, info)
	for ; err == nil; frame, err = src.step() {
		if o.Until > 0 && frame.Offset >= o.Until {
			return io.EOF
		}
		wanted := sampler.takes(o.Origin + frame.Offset)
		if hole := frame.Missing; hole != nil {
			wanted = true // to carry the hole
			if o.FPS > 0 && o.FPS < info.FPS {
				hole.Frames = max(1, int(math.Round(float64(hole.Frames)*o.FPS/info.FPS)))
			}
		}
		due := wanted && frame.Offset >= o.From && frame.Number > o.After
		if due {
			sampled++
		}
		switch {
		case due && sampled > o.Skip:
			queue <- start(frame, shape.take(src), packets(frame), held)
		case wanted && held != nil: // a run that resumes must hold the same images
			queue <- discarded(start(frame, shape.take(src), noPackets, held))
		case time.Since(lastSent) > o.timeout()/100:
			busy()
		default:
			continue
		}
		lastSent = time.Now()
	}
	return err
}

// measure settles the frames' size from the current frame. A probe may move on from that.
func measure(src source, o Options, probe bool, busy func()) (Info, shaper, error) {
	first, err := src.fetch(0, 0)()
	if err != nil {
		return Info{}, shaper{}, err
	}
	defer first.Close()
	info, turn := src.describe()
	if o.UpsideDown {
		turn.flipX, turn.flipY = !turn.flipX, !turn.flipY
	}
	if turn.transpose && info.PixelAspect > 0 {
		info.PixelAspect = 1 / info.PixelAspect
	}
	info.Width, info.Height = turn.size(first.Cols(), first.Rows())
	width, height := info.Width, info.Height
	if o.FindPicture {
		var finder barFinder
		if finder.add(first); probe && !info.Endless {
			finder.lookAhead(src, info, busy)
		}
		info.Bars = finder.bars(turn)
		width, height = info.pictureSize()
	}
	if width, height = picture.NetworkSize(width, height); o.Width > 0 {
		width, height = o.Width, o.Height
	}
	info.FrameWidth, info.FrameHeight = withBars(width, info.Bars.Side), withBars(height, info.Bars.Top)
	shape := shaper{width: info.FrameWidth, height: info.FrameHeight, turn: turn, quality: o.Quality}
	return info, shape, picture.CheckSize(info.Width, info.Height)
}

// withBars adds to a picture's side two bars of whole pixels, which each take a share of the result.
func withBars(side int, share float64) int { return side + 2*scaled(side, share/(1-2*share)) }

// A shaper resizes, turns and encodes frames.
type shaper struct {
	width, height int
	turn          orientation
	quality       int
}

// start fills in the frame's image and packets in the background. Held may be nil.
func start(f Frame, encode func() ([]byte, error), packets func() ([]Packet, error), held *holder) pending {
	done := make(chan error, 1)
	go func() {
		var errs [2]error
		f.Image, errs[0] = encode()
		f.Packets, errs[1] = packets()
		done <- cmp.Or(errs[:]...)
	}()
	return func() (message, error) {
		err := <-done
		if err == nil && held != nil {
			f.Image = held.hold(f.Offset, f.Image)
		}
		return message{Frame: &f}, err
	}
}

// discarded ignores an error, as one that mattered would have ended the run which is now resumed.
func discarded(work pending) pending {
	return func() (message, error) {
		_, _ = work()
		return message{}, nil
	}
}

func noPackets() ([]Packet, error) { return nil, nil }

// take takes hold of the current frame. Its result does the rest of the work, on any goroutine.
func (s shaper) take(src source) func() ([]byte, error) {
	if planar, is := src.(interface{ shrunk(w, h int) *planes }); is && s.quality > 0 && s.turn == (orientation{}) {
		if p := planar.shrunk(s.width, s.height); p != nil {
			return func() ([]byte, error) { return p.jpeg(s.quality), nil }
		}
	}
	pixels := src.fetch(s.turn.size(s.width, s.height))
	return func() ([]byte, error) {
		m, err := pixels()
		if err != nil {
			return nil, err
		}
		defer m.Close()
		return s.shape(m)
	}
}

func (s shaper) shape(m gocv.Mat) ([]byte, error) {
	// Resizing comes first, which leaves fewer pixels to turn.
	if w, h := s.turn.size(s.width, s.height); w != m.Cols() || h != m.Rows() {
		resized := cvimage.ResizeMat(m, w, h)
		defer resized.Close()
		m = resized
	}
	s.turn.apply(&m)

	format, params := gocv.JPEGFileExt, []int{gocv.IMWriteJpegQuality, s.quality}
	if s.quality == 0 {
		// OpenCV's fastest setting, which naming a compression level would turn off.
		format, params = gocv.PNGFileExt, []int{gocv.IMWritePngStrategy, gocv.IMWritePngStrategyRle}
	}
	encoded, err := gocv.IMEncodeWithParams(format, m, params)
	if err != nil {
		return nil, err
	}
	defer encoded.Close()
	return bytes.Clone(encoded.GetBytes()), nil
}
