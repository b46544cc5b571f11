// Package decode turns a video, a folder of frames or a camera into resampled,
// resized and encoded frames.
//
// FFmpeg and OpenCV run in a child process, because a read that hangs in C cannot be
// cancelled and a C++ exception ends the process that it is thrown in. Only
// the child needs cgo.
package decode

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"roadstream/internal/media/picture"
)

var (
	// ErrTruncated matches the error that ends a file which is cut short or damaged. The frames that it
	// has have been delivered.
	ErrTruncated = errors.New("the file is cut short")
	// ErrSystem matches an error of the disk or the machine: a file that could not be opened or read, or a
	// decoder that died or hung. It says nothing about the footage, so another try may succeed.
	ErrSystem = errors.New("the disk or the machine failed")
)

// A systemError matches [ErrSystem], and keeps its own words.
type systemError struct{ error }

func (e systemError) Unwrap() []error { return []error{e.error, ErrSystem} }

// Options say what to decode, and how.
type Options struct {
	// Input is a video file, a folder of numbered frames, a URL or a V4L2 device.
	Input string
	// Track picks one of a file's video tracks, from 0.
	Track int
	// FPS is the most frames to take each second; 0 takes them all.
	FPS float64
	// SourceFPS is the rate of a source whose frames have no timestamps. If it is 0, a raw stream
	// is at its own rate or at 25, and a folder is at FPS or at 12.
	SourceFPS float64
	// OnlyRecording refuses a URL that turns out to be live, without waiting for a frame.
	OnlyRecording bool
	// Width and Height are the frames' size; 0 means picture.NetworkSize.
	Width, Height int
	// FindPicture looks for black bars, and allows for pixels that are not square. Width and Height are then
	// the size of the picture inside the bars, which the frames keep. Only [Probe] looks beyond the first frame.
	FindPicture bool
	// UpsideDown turns the frames by half a turn more than the source says.
	UpsideDown bool
	// Quality is the JPEG quality, from 1 to 100; 0 gives lossless PNG.
	Quality int
	// Approximate lets the pixels differ from the source's by about as much as JPEG changes them, to save work. While
	// nothing moves, frames repeat one Image. It needs a Quality.
	Approximate bool
	// Skip is the number of sampled frames to discard first, in order to resume.
	Skip int
	// After is the number of the last frame to discard. Those frames are not counted by Skip.
	After int
	// Origin is the offset of the file's first frame in a longer source, whose ticks of FPS are kept to.
	Origin float64
	// From is the offset of the first frame that is wanted. It is reached by seeking where that is
	// possible, which makes the frames' numbers estimates. So it is for looking at footage, not for runs.
	From float64
	// Until, if it is not 0, ends the frames before this offset. Unlike Close, it leaves the child for other work.
	Until float64
	// NoPlaylist refuses a file that would show the pictures of other files.
	NoPlaylist bool
	// Certificates is a PEM file to verify an rtsps or https server by, in place of the system's authorities.
	Certificates string
	// Packets has each frame bring the source's packets up to it, for a [Muxer]. Where they cannot be had or would
	// not show the same, as of a V4L2 device, a folder or a raw or rotated file, it brings a JPEG of itself.
	Packets bool
	// Count has [Probe] read a file through, so that Info has its true number of frames and their mean rate.
	Count bool
	// Timeout bounds the opening and each read; 0 means 30 seconds.
	Timeout time.Duration
}

// Info describes a source.
type Info struct {
	// Width and Height are the source's own, once it is turned upright.
	Width, Height int
	// PixelAspect is a pixel's width over its height, or 0 if it is square.
	PixelAspect float64
	Bars        Bars
	// FrameWidth and FrameHeight are those of every Frame.
	FrameWidth, FrameHeight int
	// FPS is the source's own rate; a mean, if it varies.
	FPS float64
	// AssumedFPS says that nothing gives the rate, so that offsets rest on a guess.
	AssumedFPS bool
	// Frames is the expected number of the source's last frame, or 0 if
	// unknown. It can be an estimate, so it is only good for showing progress.
	Frames int
	// Endless says that the source is a camera, whose end is only an outage.
	Endless bool
}

// Bars are the shares of a frame that a black bar takes at each side, and at both the top and the bottom.
type Bars struct{ Side, Top float64 }

// Aspect is the width over the height of the picture inside the bars, as it should be shown.
func (i Info) Aspect() float64 {
	width, height := i.pictureSize()
	return float64(width) / float64(max(height, 1))
}

// pictureSize is in square pixels.
func (i Info) pictureSize() (width, height int) {
	width, height = scaled(i.Width, 1-2*i.Bars.Side), scaled(i.Height, 1-2*i.Bars.Top)
	return picture.SquareSize(width, height, i.PixelAspect)
}

func scaled(pixels int, by float64) int { return int(math.Round(float64(pixels) * by)) }

// Frame is one sampled frame.
type Frame struct {
	// Number is the source's own, from 1. It rises strictly.
	Number int
	// Offset is the time since frame 1, in seconds. It rises strictly.
	Offset float64
	// Captured is when a camera took the frame. It is zero if the source comes
	// as fast as it is read.
	Captured time.Time
	// Image is a JPEG or a PNG, which the caller may keep.
	Image []byte
	// Packets are those since the last frame, if Options.Packets asks for them.
	Packets []Packet
	// Missing is set if frames are missing just before this one.
	Missing *Hole
	// Patched says that FFmpeg has met damage in this frame or an earlier one, though it may have lost none.
	Patched bool
}

// A Hole is an unbroken series of a source's frames that are missing, or cannot be decoded.
type Hole struct {
	First, Last int
	LastOffset  float64
	// Frames is how many of them would have been sampled, and at least 1.
	Frames int
	// Damaged says that damage took them. Otherwise time only jumps, as when a recording was paused.
	Damaged bool
}

func (o Options) validate() error {
	switch {
	case o.Input == "":
		return errors.New("the source's path is empty")
	case o.FPS < 0 || math.IsNaN(o.FPS) || math.IsInf(o.FPS, 0):
		return fmt.Errorf("the frame rate must be 0 or more, not %v", o.FPS)
	case !(o.SourceFPS >= 0) || math.IsInf(o.SourceFPS, 0):
		return fmt.Errorf("the source's frame rate must be 0 or more, not %v", o.SourceFPS)
	case o.Quality < 0 || o.Quality > 100:
		return fmt.Errorf("the JPEG quality must be from 1 to 100, not %d", o.Quality)
	case o.Skip < 0:
		return fmt.Errorf("cannot skip %d frames", o.Skip)
	case o.Width != 0 || o.Height != 0:
		return picture.CheckSize(o.Width, o.Height)
	}
	return nil
}

func (o Options) timeout() time.Duration { return cmp.Or(o.Timeout, defaultTimeout) }
