package ingest

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/interchange"
	"roadstream/internal/media/decode"
	"roadstream/internal/source/gps"
)

// DefaultFPS is the rate of ROAD's videos, which the models were trained on.
const DefaultFPS = 12

// Archive is what the outputs already hold.
type Archive interface {
	// Holds asks about a track of a file. It may ask in turn, later, whether the file has GPS.
	Holds(file event.File, located func() bool) bool
}

// isHeld is for footage that has no GPS, or is asked about again.
func (o Options) isHeld(file event.File) bool {
	return o.Held != nil && o.Held.Holds(file, func() bool { return false })
}

// Options say how sources are cut into clips.
type Options struct {
	FPS           float64        // 0 takes every frame
	SourceFPS     float64        // the rate of footage without timestamps; 0 if it is not known
	Stride        int            // frames from one clip's start to the next, 1 to 8
	Width, Height int            // 0 is the network's own size
	Quality       int            // JPEG quality; 0 is lossless
	Start         time.Time      // when a file's first frame was captured, if known
	Zone          *time.Location // of the times in files' names; nil is the machine's
	Rig           string         // a prefix for the sources' names

	// Held, if set, is footage to pass over. [Open] may then return no sources and no error.
	Held Archive

	Split      string  // which videos of a dataset folder to take; empty takes all
	DatasetFPS float64 // stands for FPS in a dataset folder

	Progress interface {
		Count(task string, done, total int)
	} // optional; told as the sources are checked

	Foreign *interchange.Reading // for detections that are no dump

	Cameras *wire.Cameras // nil for ordinary dashcams
	// Certificates has a PEM file to verify a camera by, under its name, or under "" for all the others.
	Certificates map[string]string

	// Own has the options of the arguments that have their own. [Options.of] lists those that can differ.
	Own map[string]Options

	Live     bool          // plays files in real time, as cameras
	MaxLag   time.Duration // how far behind a live source may be before it sheds
	Timeout  time.Duration // how long a live source may take to open, or to give a frame
	Receiver *gps.Receiver // says where the live sources are; optional. [Open] runs it until its context ends

	certificate string      // of one argument
	gps         *gps.Reader // set by Open
	asStored    bool        // a dataset's frames are taken as its authors take them, with any bars
}

// of returns the options for one argument.
func (o Options) of(argument string) Options {
	if own, has := o.Own[argument]; has {
		o.FPS, o.DatasetFPS, o.SourceFPS, o.Stride = own.FPS, own.DatasetFPS, own.SourceFPS, own.Stride
		o.Width, o.Height, o.Quality = own.Width, own.Height, own.Quality
		o.Start, o.Zone, o.Timeout = own.Start, own.Zone, own.Timeout
		o.Cameras, o.Certificates = own.Cameras, own.Certificates
	}
	name, _ := split(argument)
	o.certificate = cmp.Or(o.Certificates[name], o.Certificates[""])
	return o
}

func (o Options) decoding(input string) decode.Options {
	return decode.Options{
		Input: input, FPS: o.FPS, SourceFPS: o.SourceFPS, Width: o.Width, Height: o.Height, Quality: o.Quality,
		FindPicture: !o.asStored, Approximate: !o.asStored && o.Quality > 0, Certificates: o.certificate,
	}
}

// timeAt returns the time of a file's frame in Unix microseconds, or 0 if that is not known.
func (o Options) timeAt(offset float64) int64 {
	if o.Start.IsZero() {
		return 0
	}
	return o.Start.UnixMicro() + int64(math.Round(offset*1e6))
}

// fingerprint covers every option that shapes a clip.
func (o Options) fingerprint(content string) string {
	if o.SourceFPS != 0 {
		content = fmt.Sprint(content, " at ", o.SourceFPS)
	}
	return fmt.Sprint(content, " ", o.FPS, o.Stride, o.Width, o.Height, o.Quality, o.timeAt(0))
}

func (o Options) checked(done, total int) {
	if o.Progress != nil && total > 1 {
		o.Progress.Count("checking the videos", done, total)
	}
}
