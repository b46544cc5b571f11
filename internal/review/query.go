package review

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roadstream/event"
)

// Query picks events that are not frames. Its zero fields pick all.
type Query struct {
	Drive, Source string
	Kind          string // a type of event, or "corrected"
	Text          string // as a person types it
	From          float64
	Newest        bool  // first
	After         int64 // the Next of the page before
	Limit         int
}

// A matcher is a query's text, taken apart.
type matcher struct {
	Query
	tests []func(*row) bool
	words []string // each must begin a word
}

var (
	frameTerm = regexp.MustCompile(`\bframe\s*#?(\d+)\b`)
	tubeTerm  = regexp.MustCompile(`(?:#|\btube\s+#?)(\d+)\b`)
	clockTerm = regexp.MustCompile(`\b(?:(\d+):)?(\d+):(\d\d(?:\.\d)?)\d*\b`)
)

func (q Query) matcher() matcher {
	m, text := matcher{Query: q}, strings.ToLower(q.Text)
	take := func(term *regexp.Regexp) [][]string {
		found := term.FindAllStringSubmatch(text, -1)
		text = term.ReplaceAllString(text, " ")
		return found
	}
	for _, found := range take(frameTerm) {
		frame := number(found[1])
		m.tests = append(m.tests, func(r *row) bool { return float64(r.frame) == frame })
	}
	for _, found := range take(tubeTerm) {
		tube := number(found[1])
		m.tests = append(m.tests, func(r *row) bool { return r.Agent != "" && float64(r.tube) == tube })
	}
	for _, found := range take(clockTerm) {
		const rounding = 1e-7
		from, width := 3600*number(found[1])+60*number(found[2])+number(found[3])-rounding, 1.0
		if strings.Contains(found[3], ".") {
			width = 0.1
		}
		m.tests = append(m.tests, func(r *row) bool { return r.offset >= from && r.offset < from+width })
	}
	m.words = wordsOf(text)
	return m
}

// number is 0 for a part that was left out.
func number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64)
	return n
}

// in returns the test for one source's rows.
func (m matcher) in(source string) func(*row) bool {
	sourceWords, cached := wordsOf(source), map[*searchTerms]bool{}
	wanted := slices.DeleteFunc(slices.Clone(m.words), func(typed string) bool { return beginsOneOf(typed, sourceWords) })
	return func(r *row) bool {
		fits, known := cached[r.searchTerms]
		if !known {
			ofKind := m.Kind == "" || event.Type(m.Kind) == r.kind || m.Kind == "corrected" && r.corrected
			fits = ofKind && !slices.ContainsFunc(wanted, func(typed string) bool { return !beginsOneOf(typed, r.words) })
			cached[r.searchTerms] = fits
		}
		return fits && r.offset >= m.From && !slices.ContainsFunc(m.tests, func(test func(*row) bool) bool { return !test(r) })
	}
}

func beginsOneOf(typed string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, typed) })
}

// wantsChanges is false if no start, update or end can match, so a database's need not be read.
func (q Query) wantsChanges() bool { return !isKeyEvent(&event.Event{Type: event.Type(q.Kind)}) }
