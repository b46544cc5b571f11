package evidence

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/watch/incident"
)

// All in seconds.
const (
	before, after = 10, 5 // an incident
	longest       = 60    // that is kept of one incident once it is raised, and after which a file is split
	longestDelay  = 60    // of a rule, that is allowed for
	slack         = 20    // for news of an incident to come, beyond Options.Lag
)

const (
	saveEvery = 500 * time.Millisecond
	warnEvery = time.Minute
	// closeTimeout is how long a disk that hangs may delay the end of a run.
	closeTimeout = 5 * time.Second
)

// A Recorder writes the clips of one run of one camera. Only its own goroutine waits for the disk.
type Recorder struct {
	folder      *Folder
	source, run string
	wake        chan struct{}
	stop, done  chan struct{}

	mutex   sync.Mutex
	memory  memory
	windows []window
	tooFar  sync.Once // warns of the distance between key frames

	open   []*clip
	warned time.Time
}

// A window is the offsets that are wanted for one incident.
type window struct {
	rule     string
	tube     int
	open     bool
	from, to float64
	severity event.Severity
}

// Record starts a recorder, which must be closed.
func (f *Folder) Record(source, run string) *Recorder {
	r := f.newRecorder(source, run)
	go r.write()
	return r
}

func (f *Folder) newRecorder(source, run string) *Recorder {
	r := &Recorder{
		folder: f, source: source, run: run,
		wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
	}
	r.memory.seconds = before + f.Lag.Seconds() + slack
	for rule := range f.Delays {
		r.memory.seconds = max(r.memory.seconds, f.leadOf(rule)+f.Lag.Seconds()+slack)
	}
	return r
}

// leadOf is how many seconds are wanted before a rule raises an incident.
func (f *Folder) leadOf(rule string) float64 {
	return before + min(f.Delays[rule].Seconds(), longestDelay)
}

// Clips is what the run's setup says of its clips.
func (r *Recorder) Clips() *event.Clips { return &event.Clips{Folder: r.folder.Path, Run: r.run} }

// Add takes the packets that came with a frame, whose offset in the run and time are given.
func (r *Recorder) Add(frame decode.Frame, offset float64, captured time.Time) {
	origin := captured.Add(-time.Duration(offset * float64(time.Second)))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, p := range frame.Packets {
		p.Offset += offset - frame.Offset
		if !r.memory.add(p, origin) {
			r.tooFar.Do(func() {
				slog.Warn("a camera's key frames are too far apart for clips; have it send one every few seconds", "source", r.source)
			})
		}
	}
}

// See takes the run's next event.
func (r *Recorder) See(e *event.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	tube := incident.ObjectOf(e).Tube
	switch {
	case e.Type.Raises():
		r.windows = append(r.windows, window{
			rule: e.Rule, tube: tube, open: true, severity: cmp.Or(e.Severity, event.Low),
			from: e.Offset - r.folder.leadOf(e.Rule), to: e.Offset + longest,
		})
		select {
		case r.wake <- struct{}{}:
		default:
		}
	case e.Type.Clears():
		if i := slices.IndexFunc(r.windows, func(w window) bool { return w.open && w.rule == e.Rule && w.tube == tube }); i >= 0 {
			end := cmp.Or(e.Incident, &event.Incident{End: e.Offset}).End
			r.windows[i].open, r.windows[i].to = false, min(r.windows[i].to, end+after)
		}
	}
}

// Close writes what is still wanted.
func (r *Recorder) Close() {
	close(r.stop)
	select {
	case <-r.done:
	case <-time.After(closeTimeout):
		slog.Warn("the disk of the clips does not answer, so the last may be short", "source", r.source)
	}
}

func (r *Recorder) write() {
	defer close(r.done)
	ticks := time.NewTicker(saveEvery)
	defer ticks.Stop()
	for stopped := false; !stopped; {
		select {
		case <-r.stop:
			stopped = true
		case <-r.wake:
		case <-ticks.C:
		}
		r.step()
	}
	for _, c := range r.open {
		c.close()
	}
}

// A wanted group is one that lies in a window, as it was at some moment.
type wanted struct {
	*group
	held     []decode.Packet
	severity event.Severity
}

// survey returns the wanted groups in order, and the group that still grows.
func (r *Recorder) survey() (all []wanted, growing *group) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, g := range r.memory.groups {
		w := wanted{group: g, held: g.packets}
		for _, window := range r.windows {
			if window.from <= g.end && g.start <= window.to && window.severity.AtLeast(cmp.Or(w.severity, event.Low)) {
				w.severity = window.severity
			}
		}
		if growing = g; w.severity != "" || g.clip != nil { // one that is begun is finished, as a later incident may want it
			all = append(all, w)
		}
	}
	if growing != nil {
		r.windows = slices.DeleteFunc(r.windows, func(w window) bool { return w.to < r.memory.groups[0].start })
	}
	return all, growing
}

// step saves what is wanted and not yet saved, and closes the clips that cannot grow.
func (r *Recorder) step() {
	groups, growing := r.survey()
	for _, w := range groups {
		if w.clip == nil {
			w.clip = r.clipFor(w.group)
		}
		c := w.clip
		r.warnOf(c.raise(w.severity))
		if fresh := w.held[w.saved:]; !c.closed && len(fresh) > 0 {
			c.unsaved, c.bytes, c.last = append(c.unsaved, fresh...), c.bytes+sizeOf(fresh), w.group
			w.saved = len(w.held)
		}
	}
	r.open = slices.DeleteFunc(r.open, func(c *clip) bool {
		isNew := c.file == nil
		err := c.save()
		if r.warnOf(err); err != nil {
			retry(groups, c, isNew)
		}
		if err != nil || c.last != growing {
			c.close()
		}
		return c.closed
	})
}

// retry frees the groups of a clip that has failed, so that another may take them while they are in memory.
func retry(groups []wanted, failed *clip, all bool) {
	for _, w := range groups {
		if w.clip == failed && (all || w.group == failed.last && w.start != failed.name.Offset) {
			w.clip, w.saved = nil, 0
		}
	}
}

// clipFor returns the clip from which a group follows, or else a new one.
func (r *Recorder) clipFor(g *group) *clip {
	const leastClips = 4 // that fit in the folder, since one that is being written cannot be dropped
	for _, c := range r.open {
		if c.last.serial+1 == g.serial && g.start-c.name.Offset < longest && c.bytes < r.folder.Keep/leastClips {
			return c
		}
	}
	name := footage.ClipName{Source: r.source, Time: g.began, Severity: event.Low, Run: r.run, Offset: g.start}
	r.open = append(r.open, &clip{folder: r.folder, name: name, last: g})
	return r.open[len(r.open)-1]
}

func (r *Recorder) warnOf(err error) {
	if err != nil && time.Since(r.warned) > warnEvery {
		r.warned = time.Now()
		slog.Warn("a clip cannot be written; the events go on", "source", r.source, "folder", r.folder.Path, "error", err)
	}
}
