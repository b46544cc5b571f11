package crash

import (
	"slices"
	"syscall"
	"testing"

	"roadstream/test/rig"
)

func TestAnInterruptPausesIngest(t *testing.T) {
	t.Parallel()
	r := newReplay(t, newFootage(t, 120, quick), 1, *firstSeed)
	r.suffer(func() {
		ingest := r.stages["ingest"]
		ingest.Signal(syscall.SIGINT)
		ingest.Exits(1)
		ingest.Says("paused before the end")
		ingest.start()
		ingest.Says("resuming")
	}, func() {}) // the second moment keeps the first well before the end
}

// A frozen broker keeps the first signal's orderly stop from finishing.
func TestASecondInterruptStopsAtOnce(t *testing.T) {
	t.Parallel()
	f, s := newFootage(t, 120, quick), newSite(t, 1)
	run := s.start("run", slices.Concat(f.runFlags(), outputs(s.folder))...)
	rig.Await(t, "some events", func() bool { return s.published() > 1 })
	s.leader(eventsStream).Signal(syscall.SIGSTOP)
	rig.Await(t, "the process to end", func() bool {
		run.Signal(syscall.SIGINT) // again and again, since those that come together count as one
		return run.Exited()
	})
	run.Exits(-1)
	s.leader(eventsStream).Signal(syscall.SIGCONT)

	run.start()
	run.Exits(0)
	(&replay{site: s, footage: f}).compare()
}
