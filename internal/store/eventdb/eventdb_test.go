package eventdb

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestATempStaysWithinItsCapacityInAnUnlinkedFile(t *testing.T) {
	const capacity = 4 << 20 // more than SQLite's cache, so that there is a file
	temp, err := OpenTemp(capacity)
	must(t, err)
	defer temp.Close()
	const events = 6000
	for seq := uint64(1); seq <= events; seq++ {
		detail := strings.Repeat("x", int(seq*37%5000))
		_, err := temp.Add("r", &event.Event{V: 1, Type: event.Status, Source: "s", Run: "r", Seq: seq, Detail: detail})
		must(t, err)
	}
	var size int
	must(t, temp.pool.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&size))
	oldest, _ := temp.Event("r", 1)
	recent, _ := temp.Event("r", events-1000)
	if size > capacity*5/4 || oldest != nil || recent == nil {
		t.Errorf("it has %d bytes, and the events %v and %v", size, oldest, recent != nil)
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	if !slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor)
		info, err := os.Stat(descriptor)
		return err == nil && strings.HasSuffix(target, "(deleted)") && info.Size() > capacity/2
	}) {
		t.Error("it is not in an unlinked file")
	}
}

func TestIncidentsArePairedAcrossRestartsAndCuts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "e.sqlite")
	after := func(change func(*DB) error) (rows string) {
		d, err := Open(path)
		must(t, err, change(d))
		must(t, d.pool.QueryRow(`SELECT coalesce(group_concat(
			concat_ws(' ', rule, tube, first_seconds, last_seconds, distance, ended), ', '), '') FROM incidents`).Scan(&rows))
		must(t, d.Close())
		return rows
	}
	var rows string
	var added []*event.Event
	for i, e := range []event.Event{
		{Type: event.Violation, Rule: "near", Object: &event.Object{Tube: 1, Distance: 9}},
		{Type: event.Violation, Rule: "fast", Object: &event.Object{Tube: 1}},
		{Type: event.Cleared, Rule: "near", Object: &event.Object{Tube: 2}}, // whose violation was lost
		{Type: event.Cleared, Rule: "near", Object: &event.Object{Tube: 1}, Incident: &event.Incident{End: 2.5, Distance: 4}},
		{Type: event.Violation, Rule: "near", Object: &event.Object{Tube: 1}},
	} {
		e.V, e.Source, e.Run, e.Seq, e.Offset = 1, "s", "r", uint64(i+1), float64(i)
		rows, added = after(func(d *DB) error { return d.Add(&e) }), append(added, &e)
	}
	if want := "near 1 0.0 2.5 4.0 1, fast 1 1.0 1.0 0, near 1 4.0 4.0 0"; rows != want {
		t.Errorf("got %s, want %s", rows, want)
	}
	firstThree := func(yield func(*event.Event, error) bool) {
		for _, e := range added[:3] {
			yield(e, nil)
		}
	}
	if rows, want := after(func(d *DB) error { return d.Replace("r", firstThree) }), "near 1 0.0 0.0 9.0 0, fast 1 1.0 1.0 0"; rows != want {
		t.Errorf("the cut leaves %s, want %s", rows, want)
	}
	if rows := after((*DB).Clear); rows != "" {
		t.Errorf("clearing leaves %s", rows)
	}
}
