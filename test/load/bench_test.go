package load_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/bus"
	"roadstream/rules"
	"roadstream/test/rig"
)

// sleeper stands in for inference, so that its time is known. It sees 20 pedestrians.
type sleeper struct{ takes time.Duration }

func (sleeper) Identity() string { return "sleeper" }
func (sleeper) Stamp(*wire.Clip) {}

func (s sleeper) Process(clip *wire.Clip) error {
	time.Sleep(s.takes)
	for i := range clip.Frames {
		for place := range 20 {
			scores := make([]float32, rules.NumLabels)
			scores[0] = 0.99
			left := float32(place) / 20
			clip.Frames[i].Seen.Boxes = append(clip.Frames[i].Seen.Boxes,
				wire.Box{Corners: [4]float32{left, 0.1, left + 0.04, 0.4}, Agentness: 0.9, Scores: scores})
		}
	}
	return nil
}

type arrival struct {
	*event.Event
	at time.Time
}

// subscribe plays cameras through separate stages, and returns when each event reached a subscriber.
func subscribe(b *testing.B, s *site, detector sleeper, arguments []string) []arrival {
	connection, err := bus.Connect(b.Context(), bus.Options{URL: s.url})
	rig.Must(b, err)
	defer connection.Close()
	ctx, stop := context.WithCancel(b.Context())
	var detecting sync.WaitGroup
	detecting.Go(func() { _ = pipeline.Detect(ctx, connection, detector) })
	defer detecting.Wait()
	defer stop()

	subscriber, err := nats.Connect(s.url)
	rig.Must(b, err)
	defer subscriber.Close()
	received := make(chan arrival, 1<<16)
	_, err = subscriber.Subscribe("road.events.*.frame", func(message *nats.Msg) {
		at := time.Now()
		if e, err := event.Unmarshal(message.Data); err == nil {
			received <- arrival{e, at}
		}
	})
	rig.Must(b, err)
	rig.Run(b, append([]string{"ingest", "--nats", s.url}, arguments...)...)
	arrivals := make([]arrival, len(received))
	for i := range arrivals {
		arrivals[i] = <-received
	}
	return arrivals
}

func percentile(times []time.Duration, share float64) float64 {
	slices.Sort(times)
	return times[int(share*float64(len(times)-1))].Seconds() * 1000
}

// BenchmarkLatency times the way from a clip's eighth frame to its last event, with no inference.
func BenchmarkLatency(b *testing.B) {
	const stride, clipBytes = 6, 900_000
	s := newSite(b)
	arrivals := subscribe(b, s, sleeper{}, cameras(1, footage(b, "1280x960", 12, 120)))
	var latencies []time.Duration
	for i := stride - 1; i+wire.ClipLength-stride < len(arrivals); i += stride {
		eighth := arrivals[i+wire.ClipLength-stride]
		latencies = append(latencies, arrivals[i].at.Sub(time.UnixMicro(eighth.Time)))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(latencies, 0.5), "median-ms")
	b.ReportMetric(percentile(latencies, 0.99), "p99-ms")
	b.ReportMetric(percentile(latencies, 0.5)/percentile(barePublishes(b, s.url, clipBytes), 0.5), "x-publish")
}

// barePublishes is the peer: storing one message at a time in a broker.
func barePublishes(b *testing.B, url string, size int) []time.Duration {
	connection, err := nats.Connect(url)
	rig.Must(b, err)
	defer connection.Close()
	js, err := jetstream.New(connection)
	rig.Must(b, err)
	_, err = js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "peer", MaxMsgs: 4})
	rig.Must(b, err)
	times := make([]time.Duration, 100)
	for i := range times {
		began := time.Now()
		_, err := js.Publish(b.Context(), "peer", make([]byte, size))
		rig.Must(b, err)
		times[i] = time.Since(began)
	}
	return times
}

// BenchmarkLag gives the worst lag under overload, as a share of --max-lag plus one inference.
func BenchmarkLag(b *testing.B) {
	const maxLag, sources = 2 * time.Second, 4
	for _, inference := range []time.Duration{300 * time.Millisecond, 3 * time.Second} {
		b.Run(fmt.Sprint(inference), func(b *testing.B) {
			var lags []time.Duration
			frames := map[string]float64{}
			for _, e := range subscribe(b, newSite(b), sleeper{inference}, cameras(sources, footage(b, "320x240", 12, 60))) {
				lags = append(lags, e.at.Sub(time.UnixMicro(e.Time)))
				frames[e.Source]++
			}
			least := 1.0
			for i := range sources {
				least = min(least, frames[fmt.Sprint("camera", i)]/float64(len(lags)))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(lags, 1)/1000/(maxLag+inference).Seconds(), "x-bound")
			b.ReportMetric(least, "least-share")
		})
	}
}
