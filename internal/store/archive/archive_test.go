package archive_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/sink"
	"roadstream/test/rig"
)

const segments, framesEach = 8, 3

// drive returns the events of consecutive segments. Tubes, and an incident of each, come and go across the joins.
// An event's time is its frame's place on the card. An unreadable segment loses its middle frame.
func drive(run string, numbers []int, unreadable int) (events []*event.Event) {
	setup := &event.Setup{Watch: []event.WatchRule{}}
	add := func(e event.Event, frame int) {
		e.V, e.Source, e.Run, e.Seq = 1, fmt.Sprint("drive", numbers[0]), run, uint64(len(events)+1)
		e.Frame, e.Offset, e.Time = frame, float64(frame), int64(numbers[0]*framesEach+frame)
		events = append(events, &e)
	}
	for i, number := range numbers {
		setup.Files = append(setup.Files, event.File{ID: fmt.Sprint(number), FirstFrame: i*framesEach + 1})
	}
	last := len(numbers) * framesEach
	add(event.Event{Type: event.Status, State: event.Online, Setup: setup}, 0)
	for frame := 1; frame <= last; frame++ {
		var objects []event.Object
		for _, life := range []int{2, 7} {
			object := &event.Object{Tube: 100*life + (frame-1)/life, Labels: event.Labels{Agent: "Car"}}
			if objects = append(objects, *object); (frame-1)%life == 0 {
				add(event.Event{Type: event.Start, Object: object}, frame)
				add(event.Event{Type: event.Violation, Object: object, Rule: "near"}, frame)
			}
		}
		if frame%framesEach == 2 && numbers[frame/framesEach] == unreadable {
			add(event.Event{Type: event.Status, State: event.Gap, Cause: event.Unreadable, FirstFrame: frame}, frame)
		} else {
			add(event.Event{Type: event.Frame, Objects: objects}, frame)
		}
		for _, object := range objects {
			if frame%(object.Tube/100) == 0 || frame == last {
				incident := &event.Incident{End: float64(frame)}
				add(event.Event{Type: event.Cleared, Object: &object, Rule: "near", Incident: incident}, frame)
				add(event.Event{Type: event.End, Object: &object}, frame)
			}
		}
	}
	add(event.Event{Type: event.Status, State: event.Finished}, last)
	return events
}

// depot imports to two whole outputs, and to one that takes only the ends of tubes.
type depot struct {
	*testing.T
	paths []string
	runs  int
}

// day is one import.
type day struct {
	card       []int
	unreadable int
	redo       bool
	killedAt   []int // after how many events, which differs a little for each output; nil if it is not killed
}

func isEnd(e *event.Event) bool { return e.Type == event.End }

func (d *depot) importCard(today day) {
	targets, err := sink.OpenAll(d.paths, "run", sink.Options{})
	rig.Must(d, err)
	defer func() { rig.Must(d, sink.CloseAll(targets)) }()
	targets[2].Only = event.Filter{Types: []event.Type{event.End}}
	earlier, err := sink.OpenArchive(targets)
	rig.Must(d, err)
	earlier.Redo = today.redo
	unheld := func() []int {
		return slices.DeleteFunc(slices.Clone(today.card), func(number int) bool {
			return earlier.Holds(event.File{ID: fmt.Sprint(number)}, nil)
		})
	}
	fresh := unheld()
	if earlier.Plan() {
		fresh = unheld()
	}
	var events []*event.Event
	var runs []string
	for len(fresh) > 0 {
		length := 1
		for length < len(fresh) && fresh[length] == fresh[0]+length {
			length++
		}
		d.runs++
		runs = append(runs, fmt.Sprint("run", d.runs))
		events, fresh = append(events, drive(runs[len(runs)-1], fresh[:length], today.unreadable)...), fresh[length:]
	}
	rig.Must(d, earlier.Settle(d.Context(), runs), earlier.Owe(d.paths, runs))
	for i, target := range targets {
		for n, e := range events {
			if today.killedAt == nil || n < today.killedAt[i] {
				rig.Must(d, target.WriteEvent(d.Context(), e))
			}
		}
		_, err := target.Output().Commit()
		rig.Must(d, err)
	}
	if today.killedAt == nil {
		rig.Must(d, earlier.Finish(d.Context(), runs))
	}
}

func (d *depot) events(output int) (events []*event.Event) {
	paths, _ := filepath.Glob(strings.ReplaceAll(d.paths[output], "{source}", "*"))
	for _, path := range paths {
		for e, err := range eventfile.Read(path) {
			rig.Must(d, err)
			events = append(events, e)
		}
	}
	return events
}

// frames returns the places on the card of an output's frames.
func (d *depot) frames(output int) (places []int) {
	for _, e := range rig.OfType(d.events(output), event.Frame) {
		places = append(places, int(e.Time))
	}
	slices.Sort(places)
	return places
}

func TestEveryFrameIsKeptOnceHoweverCardsChangeAndImportsStop(t *testing.T) {
	tryHistories(t, 0, 18)
}

func TestSoakEveryFrameIsKeptOnce(t *testing.T) {
	rig.Soak(t)
	tryHistories(t, rand.Uint64()>>1, 1000)
}

func tryHistories(t *testing.T, first, count uint64) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random, folder := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			d := &depot{T: t}
			for _, name := range []string{[]string{"e.sqlite", "e.msgpack", "{source}.msgpack"}[seed%3], "e.jsonl", "ends.jsonl"} {
				d.paths = append(d.paths, filepath.Join(folder, name))
			}
			for range 8 {
				today := day{unreadable: random.IntN(2 * segments), redo: random.IntN(4) == 0}
				for number := range segments {
					if random.IntN(4) > 0 {
						today.card = append(today.card, number)
					}
				}
				if stop := random.IntN(70); random.IntN(2) == 0 {
					today.killedAt = []int{stop + random.IntN(12), stop + random.IntN(12), stop}
				}
				t.Logf("%+v", today)
				before := slices.Concat(d.frames(0), d.frames(1))
				d.importCard(today)
				d.check(today, before)
			}
		})
	}
}

func (d *depot) check(today day, before []int) {
	lacks := func(places, wanted []int) bool {
		return slices.ContainsFunc(wanted, func(place int) bool { return !slices.Contains(places, place) })
	}
	// Of two flawed tries at one file, only the fuller is kept, so its other frames are what cannot be lost.
	before = slices.DeleteFunc(slices.Clone(before), func(place int) bool { return place%framesEach == 2 && !slices.Contains(before, place+1) })
	if now := slices.Concat(d.frames(0), d.frames(1)); lacks(now, before) {
		d.Fatalf("the frames %v have become %v", before, now)
	}
	if today.killedAt != nil {
		return
	}
	var given []int
	for _, number := range today.card {
		for frame := range framesEach {
			if number != today.unreadable || frame != 1 {
				given = append(given, number*framesEach+frame+1)
			}
		}
	}
	places := d.frames(0)
	if lacks(places, given) || len(slices.Compact(slices.Clone(places))) != len(places) || !slices.Equal(places, d.frames(1)) {
		d.Fatalf("the outputs have the frames %v and %v", places, d.frames(1))
	}
	rig.Sound(d, d.events(0))
	rig.Sound(d, d.events(1))
	ends, filtered := rig.Where(d.events(1), isEnd), rig.Where(d.events(2), isEnd)
	for _, e := range filtered {
		if !slices.ContainsFunc(ends, func(end *event.Event) bool { return end.Run == e.Run && end.Seq == e.Seq }) {
			d.Fatalf("the filtered file has event %d of %s, which is no end in the others", e.Seq, e.Run)
		}
	}
	if len(filtered) != len(ends) {
		d.Fatalf("the filtered file has %d of the %d ends", len(filtered), len(ends))
	}
}
