package archive

import (
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/words"
)

// Report says what the footage that is passed over lacks, and where earlier imports differ from this one.
// today returns the setup that a source would get now. Its model is empty if none has been loaded.
func (a *Archive) Report(sources []string, today func(source string) event.Setup) {
	var latest *run
	var passed []*run
	for _, r := range a.runs {
		switch retaken := slices.ContainsFunc(r.parts, a.isRetaken); {
		case retaken:
			if was := differences(r.setup, today(r.source)); len(was) > 0 {
				slog.Warn("a drive is imported again with other rules or another model", "source", r.source, "then", strings.Join(was, "; "))
			}
			continue
		case r.setup.Live:
			continue
		case slices.ContainsFunc(r.parts, a.isPassedOver):
			passed = append(passed, r)
			r.warnOfFlaws()
		case len(r.parts) == 0 && slices.Contains(sources, r.source):
			slog.Warn("an earlier run of this name does not say which footage it is of, so the output may now have that "+
				"footage twice", "source", r.source, "output", r.in.String())
		case slices.ContainsFunc(sources, r.beganWith):
			slog.Warn("an earlier import has other content from the same time and camera; unless that was another vehicle, "+
				"or its clock was reset, the output now has that footage twice", "earlier", r.source)
		}
		latest = r
	}
	if len(sources) == 0 {
		slog.Info("there is nothing new to import; --redo looks at this footage again", "already_imported", some(names(passed)))
	} else if len(passed) > 0 {
		slog.Info("already imported", "sources", some(names(passed)))
	}
	differing := map[string][]*run{}
	for _, r := range passed {
		now := today(r.source)
		was := slices.Concat(differences(r.setup, now), differentFlags(r.setup.Settings, now.Settings), a.lackedGPS(r))
		differing[strings.Join(was, "; ")] = append(differing[strings.Join(was, "; ")], r)
	}
	delete(differing, "")
	for _, was := range slices.Sorted(maps.Keys(differing)) {
		slog.Warn("footage that is passed over was imported with other settings; --redo imports it again in its place",
			"sources", some(names(differing[was])), "then", was)
	}
	if latest != nil && len(sources) > 0 && len(differing) == 0 && !a.Redo {
		if was := differences(latest.setup, today(latest.source)); len(was) > 0 { // flags differ from van to van
			slog.Warn("this import has other settings than the one before it", "then", strings.Join(was, "; "))
		}
	}
}

// CheckWatched refuses to replace drives that had watch rules by ones that have none, and so no incidents.
func (a *Archive) CheckWatched() error {
	watched := slices.DeleteFunc(slices.Clone(a.runs), func(r *run) bool {
		return len(r.setup.Watch) == 0 || !slices.ContainsFunc(r.parts, a.isRetaken)
	})
	if len(watched) == 0 {
		return nil
	}
	return fmt.Errorf("this import has no watch rules, so it would erase the incidents of the drives that it makes again (%s); "+
		"give --safety or --watch", some(names(watched)))
}

// lackedGPS says so if a run's footage has gained a track. Earlier releases show one only by a position.
func (a *Archive) lackedGPS(r *run) []string {
	passed := slices.DeleteFunc(slices.Clone(r.parts), func(p *part) bool { return !a.isPassedOver(p) })
	first, last := a.given[passed[0].key], a.given[passed[len(passed)-1].key]
	if r.setup.GPS || r.last.Position != nil || !first.located() && (last == first || !last.located()) {
		return nil
	}
	return []string{"no GPS, which it has now"}
}

// driveName ends in digits from the drive's content.
var driveName = regexp.MustCompile(`^(.*\d\d-\d\d-\d\d.*)-[0-9a-f]{6}$`)

// beganWith reports whether a source is a drive of the same time and camera.
func (r *run) beganWith(source string) bool {
	ours, theirs := driveName.FindStringSubmatch(r.source), driveName.FindStringSubmatch(source)
	return ours != nil && theirs != nil && ours[1] == theirs[1]
}

func (r *run) warnOfFlaws() {
	switch {
	case r.last.State == event.Failed:
		slog.Warn("footage that is passed over failed part way when it was imported", "source", r.source, "after_frame", r.last.Frame, "why", r.last.Detail)
	case r.last.Detail != "":
		slog.Warn("footage that is passed over had a flaw when it was imported", "source", r.source, "flaw", r.last.Detail)
	}
	if r.last.Detail == "" && len(r.gaps) == 0 && len(r.last.Flawed) > 0 {
		slog.Info("footage that is passed over had some garbled frames; a better copy is still taken", "source", r.source)
	}
	if r.last.BlindSeconds > 0 {
		slog.Info("footage that is passed over was blind for "+words.Duration(r.last.BlindSeconds), "source", r.source)
	}
	if r.lackedRoadModel() {
		slog.Warn("footage that is passed over lacked the road model; it is imported again once that is there", "source", r.source)
	}
	if len(r.gaps) > 0 {
		slog.Info("footage that is passed over has gaps; its gap events say why", "source", r.source, "gaps", len(r.gaps))
	}
}

func names(runs []*run) (sources []string) {
	for _, r := range runs {
		sources = append(sources, r.source)
	}
	return sources
}

// differences describes the settings of then that are not those of now.
func differences(then *event.Setup, now event.Setup) (was []string) {
	if now.Model != "" && now.Model != then.Model {
		was = append(was, "the model "+then.Model)
	}
	if now.Requirements != then.Requirements {
		was = append(was, "the requirements "+then.Requirements)
	}
	if now.Policy != then.Policy || now.Threshold != then.Threshold {
		was = append(was, fmt.Sprintf("the policy %s at threshold %g", then.Policy, then.Threshold))
	}
	if rules := differentRules(then.Watch, now.Watch); rules != "" {
		was = append(was, rules)
	}
	return was
}

// differentFlags says nothing of a run whose flags were not recorded.
func differentFlags(then, now map[string]string) (was []string) {
	if then == nil {
		return nil
	}
	either := maps.Clone(then)
	maps.Copy(either, now)
	for _, flag := range slices.Sorted(maps.Keys(either)) {
		switch then[flag] {
		case now[flag]:
		case "":
			was = append(was, "no --"+flag)
		default:
			was = append(was, "--"+flag+" "+then[flag])
		}
	}
	return was
}

func differentRules(then, now []event.WatchRule) string {
	only := func(these, others []event.WatchRule) (names []string) {
		for _, rule := range these {
			if !slices.ContainsFunc(others, func(other event.WatchRule) bool { return other.Name == rule.Name && other.Digest == rule.Digest }) {
				names = append(names, rule.Name)
			}
		}
		return names
	}
	added, dropped := only(now, then), only(then, now)
	switch {
	case len(added) > 0 && len(then) == 0:
		return "no watch rules"
	case len(added) > 0:
		return "watch rules without today's " + words.List(added, "and")
	case len(dropped) > 0:
		return "watch rules with " + words.List(dropped, "and")
	}
	return ""
}
