package sink_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/sink"
	"roadstream/test/rig"
)

const silence = 0

// postTo sends one event to a server that gives these answers, and then the last for ever.
func postTo(t *testing.T, giveUp time.Duration, answers ...int) (requests []string, err error) {
	seen := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer := answers[min(len(seen), len(answers)-1)]
		_, password, _ := r.BasicAuth()
		seen <- strings.Join([]string{r.Method, r.URL.EscapedPath(), password, r.Header.Get("Idempotency-Key")}, " ")
		if answer == silence {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(answer)
		_, _ = io.WriteString(w, "no such\nfield at "+r.URL.String())
	}))
	defer server.Close()
	output, err := sink.Open(strings.Replace(server.URL, "//", "//me:secret@", 1)+"/{source}?token=secret",
		sink.Options{Webhook: sink.Webhook{Timeout: time.Second, GiveUp: giveUp}})
	rig.Must(t, err)
	err = write(t, output, "a/b c", 1, 1)
	for len(seen) > 0 {
		requests = append(requests, <-seen)
	}
	return requests, err
}

func TestAWebhookIsTriedAgainWithTheSameKey(t *testing.T) {
	requests, err := postTo(t, 0, 503, silence, 429, 204)
	if err != nil || !slices.Equal(requests, slices.Repeat([]string{"POST /a%2Fb%20c secret a%2Fb+c-1"}, 4)) {
		t.Errorf("got %q and %v", requests, err)
	}
}

func TestAWebhookFailsWithoutShowingItsSecrets(t *testing.T) {
	for answer, want := range map[int]string{404: `404 Not Found: "no such field`, 302: "302 Found", 500: "500 Internal", silence: "Timeout"} {
		requests, err := postTo(t, 150*time.Millisecond, answer)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || answer%500 != 0 && len(requests) != 1 {
			t.Errorf("on %d, got %q and %v", answer, requests, err)
		}
	}
}
