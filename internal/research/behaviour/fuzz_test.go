package behaviour

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/support/textfile"
)

func FuzzReadTable(f *testing.F) {
	f.Add("frame,id,x\n1,a,2\n2,a,3")
	f.Add("frame;id;note;x\n1;a;left;2,5\n2;a;;3")
	f.Add("0\t1\t2\t3\n")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ReadTable(text)
		if err != nil {
			return
		}
		for _, s := range slices.Concat(d.Trajectories...) {
			if len(s) != len(d.Features) || slices.ContainsFunc(s, func(x float64) bool { return !(math.Abs(x) < 1e15) }) {
				t.Errorf("%v is not a state of %v", s, d.Features)
			}
		}
		if again, err := ReadTable(strings.ReplaceAll(textfile.WithLineFeeds(text), "\n", "\r\n")); err != nil || !reflect.DeepEqual(again, d) {
			t.Errorf("with CRLF, got %v and %v, not %v", again, err, d)
		}
	})
}
