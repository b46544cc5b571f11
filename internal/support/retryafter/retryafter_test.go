package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestWait(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "7": 7 * time.Second, "99999999999999999999": longest,
		"Fri, 01 May 2026 08:01:30 GMT": 90 * time.Second, "Fri, 01 May 2026 07:00:00 GMT": 0, "Sat, 02 May 2026 08:00:00 GMT": longest,
	} {
		if got := Wait(http.Header{"Retry-After": {value}, "Date": {"Fri, 01 May 2026 08:00:00 GMT"}}); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}
