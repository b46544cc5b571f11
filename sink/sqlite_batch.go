package sink

import (
	"roadstream/event"
)

const maxHeld = 1024

// Batch has a database hold ordinary events back until the next Commit, or until one comes that a reader waits for.
// Each transaction rewrites a page of every table and index, which would be most of a camera's writes to the disk.
func (t Target) Batch() {
	if d, is := t.Events.(*databases); is {
		d.batches = true
	}
}

func (d *databases) hold(e *event.Event) error {
	d.held = append(d.held, e)
	if e.Type.OfIncident() || e.Type == event.Status && e.State != event.Gap || len(d.held) == maxHeld {
		return d.addHeld()
	}
	return nil
}

// addHeld keeps them all if it fails, so that no later Commit passes over them.
func (d *databases) addHeld() error {
	for _, e := range d.held {
		if err := d.add(e); err != nil {
			return err
		}
	}
	d.held = nil
	return nil
}
