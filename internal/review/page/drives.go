package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/media/playback"
	"roadstream/internal/review"
)

const (
	maxWindow              = 60 // seconds of frames
	defaultLimit, maxLimit = 100, 500
)

// routeDrives adds the routes that static/types.d.ts describes.
func (p *Page) routeDrives(routes *http.ServeMux) {
	routes.Handle("GET /drives", p.refreshed(p.answer(p.drives)))
	routes.Handle("GET /incidents", p.answer(incidents))
	routes.Handle("GET /timeline", p.answer(timeline))
	routes.Handle("GET /route", p.answer(route))
	routes.Handle("GET /frames", p.answer(frames))
	routes.Handle("GET /events", p.answer(search))
}

func (p *Page) answer(ask func(*review.Library, *request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer any
		var err error
		p.useLibrary(func(l *review.Library) { answer, err = ask(l, &request{Request: r}) })
		setWriteDeadline(w, time.Now().Add(writeTimeout)) // the first search of a large database may have used up the time
		if err != nil {
			fail(w, err)
			return
		}
		sendJSON(w, answer)
	}
}

// refreshed first looks whether a run has added to the file under review.
func (p *Page) refreshed(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if p.file != nil {
			// Copying a long file may outlast the request. The page then asks again, and finds it done.
			p.file.Refresh(context.WithoutCancel(r.Context()))
		}
		next.ServeHTTP(w, r)
	}
}

func (p *Page) drives(l *review.Library, r *request) (any, error) {
	var name, unwritable string
	if p.file != nil {
		name = p.file.Name()
	}
	if err := l.CheckWritable(); err != nil {
		unwritable = sentence("no verdict can be saved: " + err.Error())
	}
	version := l.Version() // first, so that no change after it is missed
	drives, older := l.NewestDrives(r.index("newest"), r.drive(), r.FormValue("vehicle"))
	return map[string]any{
		"file": name, "version": version, "writable": unwritable, "drives": drives, "older": older, "notes": l.Notes(),
	}, r.err
}

func incidents(l *review.Library, r *request) (any, error) { return l.Incidents(r.drive()) }
func timeline(l *review.Library, r *request) (any, error)  { return l.Timeline(r.Context(), r.drive()) }
func route(l *review.Library, r *request) (any, error)     { return l.Route(r.drive()) }

func frames(l *review.Library, r *request) (any, error) {
	from, to := r.number("from"), r.number("to")
	if r.err == nil && (to < from || to-from > maxWindow+1e-6) {
		r.err = fmt.Errorf("%w: from and to must be in order, and at most %d seconds apart", errBadRequest, maxWindow)
	}
	if r.err != nil {
		return nil, r.err
	}
	found, err := l.Frames(r.drive(), from, to)
	broken := requirements{}
	for _, e := range found {
		broken.explain(e)
	}
	return struct {
		Frames       []*event.Event `json:"frames"`
		Requirements requirements   `json:"requirements"`
	}{found, broken}, err
}

func search(l *review.Library, r *request) (any, error) {
	query := review.Query{
		Drive: r.drive(), Source: r.FormValue("source"), Kind: r.FormValue("kind"), Text: r.FormValue("q"),
		From: r.number("from"), Newest: r.FormValue("order") == "newest",
		After: int64(r.index("next")), Limit: r.limit(),
	}
	query.Zone, _ = time.LoadLocation(r.FormValue("zone")) // a browser that does not know its zone shows UTC
	if r.err != nil {
		return nil, r.err
	}
	page, err := l.Search(r.Context(), query)
	found := struct {
		Entries      []entry      `json:"entries"`
		Total        int          `json:"total"`
		Next         string       `json:"next"`
		Requirements requirements `json:"requirements"`
	}{Entries: []entry{}, Total: page.Total, Requirements: requirements{}}
	for _, match := range page.Matches {
		found.Entries = append(found.Entries, entryOf(uint64(match.ID), match.Event, match.Drive, match.Setup))
	}
	if page.Next != 0 {
		found.Next = strconv.FormatInt(page.Next, 10)
	}
	found.Requirements.explainAll(found.Entries)
	return found, err
}

var errBadRequest = errors.New("the request is wrong")

// A request keeps the last fault in its parameters. One that is left out is 0.
type request struct {
	*http.Request
	err error
}

func (r *request) drive() string { return r.FormValue("drive") }

func (r *request) limit() int { return cmp.Or(min(r.index("limit"), maxLimit), defaultLimit) }

func (r *request) number(name string) float64 {
	n, err := strconv.ParseFloat(r.FormValue(name), 64)
	if r.FormValue(name) != "" && (err != nil || math.IsNaN(n) || math.IsInf(n, 0)) {
		r.err = fmt.Errorf("%w: %s must be a number", errBadRequest, name)
	}
	return n
}

func (r *request) index(name string) int {
	n, err := strconv.Atoi(r.FormValue(name))
	if r.FormValue(name) != "" && (err != nil || n < 0) {
		r.err = fmt.Errorf("%w: %s must be a whole number, 0 or more", errBadRequest, name)
	}
	return n
}

var notFound = []error{
	review.ErrNoDrive, review.ErrNoItem, playback.ErrNoPart, playback.ErrNotVideo,
	footage.ErrUnnamed, footage.ErrMissing, footage.ErrChanged, footage.ErrNoClip,
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if errors.Is(err, errBadRequest) || errors.Is(err, review.ErrBadCursor) {
		status = http.StatusBadRequest
	} else if slices.ContainsFunc(notFound, func(target error) bool { return errors.Is(err, target) }) {
		status = http.StatusNotFound
	}
	http.Error(w, sentence(err.Error()), status)
}

// setWriteDeadline moves the time by which an answer must have been sent. The zero time is never.
func setWriteDeadline(w http.ResponseWriter, deadline time.Time) {
	_ = http.NewResponseController(w).SetWriteDeadline(deadline) // it fails only if the browser has gone
}

func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	if first := clause[0]; first >= 'a' && first <= 'z' {
		clause = string(first-'a'+'A') + clause[1:]
	}
	return clause + "."
}
