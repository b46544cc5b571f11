package page

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"

	"roadstream/internal/media/render"
	"roadstream/internal/review"
	"roadstream/internal/review/handover"
)

type handoverRequest struct {
	Items []string `json:"items"`
	Blur  bool     `json:"blur"`
	Zone  string   `json:"zone"`
}

// serveHandover makes the whole file before it sends any, so that a failure is an error and not a short download.
func (p *Page) serveHandover(w http.ResponseWriter, r *http.Request) {
	setWriteDeadline(w, time.Time{}) // each item takes seconds
	if err := p.sendHandover(w, r); err != nil {
		fail(w, fmt.Errorf("nothing was handed over: %w", err))
	}
}

func (p *Page) sendHandover(w http.ResponseWriter, r *http.Request) error {
	asked, zone, err := handoverRequestOf(w, r)
	if err != nil {
		return fmt.Errorf("%w: %w", errBadRequest, err)
	}
	items, filler, err := p.handoverItems(asked.Items)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "roadstream-handover-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	options := handover.Options{Blur: asked.Blur, Zone: zone, Finder: p.player.Finder()}
	lacking, err := handover.Write(r.Context(), file, items, filler, options)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Disposition", time.Now().In(zone).Format(`attachment; filename="incidents-2006-01-02-1504.html"`))
	w.Header().Set("Items-Lacking-Footage", strconv.Itoa(lacking))
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func handoverRequestOf(w http.ResponseWriter, r *http.Request) (asked handoverRequest, zone *time.Location, err error) {
	asked.Blur = true
	if err := readJSON(w, r, &asked); err != nil {
		return asked, nil, err
	}
	if len(asked.Items) == 0 {
		return asked, nil, errors.New("no item is chosen")
	}
	if zone, err = time.LoadLocation(asked.Zone); err != nil {
		return asked, nil, fmt.Errorf("zone must be one such as Europe/London, not %.80q", asked.Zone)
	}
	return asked, zone, handover.CheckCount(len(asked.Items))
}

// handoverItems holds the library only for a moment at a time, so that the page can follow an import meanwhile.
func (p *Page) handoverItems(ids []string) (items []handover.Item, filler handover.Filler, err error) {
	items, drives := make([]handover.Item, len(ids)), make([]string, len(ids))
	for i, id := range ids {
		p.useLibrary(func(l *review.Library) {
			var item *review.Item
			if item, err = l.Item(id); err == nil {
				drives[i] = item.Drive
				items[i], err = l.ForHandover(item)
			}
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return items, func(clips []*render.Clip) func(int) error {
		return func(i int) (err error) {
			if drives[i] != "" {
				p.useLibrary(func(l *review.Library) { err = l.Fill(clips[i], drives[i]) })
			}
			return err
		}
	}, nil
}
