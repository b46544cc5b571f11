package archive

import (
	"cmp"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/media/footage/sample"
	"roadstream/internal/store/verdict"
)

// key names one track of one recording, wherever its file is and however well that was copied.
type key struct {
	id    string
	track int
}

// record says which runs have each piece of footage.
type record struct {
	parts  map[key][]*part   // the oldest first
	copies map[key]bool      // the files that were passed over for a part, and may outlast it on a card
	ids    map[string]string // from a file's ID to its key's
	named  map[string][]event.File
}

func recordOf(runs []*run) *record {
	r := &record{map[key][]*part{}, map[key]bool{}, map[string]string{}, map[string][]event.File{}}
	for _, run := range runs {
		run.parts = run.judge()
		for _, p := range run.parts {
			r.add(p)
		}
	}
	return r
}

func (r *record) add(p *part) {
	file := p.file
	p.key = r.keyOf(file, func() string { return file.Sample })
	r.parts[p.key] = append(r.parts[p.key], p)
	content, name := verdict.KeysOf(file)
	if r.ids[file.ID] == "" {
		r.ids[file.ID], r.named[name] = p.key.id, append(r.named[name], file)
	}
	if content != file.ID {
		r.ids[content+"-"] = cmp.Or(r.ids[content+"-"], p.key.id)
	}
	if file.Sample != "" && p.isWhole() { // earlier releases took a file for a copy by its name alone
		for _, id := range file.Copies {
			r.copies[key{id, file.Track}] = true
		}
	}
}

// keyOf knows a file that has gained or lost the time in its name, and another copy of one by its sample.
func (r *record) keyOf(file event.File, sampleOf func() string) key {
	content, name := verdict.KeysOf(file)
	renamed := r.ids[content]
	if content == file.ID {
		renamed = r.ids[content+"-"]
	}
	id := cmp.Or(r.ids[file.ID], renamed)
	if namesakes := r.named[name]; id == "" && len(namesakes) > 0 {
		ours := sampleOf()
		if i := slices.IndexFunc(namesakes, func(f event.File) bool { return sample.SameRecording(ours, f.Sample) }); i >= 0 {
			id = r.ids[namesakes[i].ID]
		}
	}
	return key{cmp.Or(id, file.ID), file.Track}
}

// best returns the part to keep of some footage, or nil if no run that has ended has reached it.
func (r *record) best(k key) (best *part) {
	for _, p := range r.parts[k] {
		if p.reached && p.run.ended() && (best == nil || !best.beats(p)) {
			best = p
		}
	}
	return best
}

// given is a file that the import was given.
type given struct {
	path, name string
	located    func() bool // it has GPS
	held       bool
}

// Holds reports whether a file is to be passed over, and notes that it was given. It is safe for concurrent use.
func (a *Archive) Holds(file event.File, located func() bool) bool {
	k := a.record.keyOf(file, func() string { return sample.Of(file.Path) })
	a.mutex.Lock()
	defer a.mutex.Unlock()
	g := a.given[k]
	if g == nil || g.path != file.Path && g.held { // of two copies, either may be the better
		_, name := verdict.KeysOf(file)
		g = &given{path: file.Path, name: name, held: a.isHeld(k, file)}
		a.given[k] = g
	}
	g.located = located
	return g.held
}

// isHeld is true only of footage that was looked at whole, or as far as these very bytes allow.
func (a *Archive) isHeld(k key, file event.File) bool {
	const slack = 0.5 // seconds, as a length may be an estimate
	p := a.record.best(k)
	switch {
	case slices.ContainsFunc(a.record.parts[k], func(p *part) bool { return !p.run.ended() }):
		return false
	case a.Redo:
		return false
	case p == nil:
		return a.record.copies[k]
	case p.run.lackedRoadModel() && a.HasRoadModel():
		return false
	case p.isWhole():
		return file.ID == p.file.ID || file.Skip+file.Duration <= p.file.Skip+p.file.Duration+slack
	case file.Path == "" || p.faulted && p.file.Tried == nil:
		return !p.faulted
	}
	digest, _ := footage.Digest(file.Path) // the import will meet any error too
	return !p.faulted && digest == p.digest || slices.Contains(p.file.Tried, digest)
}

// hasNamesakes reports whether two of the files to import may turn out to be copies of one.
func (a *Archive) hasNamesakes() bool {
	seen := map[key]bool{}
	for k, g := range a.given {
		name := key{g.name, k.track}
		if !g.held && seen[name] {
			return true
		}
		seen[name] = seen[name] || !g.held
	}
	return false
}

// Plan is for when Holds has been asked about all that was given. If any of a drive is to be imported again, so is
// all that is given of it, and it stays one drive. Plan reports whether that changes some of the answers, so that the
// sources must be opened again.
func (a *Archive) Plan() (again bool) {
	for _, r := range a.runs {
		if !slices.ContainsFunc(r.parts, a.isRetaken) {
			continue
		}
		for _, p := range r.parts {
			if g := a.given[p.key]; g != nil && g.held && p == a.record.best(p.key) {
				g.held, again = false, true
			}
		}
	}
	return again
}

func (a *Archive) isGiven(p *part) bool { return a.given[p.key] != nil }

func (a *Archive) isPassedOver(p *part) bool { return a.isGiven(p) && a.given[p.key].held }

func (a *Archive) isRetaken(p *part) bool { return a.isGiven(p) && !a.given[p.key].held }
