package road

import (
	"fmt"
	"log"
	"strings"
	"testing"
)

func TestLikelyMistakesInADump(t *testing.T) {
	for want, line := range map[string]func(i int) string{
		"":                    func(i int) string { return fmt.Sprintf("%d,10,10,50,90", 1+i/4) },
		"lines together":      func(i int) string { return fmt.Sprintf("%d,10,10,50,90", 1+i%4) },
		"a width and a heigh": func(int) string { return "1,300,200,40,80" },
		"shares of the frame": func(int) string { return "1,0.1,0.1,0.5,0.9" },
		"outside the frame":   func(int) string { return "1,900,10,1000,90" },
	} {
		var dump string
		for i := range 16 {
			dump += "v," + line(i) + strings.Repeat(",0.5", 42) + "\n"
		}
		r := NewReader(strings.NewReader(dump), "d")
		for _, err := r.Read(); err == nil; _, err = r.Read() {
			continue
		}
		if got := strings.Join(r.Warnings(), "\n"); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheListsInUseAreRead(t *testing.T) {
	read := func(inUse, box string) (*Annotations, error) {
		return readAnnotations(strings.NewReader(`{"agent_labels": `+inUse+`, "db": {"v": {"frames": {"1": {"annos": {"b": {"box": `+box+`}}}}}}}`), nil)
	}
	a, err := read(`["Car", "Ped"]`, "[0, 0, 1, 1]")
	if err != nil {
		t.Fatal(err)
	}
	tubes, err := a.readTubes(strings.NewReader(`{"agent": {"v": [{"label_id": 1, "score": 1, "frames": [1], "boxes": [[0, 0, 9, 9]]}]}}`))
	if err != nil || tubes["v"][0].Label != 0 {
		t.Errorf("the second in use is Ped, but got %v and %v", tubes, err)
	}
	for want, parts := range map[string][2]string{`"ped" is given twice`: {`["ped", "ped"]`, "[0, 0, 1, 1]"}, "null": {"[]", "[0, null, 1, 1]"}} {
		if _, err := read(parts[0], parts[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAMisspeltLabelIsNotDroppedInSilence(t *testing.T) {
	defer log.SetOutput(log.Writer())
	for names, want := range map[string]struct{ read, warned bool }{
		`["Ped", "Car", "SmalVeh"]`: {read: true},
		`[" Ped ", "Car"]`:          {read: true},
		`["Pedestrian", "Car"]`:     {warned: true},
	} {
		var said strings.Builder
		log.SetOutput(&said)
		a, err := readAnnotations(strings.NewReader(`{"agent_labels": ["Ped", "Car"], "all_agent_labels": `+names+
			`, "db": {"v": {"frames": {"1": {"annotated": 1, "annos": {"b": {"box": [0, 0, 1, 1], "agent_ids": [0]}}}}}}}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		if box := a.Videos[0].Frames[0].Boxes[0]; box.Has(0) != want.read || strings.Contains(said.String(), "unknown labels") != want.warned {
			t.Errorf("%s gave %v, and said %q", names, box.Labels().Set(), said.String())
		}
	}
}
