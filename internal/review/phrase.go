package review

import (
	"slices"
	"strings"
	"unicode"

	"roadstream/event"
	"roadstream/internal/logic/words"
)

// A phrase is what an event says, apart from when and of which tube. Many events share one.
type phrase struct {
	kind      event.Type
	corrected bool
	event.Labels
	words []string
}

type phrasebook map[phraseKey]*phrase

type phraseKey struct {
	kind      event.Type
	corrected bool
	labels    string
	text      string
}

// maxPhrases bounds the book, since a status can say anything.
const maxPhrases = 1 << 16

var verbs = map[event.Type]string{
	event.Start: "appeared", event.Update: "changed", event.End: "ended",
	event.Violation: "breaks incident", event.Cleared: "incident", event.Status: "source",
}

func (book phrasebook) rowOf(e *event.Event, at place) row {
	r := row{place: at, seq: e.Seq, offset: e.Offset, frame: e.Frame}
	key := phraseKey{kind: e.Type, text: e.Rule + " " + string(e.State) + " " + e.Detail}
	var names []string
	if o := e.Object; o != nil {
		names = slices.Concat([]string{o.Agent}, o.Actions, []string{""}, o.Locations)
		r.tube, key.corrected, key.labels = o.Tube, len(o.Flipped) > 0, strings.Join(names, "\n")
	}
	if r.phrase = book[key]; r.phrase != nil {
		return r
	}
	r.phrase = &phrase{kind: e.Type, corrected: key.corrected}
	r.words = wordsOf(strings.Join([]string{string(e.Type), verbs[e.Type], key.text, words.Seen(names...), key.labels}, " "))
	if o := e.Object; o != nil {
		r.Labels = event.Labels{Agent: o.Agent, Actions: append([]string{}, o.Actions...), Locations: append([]string{}, o.Locations...)}
	}
	if len(book) == maxPhrases {
		clear(book)
	}
	book[key] = r.phrase
	return r
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
}
