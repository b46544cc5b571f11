package event_test

import (
	"bytes"
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"roadstream/event"
)

// Every field is filled by reflection, so one that is added to an event is tested too.
func TestEveryFieldComesBackInBothFormats(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		value, _ := quick.Value(reflect.TypeFor[event.Event](), random)
		e := value.Interface().(event.Event)
		e.V, e.Type, e.Source, e.Run = 1, event.Frame, "s", "r"
		line, err := json.Marshal(e)
		message, unpacked := event.Marshal(&e)
		if err != nil || unpacked != nil {
			t.Fatal(err, unpacked)
		}
		for _, file := range [][]byte{line, message} {
			if again, _ := json.Marshal(read(t, string(file))[0]); !bytes.Equal(again, line) {
				t.Fatalf("%s came back as %s", line, again)
			}
		}
	}
}
