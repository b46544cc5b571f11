package pipeline

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"roadstream/internal/clip/wire"
)

const (
	// refillWithin is ample, on a busy machine too, for a shed clip to reach tube and make room in ingest's window.
	refillWithin = 2 * time.Second
	// maxCredit is how many missed turns a source can make up for.
	maxCredit = 3
	// forgetAfter is also the longest time for which a source that never comes is not waited for.
	forgetAfter = 5 * time.Minute
	maxPeriod   = 30 * time.Second
)

// turns shares an overloaded detector between sources. Taking the oldest fresh clip is not enough:
// cameras keep their phase, so the same one would win every time.
//
// A source that misses a clip is owed turns, and those that have had more give way until it has had
// them. Its next clip may not be queued yet, so the detector waits for it, within a bound.
type turns struct {
	tell func(turn)

	mutex     sync.Mutex
	accounts  map[string]*account
	most      int           // the most turns that any source has had
	idleSince time.Time     // when a clip first gave way after the latest turn; zero if none has
	inference time.Duration // the latest
	swept     time.Time
}

// turn is a clip that a source had detected, or missed.
type turn struct {
	Source string
	Missed bool
	Period time.Duration // from one of its clips to the next
}

type account struct {
	taken    int
	owed     int // turns for which it is waited for
	lastTurn time.Time
	patience time.Duration // how long the detector may stand idle for it
	seen     time.Time

	// A source whose clips are always late, as with a wrong clock, is waited for ever more rarely.
	pause        time.Duration
	ignoredUntil time.Time
}

func newTurns(tell func(turn)) *turns { return &turns{tell: tell, accounts: map[string]*account{}} }

// ask gives a clip a turn and returns "", or says why not.
func (t *turns) ask(clip *wire.Clip, now time.Time) (refusal string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if late := now.Sub(clip.Deadline); late > 0 && !clip.Deadline.IsZero() {
		refusal = fmt.Sprintf("stale: detect came to these frames %s past --max-lag", late.Round(time.Millisecond))
	} else if t.mustGiveWay(clip, now) {
		refusal = "stale: detect is behind, and it was another source's turn"
	}
	outcome := turn{Source: clip.Source, Missed: refusal != "", Period: period(clip)}
	t.record(outcome, now)
	t.tell(outcome)
	return refusal
}

// hear records another worker's decision.
func (t *turns) hear(outcome turn, now time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.record(outcome, now)
}

// took notes how long an inference was.
func (t *turns) took(inference time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.inference = inference
}

func (t *turns) mustGiveWay(clip *wire.Clip, now time.Time) (must bool) {
	asking := t.account(clip.Source, now)
	for _, other := range t.accounts {
		if other.owed == 0 || other.taken >= asking.taken {
			continue
		}
		if t.idleSince.IsZero() {
			t.idleSince = now
		}
		// While its own clip is in the detector, a source's window may be too full for the next.
		unblocked := other.lastTurn.Add(t.inference)
		switch {
		case now.Sub(t.idleSince) <= other.patience:
			must = true
		case now.Before(unblocked):
		case now.Sub(unblocked) <= other.patience:
			must = true
		default:
			other.owed, other.ignoredUntil = 0, now.Add(other.pause)
			other.pause = min(4*other.pause+other.patience, forgetAfter)
		}
	}
	return must
}

func (t *turns) record(outcome turn, now time.Time) {
	a := t.account(outcome.Source, now)
	a.patience = refillWithin + min(outcome.Period, maxPeriod)
	if outcome.Missed {
		if !now.Before(a.ignoredUntil) {
			// One turn more than it missed, since its next miss may lie deep in the queue.
			a.owed = min(max(a.owed, 1)+1, maxCredit+1)
		}
		return
	}
	*a = account{taken: a.taken + 1, owed: max(a.owed-1, 0), patience: a.patience, seen: now, lastTurn: now}
	t.most, t.idleSince = max(t.most, a.taken), time.Time{}
}

func (t *turns) account(source string, now time.Time) *account {
	if now.Sub(t.swept) > forgetAfter {
		maps.DeleteFunc(t.accounts, func(_ string, a *account) bool { return a.seen.Before(t.swept) })
		t.swept = now
	}
	a := t.accounts[source]
	if a == nil {
		a = &account{taken: max(t.most-1, 0)}
		t.accounts[source] = a
	}
	a.taken, a.seen = max(a.taken, t.most-maxCredit), now
	return a
}

// period is the time that a clip's own frames cover.
func period(clip *wire.Clip) time.Duration {
	frames := clip.Frames
	seconds := frames[len(frames)-1].At.Offset - frames[0].At.Offset
	if len(clip.Ahead) > 0 {
		seconds = clip.Ahead[0] - frames[0].At.Offset
	} else if len(frames) > 1 {
		seconds += seconds / float64(len(frames)-1)
	}
	return time.Duration(min(max(seconds, 0), maxPeriod.Seconds()) * float64(time.Second))
}
