package sink

import (
	"math"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"roadstream/event"
	"roadstream/internal/support/pack"
)

// Every field is filled by reflection, so one that is added to an object and not to its encoders fails here.
func TestObjectsAreEncodedAsTheLibrariesWould(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for i := range 300 {
		value, _ := quick.Value(reflect.TypeFor[event.Object](), random)
		o := value.Interface().(event.Object)
		if i%2 == 0 {
			o.Tube, o.Agent, o.Score, o.TTC = 1<<(i%40), "Ped", math.Round(1e6*math.Pow(random.Float64(), 9))/1e6, 0
			o.Box = [4]float64{0, 1, random.Float64(), 1e-7}
		}
		e := &event.Event{V: 1, Type: event.Frame, Source: `,"objects":[`, Run: "r", Seq: 1, Objects: []event.Object{o, o}, Ego: &event.Ego{}}
		got, err := AppendJSON([]byte("0"), e)
		if want, _ := appendEncoded([]byte("0"), e); err != nil || string(got) != string(want) {
			t.Fatalf("got %s and %v, want %s", got, err, want)
		}

		message, err := event.Marshal(e)
		var byLibrary event.Event
		if err := pack.Unmarshal(message, &byLibrary); err != nil || !reflect.DeepEqual(&byLibrary, e) {
			t.Fatalf("%+v came back as %+v and %v", e, byLibrary, err)
		}
		if again, unread := event.Unmarshal(message); err != nil || unread != nil || !reflect.DeepEqual(again, e) {
			t.Fatalf("%+v came back as %+v, %v and %v", e, again, err, unread)
		}
	}
	if _, err := AppendJSON(nil, &event.Event{Objects: []event.Object{{Score: math.NaN()}}}); err == nil {
		t.Error("wrote a NaN")
	}
}
