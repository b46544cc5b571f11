package event_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/event"
	"roadstream/internal/pipeline/broker"
	"roadstream/internal/pipeline/bus"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a real broker with roadstream's streams.
type site struct {
	*broker.Broker
	state string
	conn  *nats.Conn
	js    jetstream.JetStream
}

func startSite(state string) *site {
	s := &site{state: state}
	s.start("127.0.0.1:0")
	s.conn = must(nats.Connect(s.URL(), nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond)))
	s.js = must(jetstream.New(s.conn))
	return s
}

func (s *site) start(address string) {
	s.Broker = must(broker.Start(broker.Options{Serve: true, Listen: address, State: s.state}))
	must(bus.Connect(context.Background(), bus.Options{URL: s.URL()})).Close()
}

func (s *site) restart(state string) {
	address := strings.TrimPrefix(s.URL(), "nats://")
	s.Stop()
	s.state = state
	s.start(address)
}

func (s *site) stop() { s.conn.Close(); s.Stop() }

func newSite(t *testing.T) *site {
	s := startSite(t.TempDir())
	t.Cleanup(s.stop)
	return s
}

func (s *site) send(e *event.Event) {
	must(s.js.Publish(context.Background(), e.Subject(), must(event.Marshal(e))))
}

func (s *site) publish(source string, from, to uint64) {
	for seq := from; seq <= to; seq++ {
		s.send(&event.Event{V: 1, Type: event.Frame, Source: source, Run: "r", Seq: seq})
	}
}

var exampleSite *site

func exampleBroker() string {
	if exampleSite != nil {
		closeExampleSite()
	}
	exampleSite = startSite(must(os.MkdirTemp("", "example")))
	for e, err := range event.Read(strings.NewReader(recorded)) {
		exampleSite.send(must(e, err))
	}
	return exampleSite.URL()
}

func closeExampleSite() {
	exampleSite.stop()
	_ = os.RemoveAll(exampleSite.state)
}

func TestMain(m *testing.M) {
	if m.Run(); exampleSite != nil {
		closeExampleSite()
	}
}

func (s *site) subscribe(t *testing.T, subscription event.Subscription) (next func() (*event.Event, error, bool), stop func()) { //nolint:staticcheck // as iter.Pull2 gives it
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	next, stop = iter.Pull2(event.Subscribe(ctx, s.conn, subscription))
	t.Cleanup(func() { cancel(); stop() })
	return next, stop
}

func expect(t *testing.T, next func() (*event.Event, error, bool), from, to uint64) {
	t.Helper()
	for seq := from; seq <= to; seq++ {
		if e, err, _ := next(); e == nil || e.Seq != seq {
			t.Fatalf("got %+v and %v, want seq %d", e, err, seq)
		}
	}
}

func TestFromNowPassesOverThePast(t *testing.T) {
	s := newSite(t)
	s.publish("a", 1, 3)
	stream := must(s.js.Stream(t.Context(), "ROAD_EVENTS"))
	var publisher sync.WaitGroup
	defer publisher.Wait()
	publisher.Go(func() {
		for must(stream.Info(context.Background())).State.Consumers == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		s.publish("a", 4, 4)
	})
	next, _ := s.subscribe(t, event.Subscription{})
	expect(t, next, 4, 4)
}

func TestOrderHoldsAcrossOutages(t *testing.T) {
	s := newSite(t)
	s.publish("a", 1, 600)
	next, _ := s.subscribe(t, event.Subscription{FromStart: true, Durable: "d"})
	expect(t, next, 1, 10)
	s.restart(s.state)
	must(s.js.Publish(t.Context(), "road.events.a.frame", []byte("a stranger's")))
	s.publish("a", 601, 700)
	expect(t, next, 11, 700)

	s.restart(t.TempDir())
	s.publish("a", 1, 3)
	expect(t, next, 1, 3)
}

func TestADurableNameCarriesOn(t *testing.T) {
	s := newSite(t)
	s.publish("a", 1, 20)
	named := event.Subscription{FromStart: true, Durable: "a name.with *anything>"}
	first, stop := s.subscribe(t, named)
	expect(t, first, 1, 5)
	stop()
	second, _ := s.subscribe(t, named)
	expect(t, second, 6, 8)

	third, stop := s.subscribe(t, named)
	expect(t, third, 8, 9) // the second still has 8 in hand
	if e, err, _ := second(); err == nil || !strings.Contains(err.Error(), "taken the durable name") {
		t.Errorf("the displaced subscriber got %v and %v", e, err)
	}
	stop()

	s.evictBefore(t, 15)
	late, _ := s.subscribe(t, named)
	expectMissed(t, late)
	expect(t, late, 15, 20)
}

func TestAnEventCanBeLeftForNextTime(t *testing.T) {
	s := newSite(t)
	s.publish("a", 1, 3)
	named := event.Subscription{FromStart: true, Durable: "d"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for e, err := range event.Subscribe(ctx, s.conn, named) {
		if must(e, err).Seq == 2 {
			cancel()
			break
		}
	}
	next, _ := s.subscribe(t, named)
	expect(t, next, 2, 3)
}

func TestNamesInAFilterAreNotWildcards(t *testing.T) {
	s := newSite(t)
	s.publish("a", 1, 2)
	s.publish("*", 3, 4)
	s.send(&event.Event{V: 1, Type: event.Status, Source: "*", Run: "r", Seq: 99})
	s.publish("b.c", 5, 6)
	filter := event.Filter{Sources: []string{"*", "b.c", "*"}, Types: []event.Type{event.Frame, event.End}}
	next, _ := s.subscribe(t, event.Subscription{Filter: filter, FromStart: true})
	expect(t, next, 3, 6)
}

func TestLabelsMustHoldOfOneObject(t *testing.T) {
	object := func(tube int, agent, action string) event.Object {
		return event.Object{Tube: tube, Labels: event.Labels{Agent: agent, Actions: []string{action}}}
	}
	frame := &event.Event{Type: event.Frame, Objects: []event.Object{object(1, "Car", "Stop"), object(2, "Ped", "Xing")}}
	before := fmt.Sprint(frame)
	if got := (event.Filter{Agents: []string{"Ped"}, Actions: []string{"Stop"}}).Apply(frame); got != nil {
		t.Errorf("no pedestrian has stopped, but got %v", got)
	}
	got := event.Filter{Agents: []string{"Ped", "Bus"}}.Apply(frame)
	if !slices.EqualFunc(got.Objects, []int{2}, func(o event.Object, tube int) bool { return o.Tube == tube }) || fmt.Sprint(frame) != before {
		t.Errorf("got %v, and the event became %v", got, frame)
	}
}

func (s *site) evictBefore(t *testing.T, position uint64) {
	t.Helper()
	if err := must(s.js.Stream(t.Context(), "ROAD_EVENTS")).Purge(t.Context(), jetstream.WithPurgeSequence(position)); err != nil {
		t.Fatal(err)
	}
}

func expectMissed(t *testing.T, next func() (*event.Event, error, bool)) {
	t.Helper()
	if e, err, _ := next(); err != event.ErrMissed { //nolint:errorlint // programs compare it so
		t.Fatalf("got %+v and %v, want ErrMissed itself", e, err)
	}
}

// counts gathers what a subscription's OnMissed is told.
type counts []event.Missed

func (c *counts) add(missed event.Missed) { *c = append(*c, missed) }

func (c *counts) expect(t *testing.T, want ...event.Missed) {
	t.Helper()
	if !slices.Equal(*c, want) {
		t.Errorf("was told %v, want %v", *c, want)
	}
}

func TestAConnectedSubscriberCountsWhatItMissed(t *testing.T) {
	for name, test := range map[string]struct {
		filter event.Filter
		kept   uint64
		atMost bool
	}{
		"everything":         {kept: 10},
		"nothing left":       {},
		"a source":           {filter: event.Filter{Sources: []string{"a"}}, kept: 10},
		"a type":             {filter: event.Filter{Types: []event.Type{event.Frame}}, kept: 10, atMost: true},
		"none of its source": {filter: event.Filter{Sources: []string{"a"}}, atMost: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const total = 600
			s := newSite(t)
			s.publish("a", 1, total)
			var missed counts
			next, _ := s.subscribe(t, event.Subscription{Filter: test.filter, FromStart: true, OnMissed: missed.add})
			expect(t, next, 1, 1)
			s.evictBefore(t, total+1-test.kept)
			for accounted := uint64(1); accounted < total; {
				e, err, _ := next()
				switch {
				case errors.Is(err, event.ErrMissed):
					accounted += missed[len(missed)-1].Events
				case e != nil && e.Seq == accounted+1:
					accounted++
				default:
					t.Fatalf("after %d, got %+v and %v", accounted, e, err)
				}
				if accounted > total {
					t.Fatalf("%d events are accounted for", accounted)
				}
			}
			if len(missed) != 1 || missed[0].AtMost != test.atMost {
				t.Errorf("got %v", missed)
			}
		})
	}
}

func TestTheEvictionOfOthersIsNoLoss(t *testing.T) {
	for _, filter := range []event.Filter{{Sources: []string{"a"}}, {Types: []event.Type{event.Frame}}} {
		s := newSite(t)
		s.publish("a", 1, 1)
		next, _ := s.subscribe(t, event.Subscription{Filter: filter, FromStart: true})
		expect(t, next, 1, 1)
		for seq := uint64(2); seq < 150; seq++ {
			s.send(&event.Event{V: 1, Type: event.Status, Source: "b", Run: "r", Seq: seq})
			s.evictBefore(t, 2*seq-1)
			s.publish("a", seq, seq)
			expect(t, next, seq, seq)
		}
	}
}

func TestADurableSubscriberKnowsItsSourcesAfterARestart(t *testing.T) {
	s := newSite(t)
	named := event.Subscription{Filter: event.Filter{Sources: []string{"a"}}, FromStart: true, Durable: "d"}
	s.publish("a", 1, 2)
	next, stop := s.subscribe(t, named)
	expect(t, next, 1, 2)
	stop()

	s.publish("b", 1, 20)
	s.publish("a", 3, 3)
	s.evictBefore(t, 20)
	next, stop = s.subscribe(t, named)
	expect(t, next, 3, 3)
	stop()

	s.publish("b", 21, 40)
	s.publish("a", 4, 9)
	s.evictBefore(t, 48)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range event.Subscribe(ctx, s.conn, named) {
		cancel() // the news is left for next time, as it is by a crash
		break
	}
	var missed counts
	named.OnMissed = missed.add
	next, stop = s.subscribe(t, named)
	expectMissed(t, next)
	stop()
	next, _ = s.subscribe(t, named)
	expect(t, next, 8, 9)
	missed.expect(t, event.Missed{Events: 4})
}

func TestAStreamThatWasMadeAgainIsReadFromItsStart(t *testing.T) {
	s := newSite(t)
	named := event.Subscription{FromStart: true, Durable: "d"}
	s.publish("a", 1, 3)
	next, stop := s.subscribe(t, named)
	expect(t, next, 1, 3)
	stop()
	if err := s.js.DeleteStream(t.Context(), "ROAD_EVENTS"); err != nil {
		t.Fatal(err)
	}
	s.restart(s.state)
	s.publish("b", 1, 5)
	next, _ = s.subscribe(t, named)
	expect(t, next, 1, 5)
}

func TestAHubCountsWhatAVehicleEvictedBeforeItWasCopied(t *testing.T) {
	s := newSite(t)
	vehicle := must(s.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "VEHICLE", Subjects: []string{"van"}}))
	record := func(run string, events uint64) {
		for seq := range events {
			must(s.js.Publish(t.Context(), "van", must(event.Marshal(&event.Event{V: 1, Type: event.Frame, Source: "a", Run: run, Seq: seq + 1}))))
		}
	}
	link := func(sources ...*jetstream.StreamSource) {
		config := must(s.js.Stream(t.Context(), "ROAD_EVENTS")).CachedInfo().Config
		config.Sources = sources
		must(s.js.UpdateStream(t.Context(), config))
	}
	named := event.Subscription{FromStart: true, Durable: "d"}
	record("first", 3)
	link(&jetstream.StreamSource{Name: "VEHICLE"})
	next, stop := s.subscribe(t, named)
	expect(t, next, 1, 3)
	stop()

	link()
	record("lost", 7)
	if err := vehicle.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	record("last", 2)
	link(&jetstream.StreamSource{Name: "VEHICLE"})
	var missed counts
	named.OnMissed = missed.add
	next, _ = s.subscribe(t, named)
	expectMissed(t, next)
	missed.expect(t, event.Missed{Events: 7})
	expect(t, next, 1, 2)
}
