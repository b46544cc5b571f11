package watch

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
)

// Save returns the state of the live tubes and the car. It is JSON, because gob would turn an object's empty lists into nil.
func (w *Watcher) Save() ([]byte, error) { return json.Marshal(w.state) }

func (s *state) restore(saved []byte) error {
	s.Strict = true // unless what was saved says otherwise
	if !json.Valid(saved) {
		return s.restoreVersion1(saved)
	}
	if err := json.Unmarshal(saved, s); err != nil {
		return err
	}
	whole := s.Tubes != nil && s.Car.whole(true)
	for _, t := range s.Tubes {
		whole = whole && t.whole(s.NeverClears)
	}
	if !whole {
		return errors.New("the state of the watch rules is incomplete")
	}
	return nil
}

func (t *watched) whole(withoutObjects bool) bool {
	if t == nil || t.Stays == nil || t.Spells == nil {
		return false
	}
	for _, s := range t.Spells {
		if s == nil || s.Object == nil && !withoutObjects {
			return false
		}
	}
	return true
}

func (s *state) restoreVersion1(saved []byte) error {
	var tubes map[int]struct {
		Motion  Motion
		Flagged map[int]float64 // since when the tube has kept each rule that it broke, or -1 while it does not
	}
	if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&tubes); err != nil {
		return err
	}
	s.NeverClears = true
	for id, old := range tubes {
		t := newWatched(old.Motion)
		for rule, since := range old.Flagged {
			t.Spells[rule] = &spell{Flagged: true}
			if since >= 0 {
				t.Spells[rule].Left = &since
			}
		}
		s.Tubes[id] = t
	}
	return nil
}
