package archive_test

import (
	"reflect"
	"testing"

	"roadstream/internal/store/archive"
	"roadstream/internal/store/watermark"
	"roadstream/internal/support/pack"
)

// The releases stored these three fields side by side with the rest of a cursor.
func TestAnOutboxKeepsItsStoredForm(t *testing.T) {
	type stored struct {
		Next        uint64
		LastSeq     map[string]uint64
		Ended, Owed string
	}
	type cursor struct {
		Next uint64
		archive.Outbox
	}
	convert := func(from, to any) {
		data, err := pack.Marshal(from)
		if err == nil {
			err = pack.Unmarshal(data, to)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var c cursor
	convert(stored{7, map[string]uint64{"b": 3}, "a", " a  b c"}, &c)
	if !c.Ended["a"] || c.LastSeq["b"] != 3 || !reflect.DeepEqual(c.Owed, watermark.Runs{"a", "b", "c"}) {
		t.Fatalf("read as %+v", c)
	}
	c.Forget("a")
	c.Advance("b", 4, true)
	c.Advance("c", 1, false)
	var got stored
	convert(c, &got)
	if want := (stored{7, map[string]uint64{"c": 1}, "b", "a b c"}); !reflect.DeepEqual(got, want) {
		t.Errorf("stored as %+v, want %+v", got, want)
	}

	var empty cursor
	convert(cursor{Outbox: archive.Outbox{Marks: watermark.New()}}, &empty)
	if empty.LastSeq == nil || len(empty.Ended)+len(empty.Owed) > 0 {
		t.Errorf("an empty outbox is read as %+v", empty)
	}
}
