package review

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// searchTerms is what an event can be searched by, apart from its time and tube. Many events share one.
type searchTerms struct {
	kind      event.Type
	corrected bool
	event.Labels
	words []string
}

type termsCache map[termsKey]*searchTerms

type termsKey struct {
	kind      event.Type
	corrected bool
	labels    string
	text      string
}

// maxCachedTerms bounds the cache, since a status can say anything.
const maxCachedTerms = 1 << 16

var verbs = map[event.Type]string{
	event.Start: "appeared", event.Update: "changed", event.End: "ended",
	event.Violation: "breaks incident", event.Cleared: "incident", event.Status: "source",
	event.Alert: "own vehicle breaks incident", event.AlertCleared: "own vehicle incident", event.Camera: "field of view traffic",
}

func (cache termsCache) rowOf(e *event.Event, id int64) row {
	r := row{id: id, seq: e.Seq, offset: e.Offset, time: e.Time, frame: e.Frame}
	key := termsKey{kind: e.Type, text: e.Rule + " " + string(e.Severity) + " " + string(e.State) + " " + e.Detail}
	var names []string
	if o := e.Object; o != nil {
		names = slices.Concat([]string{o.Agent}, o.Actions, []string{""}, o.Locations)
		r.tube, key.corrected, key.labels = o.Tube, len(o.Flipped) > 0, strings.Join(names, "\n")
	}
	if r.searchTerms = cache[key]; r.searchTerms != nil {
		return r
	}
	r.searchTerms = &searchTerms{kind: e.Type, corrected: key.corrected}
	texts := []string{string(e.Type), verbs[e.Type], key.text, words.Seen(names...), key.labels}
	r.words = wordsOf(strings.Join(texts, " "))
	if o := e.Object; o != nil {
		r.Agent, r.Actions, r.Locations = o.Agent, append([]string{}, o.Actions...), append([]string{}, o.Locations...)
	}
	if len(cache) == maxCachedTerms {
		clear(cache)
	}
	cache[key] = r.searchTerms
	return r
}

func wordsOf(text string) []string {
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	return strings.FieldsFunc(strings.ToLower(text), separates)
}

// labelWords are all the words by which labels are searched.
var labelWords = sync.OnceValue(func() (all []string) {
	for label := range rules.NumLabels {
		all = append(all, wordsOf(rules.Name(label)+" "+words.Seen(rules.Name(label)))...)
	}
	return all
})

var plurals = [][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}, {"people", "pedestrian"}, {"people", "person"}}

// namesOneOf reports whether a typed word begins one of some words, or is the plural of one.
func namesOneOf(typed string, words []string) bool {
	for _, endings := range plurals {
		if stem, plural := strings.CutSuffix(typed, endings[0]); plural && slices.Contains(words, stem+endings[1]) {
			return true
		}
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, typed) })
}
