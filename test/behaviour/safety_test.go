package behaviour_test

import (
	"path/filepath"
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestSafetyJoinsAFileAndIsNoAllClearOnADump(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "e.sqlite")
	own := rig.File(t, "rules.txt", "rule Anyone\nagent pedestrian\nrule Vehicle cutting in\nwhen x > 0.99 # no new line follows")
	run := rig.Run(t, "run", "--detections", walks(t, 0), "--watch", own, "--safety", "--out", out)
	run.Says(`replaces the built-in.*Vehicle cutting in`)
	run.Says(`does not score .*VehLane \(own lane\), ego, distance or ttc, so a watch rule can flag nothing.*Pedestrian or cyclist`)

	events := rig.Parse(t, rig.Run(t, "events", out).Stdout.String())
	rig.Sound(t, events)
	var blind []bool
	for _, rule := range events[0].Setup.Watch {
		blind = append(blind, rule.Blind)
	}
	if !slices.Equal(blind, []bool{false, false, true, true, true, true, false, true, true, true, true}) || len(rig.OfType(events, event.Cleared)) != 1 {
		t.Errorf("the rules are %+v, and cleared %+v", events[0].Setup.Watch, rig.OfType(events, event.Cleared))
	}
	rig.Run(t, "events", out, "--type", "cleared").Says(`did not score .*headway.*no all-clear.*Following too closely`)
}

func TestARunWithoutRulesIsNoAllClear(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "e.msgpack")
	rig.Run(t, "run", "--detections", walks(t, 0), "--out", out)
	rig.Run(t, "events", out, "--type", "violation").Says("had no watch rules")
	if said := rig.Run(t, "events", out, "--type", "start").Stderr.String(); said != "" {
		t.Errorf("asking for starts gave %s", said)
	}
}

func TestOnePersonCrossingIsOneIncident(t *testing.T) {
	rig.Slow(t)
	run := rig.Run(t, "run", rig.Data(t, "streets/videos/video_0047.mp4"), "--safety", "--out", "-")
	events := rig.Parse(t, run.Stdout.String())
	rig.Sound(t, events)
	if slices.ContainsFunc(events[0].Setup.Watch, func(r event.WatchRule) bool { return len(r.Unscored) > 0 }) {
		t.Errorf("the default detector does not score all of %+v", events[0].Setup.Watch)
	}
	cleared := rig.OfType(events, event.Cleared)
	if len(cleared) != 1 || cleared[0].Object.Agent != "Ped" || !(cleared[0].Incident.Distance > 5 && cleared[0].Incident.Distance < 15) {
		t.Errorf("the incidents are %+v", cleared)
	}
}
