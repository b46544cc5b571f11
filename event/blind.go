package event

import "math"

// Spell is the offsets between which a camera could not see. In a Blind event, End is how far it has lasted.
type Spell struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// Seconds is its length.
func (s Spell) Seconds() float64 { return s.End - s.Start }

// Blindness gathers the spells of one run, which need not have ended. The zero value is ready.
type Blindness struct {
	// Spells has the latest event of each. If the last is a Blind event, its spell is taken to go on.
	Spells []Event
	total  float64 // by the run's end
}

// Add takes the run's next event.
func (b *Blindness) Add(e *Event) {
	b.total = max(b.total, e.BlindSeconds)
	open := b.Open()
	switch {
	case open != nil && e.Spell != nil:
		*open = *e
	case open != nil:
		open.Spell = &Spell{open.Spell.Start, max(open.Spell.End, e.Offset)}
	case e.Spell != nil:
		b.Spells = append(b.Spells, *e)
	}
}

// Open returns the spell that has not been cleared, or nil.
func (b *Blindness) Open() *Event {
	if n := len(b.Spells); n > 0 && b.Spells[n-1].Type == Blind {
		return &b.Spells[n-1]
	}
	return nil
}

// Seconds is the length of them all. It is right even if a filter has left only the run's last event.
func (b *Blindness) Seconds() (sum float64) {
	if b.total > 0 {
		return b.total
	}
	for _, e := range b.Spells {
		sum += e.Spell.Seconds()
	}
	return math.Round(sum*1e6) / 1e6
}

// Any reports whether the camera was ever blind.
func (b *Blindness) Any() bool { return len(b.Spells) > 0 || b.total > 0 }
