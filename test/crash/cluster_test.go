package crash

import (
	"testing"
	"time"

	"roadstream/test/rig"
)

// settled waits until a stream has three copies that are up to date, and so can spare one.
func (r *replay) settled(stream string) {
	r.t.Helper()
	rig.Await(r.t, "three copies of "+stream, func() bool {
		replicas := r.stream(stream).Cluster.Replicas
		return len(replicas) == 2 && replicas[0].Current && replicas[1].Current
	})
}

func (r *replay) loseLeader() {
	r.settled(eventsStream)
	r.leader(eventsStream).kill()
	r.t.Log("killed the leader for good")
}

// One node dies and comes back. Later one dies for good, and then tube dies without it.
func TestClusterLosesANode(t *testing.T) {
	t.Parallel()
	f := newFootage(t, 150, slow)
	seeds(t, 1, func(t *testing.T, seed uint64) {
		r := newReplay(t, f, 3, seed)
		r.suffer(r.outage(eventsStream, time.Second), r.loseLeader, r.crash("tube"), func() {}) // the last keeps tube's before the end
	})
}

func TestSoakClusterLosesANode(t *testing.T) {
	rig.Soak(t)
	t.Parallel()
	f := newFootage(t, 1200, slow)
	seeds(t, 2, func(t *testing.T, seed uint64) {
		r := newReplay(t, f, 3, seed)
		outages := []func(){r.outage(eventsStream, r.stream(eventsStream).Config.Duplicates+10*time.Second, "tube", "sink")}
		for _, stream := range []string{
			"ROAD_CLIPS", "ROAD_DETECTIONS", "ROAD_LABELLED", eventsStream, "ROAD_RAW", "KV_road_checkpoints", "KV_road_leases",
		} {
			outages = append(outages, r.outage(stream, time.Second))
		}
		r.suffer(append(append(r.rounds(3, outages...), r.loseLeader), r.rounds(1)...)...)
	})
}
