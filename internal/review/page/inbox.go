package page

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"roadstream/event"
	"roadstream/internal/review"
	"roadstream/internal/store/verdict"
)

const maxNote = 4000 // characters

// routeInbox adds the routes to items, verdicts and the fleet's figures.
func (p *Page) routeInbox(routes *http.ServeMux) {
	routes.Handle("GET /inbox", p.refreshed(p.answer(inbox)))
	routes.Handle("GET /fleet", p.refreshed(p.answer(fleet)))
	routes.HandleFunc("POST /verdict", p.serveVerdict)
}

func (r *request) period() review.Period {
	return review.Period{Since: int64(r.number("since")), Until: int64(r.number("until"))}
}

func inbox(l *review.Library, r *request) (any, error) {
	if id := r.FormValue("item"); id != "" {
		item, err := l.Item(id)
		if errors.Is(err, review.ErrNoItem) {
			return review.Inbox{Items: []*review.Item{}}, nil
		}
		return review.Inbox{Items: []*review.Item{item}, Total: 1}, err
	}
	query := review.InboxQuery{
		Vehicle: r.FormValue("vehicle"), Rule: r.FormValue("rule"), Severity: event.Severity(r.FormValue("severity")),
		Verdict: verdict.Verdict(r.FormValue("verdict")), Period: r.period(), Next: r.FormValue("next"), Limit: r.limit(),
	}
	switch {
	case r.err != nil:
		return nil, r.err
	case query.Severity != "" && !slices.Contains(event.Severities(), query.Severity):
		return nil, fmt.Errorf("%w: severity must be low, high or critical", errBadRequest)
	case query.Verdict != verdict.None && !query.Verdict.Valid():
		return nil, fmt.Errorf("%w: verdict must be none, real, false or unsure", errBadRequest)
	}
	return l.Inbox(query)
}

func fleet(l *review.Library, r *request) (any, error) {
	if period := r.period(); r.err == nil {
		return l.Fleet(period)
	}
	return nil, r.err
}

func (p *Page) serveVerdict(w http.ResponseWriter, r *http.Request) {
	decision, err := decisionOf(w, r)
	if err != nil {
		fail(w, err)
		return
	}
	var item *review.Item
	p.useLibrary(func(l *review.Library) { item, err = l.Judge(decision) })
	setWriteDeadline(w, time.Now().Add(writeTimeout)) // it may have waited for its turn
	switch {
	case errors.Is(err, review.ErrConflict):
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusConflict)
	case err != nil:
		fail(w, fmt.Errorf("the verdict was not saved: %w", err))
		return
	}
	sendJSON(w, item)
}

func decisionOf(w http.ResponseWriter, r *http.Request) (decision review.Decision, err error) {
	switch err := readJSON(w, r, &decision); {
	case err != nil:
		return decision, fmt.Errorf("%w: %w", errBadRequest, err)
	case !decision.Verdict.Valid():
		return decision, fmt.Errorf(`%w: verdict must be real, false, unsure or ""`, errBadRequest)
	case utf8.RuneCountInString(decision.Note) > maxNote:
		return decision, fmt.Errorf("%w: a note can have at most %d characters", errBadRequest, maxNote)
	}
	return decision, nil
}
