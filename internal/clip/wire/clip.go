// Package wire holds the one message that travels between the stages. Ingest makes a Clip of
// images, detect trades the images for boxes, correct labels the boxes, and tube turns them into
// events. Unlike events, these messages are not a public format.
package wire

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"roadstream/event"
	"roadstream/internal/support/pack"
)

// ClipLength is the number of frames that a detector looks at together.
const ClipLength = 8

// MaxName is the length in bytes of the longest source name. NATS hangs up on a client that uses a
// subject over 4 KB, and escaping can treble a name.
const MaxName = 1024

// maxOffset, in seconds, is centuries, yet leaves room to count in microseconds.
const maxOffset = 1e12

// Clip is one numbered step of a run: some frames, or a marker with a Status and no frames.
type Clip struct {
	Source string
	Run    string
	Number int // from 0, without gaps

	Frames   []Frame   // the frames that the clip gives detections for
	Images   [][]byte  // the same frames and those that follow them; gone after detect
	Behind   int       `msgpack:",omitempty"` // how many images come before the frames, which only a dataset's do
	Ahead    []float64 `msgpack:",omitempty"` // the offsets of the images that follow the frames
	Deadline time.Time // when a live clip is no longer worth detecting; zero for a file
	Camera   Camera    `msgpack:",omitempty"`

	// AssumedFPS is the rate that a run's offsets rest on, if nothing gives one.
	AssumedFPS float64 `msgpack:",omitempty"`
	// Input and Appended are for the run's event.Setup.
	Input    string `msgpack:",omitempty"`
	Appended bool   `msgpack:",omitempty"`

	// Settings is in a run's first clip, and each stage adds its own. It is for the event.Setup too.
	Settings map[string]string `msgpack:",omitempty"`

	Footage *Footage `msgpack:",omitempty"` // in a run's first clip, if it has video
	Upright *Upright `msgpack:",omitempty"` // nil if the detector does not weigh it

	Shed   *Gap        // the frames that ingest dropped just before this clip
	Lost   string      // why Frames have no detections
	Cause  event.Cause `msgpack:",omitempty"` // the same, for programs
	Status *Status     // what a marker says
	// Closes makes a marker end its run on arrival, whatever its Number and whichever clips are
	// missing. It stands in for the end marker of an ingest that is gone.
	Closes bool

	Detector  Detector
	Corrector Corrector
}

// Moment places a frame in its source.
type Moment struct {
	Number int     // the source's own, from 1
	Offset float64 // seconds since the source began
	Time   int64   // Unix microseconds, or 0 when unknown

	Position *event.Position `msgpack:",omitempty"` // nil without a GPS fix
}

// Frame is a sampled frame, and what was seen in it.
type Frame struct {
	At     Moment
	Seen   Detections
	View   *View `msgpack:",omitempty"` // nil if the detector measures nothing
	Locked bool  `msgpack:",omitempty"` // the camera locked this footage
	// Blind says why the frame does not show the road. It is empty if it does.
	Blind event.Cause `msgpack:",omitempty"`
	// Missing is the frames just before this one that the source has lost to damage.
	Missing *Gap `msgpack:",omitempty"`
	// Flawed is as in an event. It is set once the frame's file has shown damage, even if that took no frame.
	Flawed map[string]string `msgpack:",omitempty"`
}

// Upright weighs which way up a clip is, by how many agents the detector is sure of in one of its pictures.
type Upright struct {
	AsIs, Turned float32
	Tried        bool // the picture was turned
}

func (u *Upright) plausible() bool {
	return u == nil || within([]float32{u.AsIs, u.Turned}, 0, 2*MaxBoxes)
}

// Gap is an unbroken series of sampled frames that were not looked at.
type Gap struct {
	First  int
	Last   Moment
	Frames int
	// Unrecorded says that the camera paused, so that nothing was there to be lost.
	Unrecorded bool `msgpack:",omitempty"`
	// Unreadable says that the disk or the machine lost some of them, and not the footage.
	Unreadable bool              `msgpack:",omitempty"`
	Flawed     map[string]string `msgpack:",omitempty"` // as in an event
}

// Footage is what a run's setup says of its video.
type Footage struct {
	Width, Height int
	FPS           float64
	Files         []event.File
	GPS           bool         `msgpack:",omitempty"`
	PixelAspect   float64      `msgpack:",omitempty"`
	Bars          Bars         `msgpack:",omitempty"`
	Clips         *event.Clips `msgpack:",omitempty"`
}

// Status is a change in a source's state.
type Status struct {
	State  event.State
	Cause  event.Cause `msgpack:",omitempty"`
	Detail string
	Flawed map[string]string `msgpack:",omitempty"` // as in an event
	Time   int64             // when a live ingest learnt of it, in Unix microseconds; otherwise 0
	// PlayedOut says that a live run finished because it was a file, and not because it was stopped.
	PlayedOut bool `msgpack:",omitempty"`
}

// Detector says which model detected a clip.
type Detector struct {
	Name      string
	Digest    string // equal for detectors whose results may be mixed
	Labels    []string
	Ego       []string `msgpack:",omitempty"` // the vehicle's own actions that it scores
	Distances bool     `msgpack:",omitempty"` // it measures distance and time to contact
}

// Corrector says which requirements and policy labelled a clip.
type Corrector struct {
	Requirements string
	Policy       string
	Threshold    float64
	Digest       string // equal for correctors whose results may be mixed
	// Recipe is in a run's first clip only. Tube corrects again the boxes whose scores it adds to.
	Recipe *Recipe `msgpack:",omitempty"`
}

// Recipe is the rest of a corrector's options.
type Recipe struct {
	// Clauses has a byte for each literal: twice its label, and 1 more if it is negated. EndOfClause follows each clause.
	Clauses    []byte
	Custom     bool // otherwise the requirements are the default ones, and Clauses is empty
	Weights    []float64
	Solver     string
	Background bool
}

// EndOfClause is no literal.
const EndOfClause = 0xff

// Marker returns a clip that carries only a Status.
func Marker(state event.State, detail string) *Clip {
	return &Clip{Status: &Status{State: state, Detail: detail}}
}

// Failure returns the marker that ends a run as failed.
func Failure(cause event.Cause, detail string) *Clip {
	return &Clip{Status: &Status{State: event.Failed, Cause: cause, Detail: detail}}
}

// Offsets returns the time of each image in seconds. They rise strictly: any that is missing or out
// of order is taken to be at ROAD's 12 frames a second.
func (c *Clip) Offsets() []float64 {
	offsets := make([]float64, max(len(c.Images), len(c.Frames)))
	for i, frame := range c.Frames {
		offsets[i] = frame.At.Offset
	}
	copy(offsets[len(c.Frames):], c.Ahead)
	for i := 1; i < len(offsets); i++ {
		if offsets[i] <= offsets[i-1] {
			offsets[i] = offsets[i-1] + 1.0/12
		}
	}
	return offsets
}

// AddSettings notes a stage's settings, if c is the first clip of its run.
func (c *Clip) AddSettings(settings map[string]string) {
	if c.Number > 0 || len(settings) == 0 {
		return
	}
	if c.Settings == nil {
		c.Settings = map[string]string{}
	}
	maps.Copy(c.Settings, settings)
}

// EndsRun reports whether c is the last clip of its run.
func (c *Clip) EndsRun() bool {
	return c.Status != nil && (c.Status.State == event.Finished || c.Status.State == event.Failed)
}

// Abandon records that c's frames were not detected, and why.
func (c *Clip) Abandon(cause event.Cause, why string) {
	c.Cause, c.Lost, c.Images = cause, why, nil
	for i := range c.Frames {
		c.Frames[i].Seen = Detections{}
	}
}

// Extend returns g grown by frames. A nil Gap is an empty one.
func (g *Gap) Extend(frames []Frame) *Gap {
	if len(frames) == 0 {
		return g
	}
	grown := Gap{First: frames[0].At.Number, Last: frames[len(frames)-1].At, Frames: len(frames)}
	for _, frame := range frames {
		if frame.Missing != nil {
			grown.First = min(grown.First, frame.Missing.First)
			grown.Frames += frame.Missing.Frames
		}
	}
	if g != nil {
		grown.First = g.First
		grown.Frames += g.Frames
	}
	return &grown
}

// Unmarshal decodes a clip, and refuses one that no stage could have made.
func Unmarshal(message []byte) (*Clip, error) {
	var c Clip
	if err := pack.Unmarshal(message, &c); err != nil {
		return nil, fmt.Errorf("not a clip: %w", err)
	}
	switch {
	case c.Source == "" || c.Run == "" || c.Number < 0:
		return nil, errors.New("not a clip: it lacks a source, a run or a number")
	case len(c.Frames) > ClipLength || len(c.Images) > ClipLength:
		return nil, fmt.Errorf("a clip has more than %d frames", ClipLength)
	case c.Behind < 0 || c.Behind+len(c.Frames) > ClipLength:
		return nil, errOutOfRange
	case c.Closes && !c.EndsRun():
		return nil, errors.New("a closing message does not say how the run ends")
	case len(c.Source) > MaxName || len(c.Run) > MaxName:
		return nil, fmt.Errorf("a clip's source or run is longer than %d bytes", MaxName)
	case !c.Shed.plausible() || !c.Camera.Bars.plausible() || !c.Upright.plausible():
		return nil, errOutOfRange
	case !(c.AssumedFPS >= 0 && c.AssumedFPS <= maxOffset):
		return nil, errOutOfRange
	}
	for _, frame := range c.Frames {
		known := frame.Blind == "" || frame.Blind == event.Obscured || frame.Blind == event.NoRoad
		if !known || !frame.At.plausible() || !frame.Missing.plausible() || !frame.View.plausible() {
			return nil, errOutOfRange
		}
	}
	if c.Lost != "" {
		c.Cause = CauseOf(event.Gap, c.Cause, c.Lost)
	}
	if s := c.Status; s != nil {
		s.Cause = CauseOf(s.State, s.Cause, s.Detail)
	}
	return &c, nil
}

var errOutOfRange = errors.New("a number is out of range")

func (g *Gap) plausible() bool {
	return g == nil || g.First >= 0 && g.Frames >= 0 && g.Last.plausible()
}

func (m Moment) plausible() bool {
	p := m.Position
	return m.Number >= 0 && math.Abs(m.Offset) <= maxOffset &&
		(p == nil || math.Abs(p.Lat) <= 90 && math.Abs(p.Lon) <= 180 && p.Speed >= 0 && p.Heading >= 0 && p.Heading < 360)
}
