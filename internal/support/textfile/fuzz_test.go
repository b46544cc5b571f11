package textfile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func FuzzDecodeJSON(f *testing.F) {
	f.Add(`a "1.0" \`, int32(36))
	f.Fuzz(func(t *testing.T, name string, n int32) {
		quoted, _ := json.Marshal(name)
		var want, got struct {
			Name string
			N    int
		}
		clean := json.Unmarshal(fmt.Appendf(nil, `{"name": %s, "n": %d}`, quoted, n), &want)
		if err := DecodeJSON(fmt.Appendf(nil, `{"name": %s, "n": %d.0}`, quoted, n), &got); clean != nil || err != nil || got != want {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
		if err := DecodeJSON(fmt.Appendf(nil, `{"n": %d.5}`, n), &got); err == nil || !strings.HasSuffix(err.Error(), ".5, want a whole number") {
			t.Errorf("a half gave %v", err)
		}
	})
}
