package render

import (
	"context"
	"math"
	"slices"
	"time"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/watch/incident"
)

const (
	margin     = 2.0  // seconds that a clip shows before and after an incident
	maxEachWay = 5.0  // seconds from the violation, in a long incident
	maxLength  = 30.0 // seconds, however many incidents follow one another
)

// UnknownTube is the Tube of an incident whose agent is not known. Nothing is marked for it.
const UnknownTube = -1

// Style says how a clip is drawn.
type Style struct {
	StillSide, VideoSide int            // the most pixels each way
	Zone                 *time.Location // of the time in its title
	Blur                 bool           // hide the heads and number plates of the agents that were found
}

// DefaultStyle is for a clip that is a file of its own.
func DefaultStyle() Style { return Style{StillSide: maxSide, VideoSide: 1280, Zone: time.UTC} }

// Clip is the footage around some incidents of one run, in which their agents are marked.
type Clip struct {
	Source, Run string
	From, To    float64 // offsets

	incidents []*incident.Incident
	style     Style
	timeline  Timeline
}

// NewClip takes the setup of the incidents' run, which may be nil. The first incident gives the still and the title,
// and is in the clip even if others do not fit.
func NewClip(setup *event.Setup, style Style, incidents ...*incident.Incident) *Clip {
	from, to := math.Inf(1), 0.0
	for _, of := range incidents {
		from = min(from, max(of.Start-margin, raisedAt(of)-maxEachWay, 0))
		to = max(to, min(of.End+margin, raisedAt(of)+maxEachWay))
	}
	from = max(from, min(raisedAt(incidents[0])-maxLength/2, to-maxLength))
	return &Clip{
		Source: incidents[0].Source, Run: incidents[0].Run, From: from, To: min(to, from+maxLength),
		incidents: incidents, style: style, timeline: Timeline{Setup: setup},
	}
}

func raisedAt(of *incident.Incident) float64 { return min(of.Raised.Offset, of.End) }

// Needs returns the offsets between which Add must be given the run's events. Blurring looks beyond the clip's ends.
func (c *Clip) Needs() (from, to float64) {
	if c.style.Blur {
		return max(c.From-longestAbsence, 0), c.To + longestAbsence
	}
	return c.From, c.To
}

// Add takes the run's frame events and gaps, in order. It ignores any others of the run.
func (c *Clip) Add(e *event.Event) {
	from, to := c.Needs()
	if e.Offset >= from && e.Offset <= to && (len(c.timeline.frames) == 0 || e.Frame > c.timeline.last().Frame) {
		c.timeline.addFrame(e)
	}
}

// Still returns the frame in which the first incident was raised, as a JPEG.
func (c *Clip) Still(ctx context.Context, finder *footage.Finder) ([]byte, error) {
	if err := c.findClips(ctx, finder); err != nil {
		return nil, err
	}
	offset := raisedAt(c.incidents[0])
	frame, err := finder.Still(ctx, c.timeline.Setup, offset, c.style.StillSide, quality)
	if err != nil {
		return nil, err
	}
	s := c.sceneAt(decode.Frame{Offset: offset})
	s.hidden = c.hiddenAt(frame.Offset)
	return drawOn(frame.Image, s)
}

// WriteVideo writes H.264, whole or not at all. It has none of the footage's sound or metadata.
func (c *Clip) WriteVideo(ctx context.Context, finder *footage.Finder, path string) error {
	if c.timeline.Setup == nil {
		return footage.ErrUnnamed
	}
	if err := c.findClips(ctx, finder); err != nil {
		return err
	}
	span := footage.Span{From: c.From, To: c.To, MaxSide: c.style.VideoSide, Quality: quality}
	return writeVideo(ctx, path, c.timeline.Setup.FPS, c.sceneAt, finder.Frames(ctx, c.timeline.Setup, span))
}

// findClips gives a camera's run the footage that was kept of these seconds.
func (c *Clip) findClips(ctx context.Context, finder *footage.Finder) error {
	setup, err := finder.WithClips(ctx, c.timeline.Setup, c.From, raisedAt(c.incidents[0]), c.To)
	if err == nil {
		c.timeline.Setup = setup
	}
	return err
}

func (c *Clip) hiddenAt(offset float64) []patch {
	if !c.style.Blur {
		return nil
	}
	return c.timeline.privateAt(offset)
}

// sceneAt marks the incidents' agents for as long as they are seen, and leaves the others without labels.
func (c *Clip) sceneAt(frame decode.Frame) scene {
	s := c.timeline.sceneAt(c.timeline.numbered(frame))
	for i := range s.figures {
		s.figures[i].bystander = true
	}
	for _, of := range c.incidents {
		s.mark(of, frame.Offset)
	}
	lead, when := c.incidents[0], words.Offset(frame.Offset)
	if at := lead.TimeAt(frame.Offset); at != 0 {
		when += "  " + time.UnixMicro(at).In(c.style.Zone).Format(time.DateTime+" MST")
	}
	s.title, s.hidden = []string{lead.Rule, lead.Source + "  " + when}, c.hiddenAt(frame.Offset)
	return s
}

func (s *scene) mark(of *incident.Incident, offset float64) {
	since := offset - raisedAt(of)
	justRaised := since > -0.01 && since < 0.25
	during := offset > of.Start-0.01 && (of.Open || offset < of.End+0.01)
	if of.Tube == 0 {
		if (during || justRaised) && !slices.Contains(s.alerts, of.Rule) {
			s.alerts = append(s.alerts, of.Rule)
		}
		return
	}
	i := slices.IndexFunc(s.figures, func(f figure) bool { return f.Tube == of.Tube })
	if i < 0 && justRaised && of.Tube != UnknownTube { // the events may have been written without their frames
		i, s.figures = len(s.figures), append(s.figures, figure{Object: *of.Raised.Object})
	}
	if i < 0 {
		return
	}
	agent := &s.figures[i]
	agent.marked, agent.bystander = true, false
	if during && !slices.Contains(agent.broke, of.Rule) {
		agent.broke = append(agent.broke, of.Rule)
	}
}
