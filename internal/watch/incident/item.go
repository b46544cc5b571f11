package incident

import (
	"cmp"
	"slices"

	"roadstream/event"
)

// ItemGap is the most seconds between two incidents of one item.
const ItemGap = 1

// An Item is the incidents of one run that overlap in time, or nearly. A person sees them as one happening.
type Item struct {
	Start, End float64
	Time       int64 // at Start, or 0
	Severity   event.Severity
	Incidents  []*Incident // in the order of their starts
}

// Items groups the incidents of one run, which must be in the order of their starts.
func Items(incidents []*Incident) (items []*Item) {
	var item *Item
	for _, i := range incidents {
		if item == nil || i.Start > item.End+ItemGap {
			item = &Item{Start: i.Start, End: i.End, Time: i.Time, Severity: event.Low}
			items = append(items, item)
		}
		item.End, item.Incidents = max(item.End, i.End), append(item.Incidents, i)
		if !item.Severity.AtLeast(i.Severity) {
			item.Severity = i.Severity
		}
	}
	return items
}

// Lead is the first incident of the greatest severity.
func (item *Item) Lead() *Incident {
	return item.Incidents[slices.IndexFunc(item.Incidents, func(i *Incident) bool { return i.Severity.AtLeast(item.Severity) })]
}

// Rules gives the severity of each rule that was broken.
func (item *Item) Rules() map[string]event.Severity {
	rules := map[string]event.Severity{}
	for _, i := range item.Incidents {
		rules[i.Rule] = cmp.Or(rules[i.Rule], i.Severity)
	}
	return rules
}
