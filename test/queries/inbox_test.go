package queries_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/review"
	"roadstream/internal/store/verdict"
	"roadstream/test/rig"
)

// An alert is an incident of our own vehicle.
type alert struct {
	rule       string
	severity   event.Severity
	start, end float64
}

// withAlerts is a drive of a vehicle with these incidents in place of its one.
func withAlerts(events []*event.Event, vehicle string, alerts ...alert) []*event.Event {
	events = slices.DeleteFunc(events, func(e *event.Event) bool { return e.Type.OfIncident() })
	first, last := events[0], events[len(events)-1]
	first.Setup.Settings = map[string]string{"rig": vehicle}
	for _, a := range alerts {
		for i, offset := range []float64{a.start, a.end} {
			e := *first
			e.Type, e.Rule, e.Severity, e.State, e.Setup = event.Alert, a.rule, a.severity, "", nil
			e.Offset, e.Time, e.Position = offset, first.Time+int64(offset*1e6), nil
			if i == 1 {
				e.Type, e.Incident = event.AlertCleared, &event.Incident{Start: a.start, End: a.end}
			}
			events = slices.Insert(events, len(events)-1, &e)
		}
		last.Offset = max(last.Offset, a.end)
	}
	slices.SortStableFunc(events, func(a, b *event.Event) int { return cmp.Compare(a.Offset, b.Offset) })
	for i, e := range events {
		e.Seq = uint64(i + 1)
	}
	return events
}

func open(t testing.TB, path string) *review.Library {
	library, err := review.Open(t.Context(), path)
	rig.Must(t, err)
	t.Cleanup(func() { _ = library.Close() })
	return library
}

// itemsOf reads every page.
func itemsOf(t testing.TB, library *review.Library, query review.InboxQuery) (items []*review.Item) {
	for query.Limit = 7; ; {
		page, err := library.Inbox(query)
		rig.Must(t, err)
		if items, query.Next = append(items, page.Items...), page.Next; page.Next == "" {
			if page.Total != len(items) {
				t.Errorf("the total is %d, and the pages have %d", page.Total, len(items))
			}
			return items
		}
	}
}

func judge(t testing.TB, library *review.Library, item *review.Item, given verdict.Verdict, note string) *review.Item {
	judged, err := library.Judge(review.Decision{Item: item.ID, Verdict: given, Note: note, Revision: item.Revision})
	rig.Must(t, err)
	return judged
}

func asJSONL(t testing.TB, events []*event.Event) string {
	path := filepath.Join(t.TempDir(), "fleet.jsonl")
	file, err := os.Create(path)
	rig.Must(t, err)
	for _, e := range events {
		rig.Must(t, json.NewEncoder(file).Encode(e))
	}
	rig.Must(t, file.Close())
	return path
}

func TestTheInboxGroupsSortsAndFilters(t *testing.T) {
	alerts := [][]alert{
		{{"Near", event.Low, 1, 3}, {"Crash", event.Critical, 3.9, 5}, {"Near", event.Low, 6.5, 7}},
		{{"Brake", event.High, 2, 3}, {"Near", event.Low, 9, 9}},
	}
	library := open(t, archive(t, 2, func(n int) []*event.Event { return withAlerts(drive(n, 1, 1), fmt.Sprint("van", n), alerts[n]...) }))
	judge(t, library, itemsOf(t, library, review.InboxQuery{})[1], verdict.False, "")
	second := firstDay.Add(time.Hour).UnixMicro()
	for want, query := range map[string]review.InboxQuery{
		"[Crash Near]1 [Brake]2 [Near]9 [Near]6.5 ": {},
		"[Crash Near]1 [Near]6.5 ":                  {Vehicle: "van0"},
		"[Crash Near]1 [Brake]2 ":                   {Severity: event.High},
		"[Crash Near]1 [Near]9 [Near]6.5 ":          {Rule: "Near"},
		"[Brake]2 ":                                 {Verdict: verdict.False},
		"[Near]9 ":                                  {Verdict: verdict.None, Period: review.Period{Since: second}},
		"[Crash Near]1 ":                            {Period: review.Period{Until: firstDay.UnixMicro() + 2e6}},
	} {
		got := ""
		for _, item := range itemsOf(t, library, query) {
			got += fmt.Sprint(item.Rules, item.Start, " ")
		}
		if strings.ReplaceAll(got, "] ", "]") != want {
			t.Errorf("%+v gives %s, want %s", query, got, want)
		}
	}
}

func TestEveryKindOfStoreGivesTheSameInboxAndFleet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var drives [][]*event.Event
	for n := range 6 {
		var alerts []alert
		for i := range 12 {
			start := float64(random.IntN(160)) / 4
			alerts = append(alerts, alert{fmt.Sprint("Rule ", i), event.Severities()[i%3], start, start + float64(random.IntN(16))/4})
		}
		drives = append(drives, withAlerts(drive(n, 1, 1), fmt.Sprint("van", n%2), alerts...))
	}
	eventsOf := func(n int) []*event.Event { return drives[n] }
	older := archive(t, len(drives), eventsOf)
	execute(t, older, "DROP TABLE run_summaries; DROP TABLE item_rows; PRAGMA user_version = 2")
	live, err := review.New(filepath.Join(t.TempDir(), "live.jsonl"))
	rig.Must(t, err)
	defer live.Close()
	for _, e := range slices.Concat(drives...) {
		live.Add(e)
	}
	var answers []string
	for _, library := range []*review.Library{
		open(t, archive(t, len(drives), eventsOf)), open(t, older), open(t, asJSONL(t, slices.Concat(drives...))), live,
	} {
		for i, item := range itemsOf(t, library, review.InboxQuery{})[:9] {
			judge(t, library, item, []verdict.Verdict{verdict.Real, verdict.False, verdict.Unsure}[i%3], "")
		}
		items := itemsOf(t, library, review.InboxQuery{})
		for _, item := range items {
			item.Judged = 0
		}
		fleet, err := library.Fleet(review.Period{})
		ofVan, olderOfVan := library.NewestDrives(2, "", "van1")
		text, unwritten := json.Marshal([]any{fleet, ofVan[0].ID, olderOfVan, items})
		rig.Must(t, err, unwritten)
		if answers = append(answers, string(text)); string(text) != answers[0] {
			t.Errorf("store %d gives\n%.1500s\nand the first\n%.1500s", len(answers), text, answers[0])
		}
	}
}

func TestTheFleetCountsNeitherARearCameraNorAFalseAlarm(t *testing.T) {
	sources := []string{"van-2026-03-01_09-30-00-front-63a5f3", "van-2026-03-01_09-30-00-rear-0b1c2d", "gate"}
	library := open(t, archive(t, 3, func(n int) []*event.Event {
		events := withAlerts(drive(n, 2, 1), "", alert{"Crash", event.Critical, 10, 11}, alert{"Crash", event.Critical, 59, 60})
		for _, e := range events {
			e.Source = sources[n]
		}
		last := events[len(events)-1]
		last.Position, last.BlindSeconds = &event.Position{Lat: 50.018, Lon: 8}, 4 // 2 km on
		return events
	}))
	judge(t, library, itemsOf(t, library, review.InboxQuery{Vehicle: "van"})[0], verdict.False, "")
	fleet, err := library.Fleet(review.Period{})
	rig.Must(t, err)
	van := fleet.Vehicles[1]
	got := fmt.Sprintf("%v %.0f %+v", []any{van.Name, van.Drives, van.Seconds, van.Serious, van.Blind}, *van.Per100km, *fleet.Rules[0])
	if want := "[van 1 60 3 4] 150 {Name:Crash Severity:critical Items:6 Real:0 False:1 Unsure:0}"; got != want {
		t.Errorf("the figures are %s, want %s", got, want)
	}
}
