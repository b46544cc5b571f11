package pipeline

import (
	"context"
	"crypto/rand"
	"time"

	"roadstream/internal/pipeline/bus"
)

const turnsTopic = "turns"

// sharedTurn is what one detect worker tells the others, so that they all keep the same account.
type sharedTurn struct {
	Worker string
	Turn   turn
}

// Detect has a worker turn clips into detections, until ctx ends.
func Detect(ctx context.Context, b *bus.Bus, detector Worker) error {
	me := rand.Text()
	turns := newTurns(func(t turn) { b.Signal(turnsTopic, sharedTurn{me, t}) })
	stop, err := bus.Handle(b, turnsTopic, func(shared sharedTurn) {
		if shared.Worker != me {
			turns.hear(shared.Turn, time.Now())
		}
	})
	if err != nil {
		return err
	}
	defer stop()

	w := &workerLoop{name: "detect", bus: b, from: bus.Clips, to: bus.Detections, worker: detector, turns: turns}
	return w.work(ctx, inFlight(detector))
}

func inFlight(detector Worker) int {
	if parallel, ok := detector.(interface{ InFlight() int }); ok {
		return parallel.InFlight()
	}
	return 1
}
