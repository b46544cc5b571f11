package archive

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/media/address"
	"roadstream/internal/store/watermark"
)

// Outbox has, for each output, the runs that it is owed, and the seq up to which it has each. A server stays in it
// while it is owed nothing, so that it is not taken for another whose address has changed.
type Outbox map[string]map[string]uint64

// paid stands for the seq of a run's end.
const paid = math.MaxInt64

// unknownServer begins the name of one that only an earlier release's state knew.
const unknownServer = "unknown://server"

// ServerName names a webhook or an MQTT broker in an outbox, without the secrets that its URL may hold.
func ServerName(url, filter string) string {
	return fmt.Sprintf("%s %.4x %s", address.Redact(url), sha256.Sum256([]byte(url)), strings.TrimSpace(filter))
}

func isServer(output string) bool { return address.IsURL(HostOf(output)) }

// HostOf returns the scheme and host in a [ServerName].
func HostOf(server string) string {
	host, _, _ := strings.Cut(server, " ")
	return host
}

// Succeeds reports whether a server may be an earlier one, with another token or another filter.
func Succeeds(server, earlier string) bool {
	now, then := strings.SplitN(server, " ", 3), strings.SplitN(earlier, " ", 3)
	return then[0] == unknownServer || len(then) == 3 && now[0] == then[0] && (now[1] == then[1] || now[2] == then[2])
}

func (o Outbox) owesAnything() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o)), func(runs map[string]uint64) bool { return len(runs) > 0 })
}

// Creditor returns the host of a server that is still owed events, or "".
func (o Outbox) Creditor() string {
	for output, runs := range o {
		if isServer(output) && slices.ContainsFunc(slices.Collect(maps.Values(runs)), func(seq uint64) bool { return seq != paid }) {
			return HostOf(output)
		}
	}
	return ""
}

// note moves a watermark, but never back.
func (a *Archive) note(output, run string, seq uint64) {
	if a.outbox[output] == nil {
		a.outbox[output] = map[string]uint64{}
	}
	if was, owed := a.outbox[output][run]; !owed || seq > was {
		a.outbox[output][run], a.unsaved = seq, true
	}
}

func (a *Archive) loadOutbox() error {
	for _, s := range a.stores {
		if !s.takesAll() {
			continue
		}
		stored, err := s.LoadOutbox()
		if err != nil {
			return fmt.Errorf("reading what is owed from %s: %w", s, err)
		}
		for output, runs := range stored {
			if a.outbox[output] == nil {
				a.outbox[output] = map[string]uint64{}
			}
			for run, seq := range runs {
				a.note(output, run, seq)
			}
		}
	}
	return nil
}

// SaveOutbox makes it durable, in each file that keeps every event. It is safe for concurrent use.
func (a *Archive) SaveOutbox() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, s := range a.stores {
		if a.unsaved && s.takesAll() {
			if err := s.SaveOutbox(a.outbox); err != nil {
				return fmt.Errorf("saving what is owed in %s: %w", s, err)
			}
		}
	}
	a.unsaved = false
	return nil
}

// Inherit takes what an earlier release's state owed to an output. If that is not known, id tells it from others.
func (a *Archive) Inherit(output, id string, runs []string, marks watermark.Marks) {
	if output == "" {
		output = unknownServer + " " + id
	}
	for _, run := range runs {
		a.note(output, run, marks.LastSeq[run])
	}
	a.Took(output, marks)
}

// Address says which outputs the import has. A new server takes over from one that it succeeds, if that is left out.
// Any other server that is left out stays owed, unless drop is set.
func (a *Archive) Address(outputs []string, drop bool) {
	newcomers := slices.DeleteFunc(slices.Clone(outputs), func(o string) bool { return !isServer(o) || a.outbox[o] != nil })
	for _, server := range newcomers {
		a.outbox[server], a.unsaved = map[string]uint64{}, true
	}
	for _, earlier := range slices.Sorted(maps.Keys(a.outbox)) {
		if slices.Contains(outputs, earlier) {
			continue
		}
		owed, followed := a.owedSources(earlier), false
		for _, server := range newcomers {
			if isServer(earlier) && Succeeds(server, earlier) {
				for run, seq := range a.outbox[earlier] {
					a.note(server, run, seq)
				}
				followed = true
			}
		}
		switch {
		case !isServer(earlier) || followed && len(owed) == 0:
		case followed:
			slog.Warn("what an earlier address was owed goes to the new one", "host", HostOf(earlier), "sources", some(owed))
		case len(owed) == 0:
			continue
		case drop:
			slog.Warn("dropping the events that a server was owed", "host", HostOf(earlier), "sources", some(owed))
		default:
			slog.Warn("a server that is not given now is still owed events; it gets them when it is given again, "+
				"or --drop-owed drops them", "host", HostOf(earlier), "sources", some(owed))
			continue
		}
		delete(a.outbox, earlier)
		a.unsaved = true
	}
}

// unpaid returns the stored runs that an output has not had to their ends, in order.
func (a *Archive) unpaid(output string) (runs []*run) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, r := range a.runs {
		if seq, owed := a.outbox[output][r.id]; owed && seq != paid {
			runs = append(runs, r)
		}
	}
	return runs
}

func (a *Archive) owedSources(output string) []string { return names(a.unpaid(output)) }

// Owe adds an import's runs to what each of its outputs is owed. A file that is alone needs no such record.
func (a *Archive) Owe(outputs, runs []string) error {
	for _, output := range outputs {
		for _, run := range runs {
			if len(a.stores) > 1 || a.storeNamed(output) == nil {
				a.note(output, run, 0)
			}
		}
	}
	return a.SaveOutbox()
}

// Marks returns how much an output has of some runs. A file says that itself. It is safe for concurrent use.
func (a *Archive) Marks(output string, runs []string) watermark.Marks {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	marks, s := watermark.New(), a.storeNamed(output)
	for _, run := range runs {
		if seq := a.outbox[output][run]; s == nil && seq > 0 {
			marks.Advance(run, seq, seq == paid)
		} else if s != nil && s.runs[run] != nil {
			marks.Advance(run, s.runs[run].last.Seq, s.runs[run].ended())
		}
	}
	return marks
}

// Took notes how far an output has come, unless it is a file. It is safe for concurrent use.
func (a *Archive) Took(output string, marks watermark.Marks) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for run := range a.outbox[output] {
		switch {
		case a.storeNamed(output) != nil:
		case marks.Ended[run]:
			a.note(output, run, paid)
		default:
			a.note(output, run, marks.LastSeq[run])
		}
	}
}

// Owed yields from the files what an output lacks of the runs that have ended. A file has had that from Settle.
func (a *Archive) Owed(output string) Events {
	return func(yield func(*event.Event, error) bool) {
		for _, r := range a.unpaid(output) {
			if !r.ended() || a.storeNamed(output) != nil {
				continue
			}
			// It may have had more of an abandoned run than the files kept, and still needs an end.
			has := min(a.Marks(output, []string{r.id}).LastSeq[r.id], r.last.Seq-1)
			for e, err := range r.events() {
				if (err != nil || e.Seq > has) && !yield(e, err) {
					return
				}
			}
		}
	}
}

// isOwedAway reports whether anything but a file is still owed some of a run.
func (a *Archive) isOwedAway(run string) bool {
	for output, runs := range a.outbox {
		if seq, owed := runs[run]; owed && seq != paid && a.storeNamed(output) == nil {
			return true
		}
	}
	return false
}

// bequeath makes whoever is owed a run owed those that take its place.
func (a *Archive) bequeath(run string, heirs []string) {
	for output, runs := range a.outbox {
		if seq, owed := runs[run]; owed && seq != paid {
			for _, heir := range heirs {
				a.note(output, heir, 0)
			}
		}
	}
}

// forgetPaid also forgets the runs that are gone, or that no file ever had.
func (a *Archive) forgetPaid(current []string) {
	for output, runs := range a.outbox {
		for run, seq := range runs {
			settled := seq == paid || a.storeNamed(output) != nil
			if a.Ended(run) && settled || !a.Has(run) && !slices.Contains(current, run) {
				delete(runs, run)
				a.unsaved = true
			}
		}
		if len(runs) == 0 && !isServer(output) {
			delete(a.outbox, output)
		}
	}
}
