package render

import (
	"context"
	"slices"
	"time"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/support/output"
	"roadstream/internal/watch/incident"
)

const (
	margin      = 2.0 // seconds that a clip shows before and after its incident
	maxEachWay  = 5.0 // seconds from the violation, in a long incident
	maxClipSide = 1280
)

// Clip is the footage around one incident, in which its agent is marked.
type Clip struct {
	From, To float64 // offsets

	incident *incident.Incident
	timeline Timeline
}

// NewClip takes the setup of the incident's run, which may be nil.
func NewClip(of *incident.Incident, setup *event.Setup) *Clip {
	raised := min(of.Raised.Offset, of.End)
	return &Clip{
		From: max(of.Start-margin, raised-maxEachWay, 0), To: min(of.End+margin, raised+maxEachWay),
		incident: of, timeline: Timeline{Setup: setup},
	}
}

// Add must be given the run's events from From to To, in order. It ignores any others of the run.
func (c *Clip) Add(e *event.Event) {
	if e.Offset >= c.From && e.Offset <= c.To && (len(c.timeline.frames) == 0 || e.Frame > c.timeline.last().Frame) {
		c.timeline.addFrame(e)
	}
}

// WriteStill writes the frame in which the incident was raised, as a JPEG.
func (c *Clip) WriteStill(ctx context.Context, finder *footage.Finder, path string) error {
	offset := min(c.incident.Raised.Offset, c.incident.End)
	image, err := finder.Still(ctx, c.timeline.Setup, offset, maxSide)
	if err != nil {
		return err
	}
	image, err = drawOn(image, c.sceneAt(decode.Frame{Offset: offset}))
	if err != nil {
		return err
	}
	return output.WriteFile(path, image)
}

// WriteVideo writes H.264, whole or not at all.
func (c *Clip) WriteVideo(ctx context.Context, finder *footage.Finder, path string) error {
	if c.timeline.Setup == nil {
		return footage.ErrUnnamed
	}
	frames := finder.Frames(ctx, c.timeline.Setup, footage.Span{From: c.From, To: c.To, MaxSide: maxClipSide, Quality: quality})
	return writeVideo(ctx, path, c.timeline.Setup.FPS, c.sceneAt, frames)
}

// sceneAt marks the incident's agent for as long as it is seen, and leaves the others without labels.
func (c *Clip) sceneAt(frame decode.Frame) scene {
	of := c.incident
	s := c.timeline.sceneAt(c.timeline.numbered(frame))
	isAgent := func(f figure) bool { return f.Tube == of.Tube }
	// The events may have been written without their frames.
	since := frame.Offset - min(of.Raised.Offset, of.End)
	if of.Tube != 0 && since > -0.01 && since < 0.25 && !slices.ContainsFunc(s.figures, isAgent) {
		s.figures = append(s.figures, figure{Object: *of.Raised.Object})
	}
	during := frame.Offset > of.Start-0.01 && (of.Open || frame.Offset < of.End+0.01)
	if of.Tube == 0 && (during || since > -0.01 && since < 0.25) {
		s.alerts = []string{of.Rule}
	}
	for i, f := range s.figures {
		s.figures[i].marked, s.figures[i].bystander = isAgent(f), !isAgent(f)
		if isAgent(f) && during {
			s.figures[i].broke = []string{of.Rule}
		}
	}
	when := words.Offset(frame.Offset)
	if at := of.TimeAt(frame.Offset); at != 0 {
		when += "  " + time.UnixMicro(at).UTC().Format(time.DateTime) + " UTC"
	}
	s.title = []string{of.Rule, of.Source + "  " + when}
	return s
}
