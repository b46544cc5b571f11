package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/estimate"
	"roadstream/internal/watch"
	"roadstream/tube"
)

// sequencer turns one run's clips, given in order, into numbered events. The same snapshot and
// clips always give the same events, which is what lets tube recompute after a crash.
type sequencer struct {
	source     string
	live       bool
	state      snapshot
	assumedFPS float64           // known from the first clip, which gives the first event
	footage    wire.Footage      // the same
	input      string            // the same
	appended   bool              // the same
	settings   map[string]string // the same
	linker     tube.Linker
	estimator  estimate.Estimator
	corrector  *Corrector     // made when it is first needed
	watcher    *watch.Watcher // nil without watch rules
}

// newSequencer uses linking only at the beginning of a run. After that, the snapshot has the settings.
func newSequencer(source string, live bool, from snapshot, linking Linking) (*sequencer, error) {
	s := &sequencer{source: source, live: live, state: from}
	if from.Watch != "" {
		rules, err := watch.Parse(from.Watch, watch.Quantities)
		if err == nil {
			s.watcher, err = watch.NewWatcher(rules, source, from.Watched)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.estimator.Restore(from.Estimates); err != nil {
		return nil, err
	}
	if from.Tubes == nil {
		s.linker = tube.Linker{MinDuration: linking.MinDuration, MaxAbsence: linking.MaxAbsence}
		return s, nil
	}
	return s, s.linker.UnmarshalBinary(from.Tubes)
}

func (s *sequencer) linking() Linking { return Linking{s.linker.MinDuration, s.linker.MaxAbsence} }

func (s *sequencer) snapshot() (saved snapshot, err error) {
	saved = s.state
	saved.Tubes, err = s.linker.MarshalBinary()
	if err == nil {
		saved.Estimates, err = s.estimator.Save()
	}
	if err == nil && s.watcher != nil {
		saved.Watched, err = s.watcher.Save()
	}
	return saved, err
}

func (s *sequencer) apply(ctx context.Context, clip *wire.Clip) ([]event.Event, error) {
	if s.state.Progress.Next == 0 {
		s.state.Detector, s.state.Corrector = clip.Detector, clip.Corrector
		s.assumedFPS, s.input, s.appended, s.settings = clip.AssumedFPS, clip.Input, clip.Appended, clip.Settings
		s.footage = *cmp.Or(clip.Footage, &wire.Footage{})
		s.state.Sight.UpsideDown = clip.Camera.UpsideDown
	}
	if len(clip.Frames) > 0 {
		s.state.Sight.Bars = clip.Camera.Bars
	}
	s.state.Progress.Next++
	if change := s.changeOfWorker(clip); change != "" {
		return s.finish(s.announce(*wire.Failure(event.SettingsChanged, change).Status)), nil
	}
	events := s.gap(clip.Shed, event.Shed, "the pipeline was behind, so ingest shed these frames")
	if clip.Lost != "" {
		events = append(events, s.gap((*wire.Gap)(nil).Extend(clip.Frames), clip.Cause, clip.Lost)...)
	} else {
		for i, frame := range clip.Frames {
			const why = "the video is damaged here: these frames are missing, or cannot be decoded"
			events = slices.Concat(events, s.gap(frame.Missing, event.Damage, why), s.see(&frame))
			s.state.Flawed = joined(s.state.Flawed, frame.Flawed)
			linked, err := s.link(ctx, &clip.Frames[i], clip.Camera)
			if err != nil {
				return nil, err
			}
			events = append(events, linked...)
		}
	}
	if status := cmp.Or(s.weighUpright(clip), clip.Status); status != nil {
		events = append(events, s.announce(*status)...)
	}
	return s.finish(events), nil
}

// finish readies events to be published. The watch rules come last, so that stored events are all that they need.
func (s *sequencer) finish(events []event.Event) []event.Event {
	return s.number(s.watch(inFrame(events, s.state.Sight.Bars)))
}

func (s *sequencer) changeOfWorker(clip *wire.Clip) string {
	switch was := s.state; {
	case clip.Closes:
		return ""
	case clip.Detector.Digest != was.Detector.Digest:
		return fmt.Sprintf("the model changed during the run, from %s (%.8s) to %s (%.8s)",
			was.Detector.Name, was.Detector.Digest, clip.Detector.Name, clip.Detector.Digest)
	case clip.Corrector.Digest != was.Corrector.Digest:
		return "the requirements or the policy changed during the run"
	}
	return ""
}

// place gives the linker's events the position of their frame, and marks the distances that are approximate.
func (s *sequencer) place(events []event.Event) []event.Event {
	approximate := s.estimator.Approximate()
	for i := range events {
		e := &events[i]
		e.Position = s.state.Position
		if e.Object != nil {
			e.Object.Approximate = approximate && e.Object.Distance > 0
		}
		for k := range e.Objects {
			e.Objects[k].Approximate = approximate && e.Objects[k].Distance > 0
		}
	}
	return events
}

func (s *sequencer) gap(gap *wire.Gap, cause event.Cause, why string) []event.Event {
	if gap == nil {
		return nil
	}
	var events []event.Event
	if gap.Unrecorded {
		events = s.endBlindness(s.state.Progress.At)
		cause, why = event.Unrecorded, "there is no footage here: the recording pauses"
	} else {
		s.state.Progress.Lost += gap.Frames
	}
	if gap.Unreadable {
		cause, why = event.Unreadable, "the disk or the machine could not give these frames"
	}
	s.state.Progress.At = gap.Last
	e := s.status(wire.Status{State: event.Gap, Cause: cause, Detail: why, Flawed: gap.Flawed})
	e.FirstFrame, e.Lost = gap.First, gap.Frames
	return append(events, e)
}

// announce ends the live tubes first if no more frames are in sight.
func (s *sequencer) announce(status wire.Status) []event.Event {
	var events []event.Event
	s.state.Offline = status.State != event.Online
	if s.state.Offline {
		events = append(s.place(s.linker.EndAll()), s.endBlindness(s.state.Progress.At)...)
	}
	e := s.status(status)
	if e.EndsRun() {
		s.state.Progress.Outcome, e.BlindSeconds = &status, s.state.Progress.Blind
		e.Flawed = joined(s.state.Flawed, e.Flawed)
		if s.watcher != nil && len(s.state.Detector.Ego) > 0 && !s.state.Located {
			s.watcher.WarnWithoutGPS(s.source)
		}
	}
	return append(events, e)
}

func (s *sequencer) status(status wire.Status) event.Event {
	at := s.state.Progress.At
	return event.Event{
		Type: event.Status, State: status.State, Cause: status.Cause, Detail: status.Detail, Flawed: status.Flawed,
		Frame: at.Number, Offset: micros(at.Offset), Time: cmp.Or(status.Time, at.Time), Position: at.Position,
	}
}

// watch adds the violation and cleared events of any watch rules.
func (s *sequencer) watch(events []event.Event) []event.Event {
	if s.watcher == nil {
		return events
	}
	s.watcher.Picture = pictureInside(s.state.Sight.Bars)
	return s.watcher.Watch(events)
}

// watchRules lists them for the setup, and warns of what they need and the run does not score.
func (s *sequencer) watchRules() []event.WatchRule {
	if s.watcher == nil {
		return []event.WatchRule{}
	}
	detector := s.state.Detector
	return s.watcher.Check(s.source, watch.Scored{Labels: detector.Labels, Ego: detector.Ego, Distances: detector.Distances})
}

func (s *sequencer) number(events []event.Event) []event.Event {
	for i := range events {
		s.state.Seq++
		e := &events[i]
		e.V, e.Source, e.Run, e.Seq = event.Version, s.source, s.state.Progress.Run, s.state.Seq
		if e.Seq == 1 {
			e.Setup = s.setup()
			e.Setup.Watch = s.watchRules()
		}
	}
	return events
}

func (s *sequencer) setup() *event.Setup {
	detector, corrector := s.state.Detector, s.state.Corrector
	setup := &event.Setup{
		Model: detector.Name, Labels: append([]string{}, detector.Labels...),
		Requirements: corrector.Requirements, Policy: corrector.Policy, Threshold: corrector.Threshold, Live: s.live,
		Width: s.footage.Width, Height: s.footage.Height, FPS: s.footage.FPS, Files: s.footage.Files,
		AssumedFPS: s.assumedFPS, Input: s.input, Appended: s.appended,
		PixelAspect: s.footage.PixelAspect, UpsideDown: s.state.Sight.UpsideDown,
		GPS: s.footage.GPS, Clips: s.footage.Clips, Settings: s.linking().settings(),
	}
	maps.Copy(setup.Settings, s.settings)
	setup.Picture = pictureInside(s.footage.Bars)
	return setup
}

// joined is nil if both are.
func joined(all, more map[string]string) map[string]string {
	if all == nil {
		return maps.Clone(more)
	}
	maps.Copy(all, more)
	return all
}

func micros(x float64) float64 { return math.Round(x*1e6) / 1e6 }
