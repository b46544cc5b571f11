package review_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"roadstream/test/rig"
)

func TestAVerdictOnARunsPageOutlastsEveryCommand(t *testing.T) {
	out := filepath.Join(t.TempDir(), "fleet.sqlite")
	rules := func(name string) string { return rig.File(t, "rules.txt", "rule "+name+"\nwhen x > 0") }
	run := []string{"run", "--detections", rig.Dump(t, 24, 1, "drive"), "--out", out, "--watch", rules("First")}
	live := serve(t, run...)
	live.Says("the page stays up")
	item := ask[struct{ Items []struct{ ID string } }](live, "inbox").Items[0]
	body, err := json.Marshal(map[string]string{"item": item.ID, "verdict": "real", "note": "kept"})
	rig.Must(t, err)
	for _, want := range []int{http.StatusOK, http.StatusConflict} {
		response, err := http.Post(rig.Route(live.url, "verdict"), "application/json", bytes.NewReader(body))
		rig.Must(t, err)
		if rig.Must(t, response.Body.Close()); response.StatusCode != want {
			t.Fatalf("the verdict is answered with %s, want %d", response.Status, want)
		}
	}
	live.Signal(syscall.SIGKILL)
	live.Wait()

	erasing := rig.Start(t, run...)
	erasing.Says("holds verdicts")
	erasing.Exits(1)
	rig.Run(t, append(run, "--append", "--redo")...)
	for rule, flags := range map[string][]string{"Tried": nil, "Stored": {"--store"}} {
		listed := rig.Run(t, append([]string{"incidents", out, "--json", "--verdict", "real", "--rule", rule, "--watch", rules(rule)}, flags...)...)
		if got := listed.Stdout.String(); !strings.Contains(got, `"verdict":"real","note":"kept"`) {
			t.Errorf("with %v, incidents lists %s", flags, got)
		}
	}
}
