package review

import (
	"testing"
	"time"
)

func TestSearchTakesWhatPeopleType(t *testing.T) {
	events := generate("a", 13*fps) // from 09:30:00 UTC
	for _, e := range events {
		e.Source = "carpark car north"
	}
	east := time.FixedZone("east", 5*3600)
	for name, l := range map[string]*Library{"a run": running(t, events), "a database": open(t, save(t, ".sqlite", events))} {
		total := func(q Query) int { q.Limit = 1; return must(l.Search(t.Context(), q)).Total }
		all, cars, atFour := total(Query{}), total(Query{Text: "car"}), total(Query{Text: "0:04"})
		people := total(Query{Text: "pedestrian"})
		if cars == 0 || people == 0 || atFour == 0 || cars+people >= all {
			t.Errorf("of %s's %d events, %d are of cars, %d of people and %d at 0:04", name, all, cars, people, atFour)
		}
		for query, want := range map[Query]int{
			{Text: "carpark"}: all, {Text: "north cars"}: cars, {Text: "carp"}: 0,
			{Text: "pedestrians"}: people, {Text: "people"}: people, {Text: "gaps"}: 1, {Text: "buses"}: 0,
			{Text: "09:30"}: all, {Text: "9:31"}: 0, {Text: "9:30:04"}: atFour, {Text: "9:30:04\u202fAM"}: atFour, {Text: "9:30pm"}: 0,
			{Text: "14:30:04", Zone: east}: atFour, {Text: "2:30 p.m.", Zone: east}: all, {Text: "2:30", Zone: east}: all,
			{Text: "02:30", Zone: east}: 0, {Text: "09:30", Zone: east}: 0,
			{Text: "frame 140"}: 1, {Text: "frame 999"}: 0, {Text: "frame 6 bus"}: 0, {Text: "frame 6", Kind: "start"}: 0,
		} {
			if got := total(query); got != want {
				t.Errorf("in %s, %+v matches %d, want %d", name, query, got, want)
			}
		}
		for text, frame := range map[string]int{"frame 2": 2, "frame 30": 30, "frame 155": 155} {
			if found := must(l.Search(t.Context(), Query{Text: text, Limit: 9})).Matches; len(found) != 1 || found[0].Event.Frame != frame {
				t.Errorf("in %s, %s finds %s", name, text, inJSON(found))
			}
		}
	}
}
