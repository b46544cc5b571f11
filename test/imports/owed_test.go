package imports

import (
	"os"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestWhatIsOwedOutlastsTheStateAndFollowsAToken(t *testing.T) {
	for output, url := range map[string]string{"e.sqlite": "/hooks/TOKEN", "e.jsonl": "/?token=TOKEN"} {
		t.Run(output, func(t *testing.T) {
			f := newFleet(t, output)
			h := f.hook()
			with := func(token string) string { return "--out=" + h.url + strings.Replace(url, "TOKEN", token, 1) }
			f.start(f.dump("a"), with("expired")).Exits(1)
			rig.Must(t, os.RemoveAll(f.path(output+".roadstream-state")))
			if strings.Contains(rig.Content(f.path(output))+rig.Content(f.path(output+".outbox")), "expired") {
				t.Error("the token is stored")
			}
			forgetful := f.plain(f.dump("a"))
			forgetful.Exits(1)
			forgetful.Says("still owes")
			f.add(f.dump("b")).Says("still owed.*sources=a")
			f.add(f.dump("c"), with("renewed"))
			rig.Same(t, rig.Parse(t, h.received.String()), rig.Where(f.events(output), func(e *event.Event) bool { return e.Source != "b" }))
		})
	}
}

func TestWhatIsOwedIsDroppedOnlyOnRequest(t *testing.T) {
	f := newFleet(t, "e.sqlite")
	h := f.hook()
	f.start(f.dump("a"), "--out", h.url+"/expired", "--out", h.url+"/other").Exits(1)
	delivered := h.received.String()
	f.add(f.dump("a"), "--out", h.url+"/other", "--drop-owed").Says("dropping.*sources=a")
	f.add(f.dump("a"), "--out", h.url+"/renewed")
	if h.received.String() != delivered {
		t.Error("one address got what another was owed")
	}
}

func TestARefusedEventIsReportedAndBlocksNothing(t *testing.T) {
	f := newFleet(t, "e.sqlite")
	h := f.hook()
	f.flags = append(f.flags, "--out", h.url+"/fussy")
	first := f.start(f.dump("a"))
	first.Exits(1)
	first.Says("refused an event for good.*source=a.*seq=2.*the field tube is not allowed")
	f.add(f.dump("a"))
	rig.Same(t, rig.Parse(t, h.received.String()), rig.Where(f.events("e.sqlite"), func(e *event.Event) bool { return e.Seq != 2 }))
}
