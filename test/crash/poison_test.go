package crash

import (
	"context"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/pack"
	"roadstream/test/rig"
)

// passesOver spoils the clip of frames 7 to 12 before any detector runs, and expects a gap there.
func passesOver(t *testing.T, why string, spoil func(*bus.Bus, *bus.Queue, *bus.Job)) {
	t.Parallel()
	const frames, window = 36, 3 // the online marker and two clips
	s := newSite(t, 1)
	ingest := s.start("ingest", rig.Video(t, "v.mp4", frames), "--size", rig.Tiny, "--window", "3")
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	b, err := bus.Connect(ctx, bus.Options{URL: s.url})
	rig.Must(t, err)
	defer b.Close()
	queue, err := b.JoinQueue(ctx, bus.Clips)
	rig.Must(t, err)
	var jobs [window]*bus.Job
	for i := range jobs {
		jobs[i], err = queue.Take(ctx)
		rig.Must(t, err)
	}
	spoil(b, queue, jobs[2])
	jobs[0].Return()
	jobs[1].Return()

	s.serve(rig.Model(t))
	ingest.Exits(1)
	ingest.Says("gaps took 6 of its sampled frames")
	events := rig.AwaitEnd(t, s.folder+"/e.jsonl", 1)
	rig.Sound(t, events)
	gaps := rig.Where(events, func(e *event.Event) bool { return e.State == event.Gap })
	if len(gaps) != 1 {
		t.Fatalf("there are %d gaps", len(gaps))
	}
	if gap := gaps[0]; gap.FirstFrame != 7 || gap.Frame != 12 || gap.Lost != 6 || !strings.Contains(gap.Detail, why) {
		t.Errorf("the gap has %d frames, %d to %d, because %q", gap.Lost, gap.FirstFrame, gap.Frame, gap.Detail)
	}
	if got, last := len(rig.OfType(events, event.Frame)), events[len(events)-1]; got != frames-6 || last.State != event.Finished {
		t.Errorf("the run reported %d frames and ended as %s", got, last.State)
	}
}

func TestACorruptImageBecomesAGap(t *testing.T) {
	passesOver(t, "detect failed", func(b *bus.Bus, _ *bus.Queue, job *bus.Job) {
		clip, err := wire.Unmarshal(job.Data)
		rig.Must(t, err)
		clip.Images[3] = clip.Images[3][:20]
		corrupt, err := pack.Marshal(clip)
		rig.Must(t, err, b.Publish(t.Context(), bus.Clips, clip.Source, corrupt))
		job.Done()
	})
}

// No known image kills a detector, so the test takes the clip eight times and never answers.
func TestAClipThatNoWorkerAnswersBecomesAGap(t *testing.T) {
	passesOver(t, "8 workers died", func(_ *bus.Bus, queue *bus.Queue, job *bus.Job) {
		for job.Return(); job.Deliveries < 8; job.Return() {
			var err error
			job, err = queue.Take(t.Context())
			rig.Must(t, err)
		}
	})
}
