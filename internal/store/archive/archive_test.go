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

// drive returns the events of consecutive segments, with one tube. An event's time is its frame's place on the card.
func drive(run string, numbers []int) (events []*event.Event) {
	setup, object := &event.Setup{}, &event.Object{Tube: 1, Labels: event.Labels{Agent: "Car"}}
	add := func(e event.Event, frame int) {
		e.V, e.Source, e.Run, e.Seq = 1, fmt.Sprint("drive", numbers[0]), run, uint64(len(events)+1)
		e.Frame, e.Time = frame, int64(numbers[0]*framesEach+frame)
		events = append(events, &e)
	}
	for i, number := range numbers {
		setup.Files = append(setup.Files, event.File{ID: fmt.Sprint(number), FirstFrame: i*framesEach + 1})
	}
	last := len(numbers) * framesEach
	add(event.Event{Type: event.Status, State: event.Online, Setup: setup}, 0)
	add(event.Event{Type: event.Start, Object: object}, 1)
	for frame := 1; frame <= last; frame++ {
		add(event.Event{Type: event.Frame, Objects: []event.Object{*object}}, frame)
	}
	add(event.Event{Type: event.End, Object: object}, last)
	add(event.Event{Type: event.Status, State: event.Finished}, last)
	return events
}

// depot imports to two whole outputs, and to one that takes only the ends of tubes.
type depot struct {
	*testing.T
	paths []string
	runs  int
}

func isEnd(e *event.Event) bool { return e.Type == event.End }

// importCard stops after a number of events, which differs a little for each output.
func (d *depot) importCard(card []int, stopsAfter [3]int) {
	targets, err := sink.OpenAll(d.paths, "run", sink.Options{})
	rig.Must(d, err)
	defer func() { rig.Must(d, sink.CloseAll(targets)) }()
	targets[2].Only = event.Filter{Types: []event.Type{event.End}}
	earlier, err := sink.OpenArchive(targets)
	rig.Must(d, err)
	unheld := func() []int {
		return slices.DeleteFunc(slices.Clone(card), func(number int) bool { return earlier.Holds(fmt.Sprint(number), 0) })
	}
	fresh := unheld()
	again, err := earlier.Plan()
	if again {
		fresh = unheld()
	}
	rig.Must(d, err, earlier.Settle(d.Context(), nil))
	var events []*event.Event
	for len(fresh) > 0 {
		length := 1
		for length < len(fresh) && fresh[length] == fresh[0]+length {
			length++
		}
		d.runs++
		events, fresh = append(events, drive(fmt.Sprint("run", d.runs), fresh[:length])...), fresh[length:]
	}
	for i, target := range targets {
		for _, e := range events[:min(stopsAfter[i], len(events))] {
			rig.Must(d, target.WriteEvent(d.Context(), e))
		}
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
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random, folder := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			d := &depot{T: t}
			for _, name := range []string{[]string{"e.sqlite", "e.msgpack", "{source}.msgpack"}[seed%3], "e.jsonl", "ends.jsonl"} {
				d.paths = append(d.paths, filepath.Join(folder, name))
			}
			for day := range 6 {
				var card []int
				for number := range segments {
					if random.IntN(4) > 0 {
						card = append(card, number)
					}
				}
				before := slices.Concat(d.frames(0), d.frames(1))
				if day%2 == 0 {
					stop := random.IntN(25)
					d.importCard(card, [3]int{stop + random.IntN(6), stop + random.IntN(6), stop})
					continue
				}
				d.importCard(card, [3]int{1000, 1000, 1000})
				d.check(card, before)
			}
		})
	}
}

func (d *depot) check(card, before []int) {
	var given []int
	for _, number := range card {
		for frame := range framesEach {
			given = append(given, number*framesEach+frame+1)
		}
	}
	lacks := func(places, wanted []int) bool {
		return slices.ContainsFunc(wanted, func(place int) bool { return !slices.Contains(places, place) })
	}
	for output := range 2 {
		rig.Sound(d, d.events(output))
		if places := d.frames(output); lacks(places, given) || len(slices.Compact(slices.Clone(places))) != len(places) {
			d.Fatalf("after the card %v, %s has the frames %v", card, d.paths[output], places)
		}
	}
	if now := slices.Concat(d.frames(0), d.frames(1)); lacks(now, before) {
		d.Fatalf("after the card %v, the frames %v have become %v", card, before, now)
	}
	ends := rig.Where(slices.Concat(d.events(0), d.events(1)), isEnd)
	for _, e := range rig.Where(d.events(2), isEnd) {
		if !slices.ContainsFunc(ends, func(end *event.Event) bool { return end.Run == e.Run && end.Seq == e.Seq }) {
			d.Fatalf("the filtered file has event %d of %s, which is no end in the others", e.Seq, e.Run)
		}
	}
}
