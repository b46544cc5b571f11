package review

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
)

// Query picks events that are not frames. Its zero fields pick all.
type Query struct {
	Drive, Source string
	Kind          string         // a type of event, or "corrected"
	Text          string         // as a person types it
	Zone          *time.Location // of a time of day in Text; nil is UTC
	From          float64
	Newest        bool  // first
	After         int64 // the Next of the page before
	Limit         int
}

// A matcher is a query's text, taken apart.
type matcher struct {
	Query
	tests []func(*row) bool
	words []string // each must begin a word, or be its plural
	frame int      // the frame that is asked for, if nothing else is
}

var (
	frameTerm = regexp.MustCompile(`\bframe\s*#?(\d+)\b`)
	tubeTerm  = regexp.MustCompile(`(?:#|\btube\s+#?)(\d+)\b`)
	clockTerm = regexp.MustCompile(`\b(?:(\d+):)?(\d+):(\d\d(?:\.\d)?)\d*(?:[\s\pZ]*([ap])\.?m)?\b`)
)

func (q Query) matcher() matcher {
	m, text := matcher{Query: q}, strings.ToLower(q.Text)
	take := func(term *regexp.Regexp) [][]string {
		found := term.FindAllStringSubmatch(text, -1)
		text = term.ReplaceAllString(text, " ")
		return found
	}
	for _, found := range take(frameTerm) {
		frame, _ := strconv.Atoi(found[1]) // one that is too large becomes the largest
		m.frame = frame
		m.tests = append(m.tests, func(r *row) bool { return r.frame == frame || r.lost(frame) })
	}
	for _, found := range take(tubeTerm) {
		tube := number(found[1])
		m.tests = append(m.tests, func(r *row) bool { return r.Agent != "" && float64(r.tube) == tube })
	}
	for _, found := range take(clockTerm) {
		offset, timeOfDay := offsetTest(found[1:]), timeOfDayTest(found[1:], cmp.Or(q.Zone, time.UTC))
		m.tests = append(m.tests, func(r *row) bool { return offset(r) || timeOfDay(r) })
	}
	m.words = wordsOf(text)
	if len(m.tests) > 1 || len(m.words) > 0 || q.Kind != "" {
		m.frame = 0
	}
	return m
}

// lost reports whether the row is of a gap that holds a frame.
func (r *row) lost(frame int) bool {
	e := r.decoded
	return e != nil && e.State == event.Gap && cmp.Or(e.FirstFrame, e.Frame) <= frame && frame <= e.Frame
}

// offsetTest reads the parts of a clockTerm as a time since the drive began.
func offsetTest(parts []string) func(*row) bool {
	const rounding = 1e-7
	from, width := 3600*number(parts[0])+60*number(parts[1])+number(parts[2])-rounding, 1.0
	if strings.Contains(parts[2], ".") {
		width = 0.1
	}
	return func(r *row) bool { return parts[3] == "" && r.offset >= from && r.offset < from+width }
}

// timeOfDayTest reads them as a minute or a second of the day. Without am or pm, 2:03 is either, and 02:03 is at night.
func timeOfDayTest(parts []string, zone *time.Location) func(*row) bool {
	typed, layout := parts[1]+":"+parts[2], ":04"
	if parts[0] != "" {
		seconds, _, _ := strings.Cut(parts[2], ".")
		typed, layout = parts[0]+":"+parts[1]+":"+seconds, ":04:05"
	}
	layouts := []string{"15" + layout, "3" + layout}
	if parts[3] != "" {
		typed, layouts = strings.TrimPrefix(typed, "0")+parts[3]+"m", []string{"3" + layout + "pm"}
	}
	return func(r *row) bool {
		at := time.UnixMicro(r.time).In(zone)
		return r.time != 0 && slices.ContainsFunc(layouts, func(layout string) bool { return at.Format(layout) == typed })
	}
}

// number is 0 for a part that was left out.
func number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64)
	return n
}

// in returns the test for one source's rows. A word stands for the source only if it is a whole word of its name, and
// names no label: “car” asks for cars, even of a camera called “car park”.
func (m matcher) in(source string) func(*row) bool {
	sourceWords, cached := wordsOf(source), map[*searchTerms]bool{}
	wanted := slices.DeleteFunc(slices.Clone(m.words), func(typed string) bool {
		return slices.Contains(sourceWords, typed) && !namesOneOf(typed, labelWords())
	})
	return func(r *row) bool {
		fits, known := cached[r.searchTerms]
		if !known {
			ofKind := m.Kind == "" || event.Type(m.Kind) == r.kind || m.Kind == "corrected" && r.corrected
			fits = ofKind && !slices.ContainsFunc(wanted, func(typed string) bool { return !namesOneOf(typed, r.words) })
			cached[r.searchTerms] = fits
		}
		return fits && r.offset >= m.From && !slices.ContainsFunc(m.tests, func(test func(*row) bool) bool { return !test(r) })
	}
}

// wantsChanges is false if no start, update or end can match, so a database's need not be read.
func (q Query) wantsChanges() bool { return !isKeyEvent(&event.Event{Type: event.Type(q.Kind)}) }
