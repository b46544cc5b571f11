package eventfile

import (
	"bytes"
	"strings"
	"testing"

	"roadstream/event"
)

const line = `{"v":1,"type":"status","source":"s","run":"r","seq":1}` + "\n"

func whole(file string, format event.Format) (size int64, events int, err error) {
	size, err = Whole(strings.NewReader(file), format, "", func([]byte, *event.Event) error { events++; return nil })
	return size, events, err
}

func TestOnlyATornEndIsCutOff(t *testing.T) {
	packed, _ := event.Marshal(&event.Event{V: 1, Type: event.Status, Source: "s", Run: "r", Seq: 1})
	message, zeros := string(packed), string(make([]byte, 5000))
	overrun := string(bytes.Replace(packed, []byte("\xa1r"), []byte("\xda\xff\xff"), 1))
	const refused = "refused"
	for _, c := range []struct {
		format     event.Format
		kept, rest string
	}{
		{event.JSON, "", line[:3]},
		{event.JSON, "\uFEFF" + line + "\n", line[:20] + zeros},
		{event.JSON, line + strings.TrimSpace(line), zeros},
		{event.JSON, refused, line + line[:20] + "\n"},
		{event.JSON, refused, line + zeros + line},
		{event.JSON, refused, line + `{"v":2}`},
		{event.JSON, refused, line + "notes"},
		{event.JSON, refused, strings.ReplaceAll(line, ",", ",\n")},
		{event.JSON, refused, "\xff\xfe" + strings.Join(strings.Split(line, ""), "\x00") + "\x00"},
		{event.JSON, refused, message},
		{event.Msgpack, message, message[:20]},
		{event.Msgpack, message, zeros},
		{event.Msgpack, "", zeros},
		{event.Msgpack, refused, overrun + message},
		{event.Msgpack, refused, message + zeros + message},
		{event.Msgpack, refused, line},
		{event.Msgpack, refused, "\n"},
	} {
		size, _, err := whole(strings.TrimPrefix(c.kept, refused)+c.rest, c.format)
		if (err != nil) != (c.kept == refused) || err == nil && size != int64(len(c.kept)) {
			t.Errorf("%s, %.80q and %.80q: kept %d bytes, %v", c.format, c.kept, c.rest, size, err)
		}
	}
}

// FuzzWhole checks that cutting a file to its whole records loses no event, and leaves nothing more to cut.
func FuzzWhole(f *testing.F) {
	f.Add(line + "{\"v\":1,\"ty\x00\x00")
	f.Add("\x82\xa1v\x01\x81\xa1")
	f.Fuzz(func(t *testing.T, file string) {
		for _, format := range []event.Format{event.JSON, event.Msgpack} {
			size, events, err := whole(file, format)
			if err != nil {
				continue
			}
			if again, kept, err := whole(file[:size], format); err != nil || again != size || kept != events {
				t.Errorf("kept %d bytes with %d events, and then %d with %d: %v", size, events, again, kept, err)
			}
		}
	})
}
