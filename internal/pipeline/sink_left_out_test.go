package pipeline

import (
	"testing"

	"roadstream/event"
	"roadstream/internal/pipeline/broker"
	"roadstream/internal/pipeline/bus"
	"roadstream/sink"
	"roadstream/test/rig"
)

func TestWhatACameraOwesFollowsANewTokenOrFilterButNotBoth(t *testing.T) {
	incidents := event.Filter{Types: event.IncidentTypes()}
	for _, change := range []struct {
		path    string
		only    event.Filter
		follows bool
	}{{"/new", event.Filter{}, true}, {"/old", incidents, true}, {"/new", incidents, false}} {
		server, err := broker.Start(broker.Options{State: t.TempDir(), Replay: true})
		rig.Must(t, err)
		t.Cleanup(server.Stop)
		b, err := bus.Connect(t.Context(), bus.Options{InProcess: server})
		rig.Must(t, err)
		t.Cleanup(b.Close)
		start := func(path string, only event.Filter) *copier {
			targets, err := sink.OpenAll([]string{"http://127.0.0.1:1" + path}, "run", sink.Options{}, only) // nothing is sent
			p := Pipeline{Targets: targets, Inherits: true}
			sinks := p.copiersOf(b, selectRuns(nil))
			rig.Must(t, err, p.followLeftOut(t.Context(), b, sinks), sinks[0].load(t.Context()))
			return sinks[0]
		}

		old := start("/old", event.Filter{})
		old.cursor.Next = 7
		_, err = b.Put(t.Context(), bus.Cursors, keyOf(old.name), old.cursor)
		rig.Must(t, err)
		followed := start(change.path, change.only).cursor.Next == 7
		kept, err := b.Get(t.Context(), bus.Cursors, keyOf(old.name), new(cursor))
		if rig.Must(t, err); followed != change.follows || followed == (kept != 0) {
			t.Errorf("after %+v, the place has moved: %t; the old one's revision is %d", change, followed, kept)
		}
	}
}
