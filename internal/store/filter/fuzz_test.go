package filter

import (
	"testing"
	"time"
)

func FuzzMoment(f *testing.F) {
	for _, text := range []string{"90", "1m30s", "2026-05-01T08:00:00+02:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var m, again Moment
		if m.UnmarshalText([]byte(text)) != nil {
			return
		}
		written := m.offset.String()
		if !m.clock.IsZero() {
			written = m.clock.Format(time.RFC3339Nano)
		}
		if err := again.UnmarshalText([]byte(written)); err != nil || again.offset != m.offset || !again.clock.Equal(m.clock) {
			t.Errorf("%q gave %v, but %q gave %v and %v", text, m, written, again, err)
		}
	})
}

func FuzzOnly(f *testing.F) {
	for _, seed := range []string{"incidents", "type=end,status", "source=a,b", "agent=pedestrian", "location=", "="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, condition string) {
		only, err := Only([]string{condition})
		if err == nil && len(only.Sources)+len(only.Types)+len(only.Agents)+len(only.Actions)+len(only.Locations) == 0 {
			t.Errorf("%q is accepted, and lets everything through", condition)
		}
	})
}
